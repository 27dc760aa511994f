package render

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// Rows a page. Each rollout finding costs replays; the other rows are cheap.
const (
	findingsPerPage = 20
	rowsPerPage     = 100
	gapsShown       = 8
)

// Site is one Report, ordered for the pages. It is safe for concurrent use.
type Site struct {
	check *report.Check
	pools []poolView // with every node, the fullest first
}

// NewSite does the work that all pages of a Report share.
func NewSite(r *report.Report) *Site {
	return &Site{check: r.Check(nil, nil), pools: each(r.Pools, poolViewOf)}
}

type findingsView struct {
	Tiles     []tile
	Search    search
	Findings  []findingView
	Summaries []summary
	Pager     pager
	Gaps      []findingView
	MoreGaps  int
	Result    report.Result
	Checked   string
	Pools     []poolView
	AllNodes  int
}

type tile struct {
	Count int
	Label string
	Tone  tone
	Href  string
}

type findingView struct {
	State  cell
	Object *cluster.Ref
	Reason string
	hpa.Advice
}

// Findings is the front page.
func (s *Site) Findings(query url.Values) Page {
	c, view := s.check, findingsView{Result: s.check.Result, Checked: scope(s.check), AllNodes: len(s.check.Nodes)}
	severities, states, namespaces := map[report.Severity]int{}, map[report.State]bool{}, map[string]bool{}
	var matching []*report.Finding
	match := matcher(query)
	for _, f := range c.Findings {
		severities[f.Severity]++
		states[f.State], namespaces[f.Object.Namespace] = true, true
		if chosen(query, "severity", string(f.Severity)) && chosen(query, "state", string(f.State)) && chosen(query, "namespace", f.Object.Namespace) &&
			match(f.Object.Namespace, Name(f.Object), string(f.State), f.Reason, f.Container) {
			matching = append(matching, f)
		}
	}
	labels := map[report.Severity]string{report.Error: "Errors", report.Warning: "Warnings", report.Info: "Info"}
	for _, severity := range report.Severities {
		t := tile{Count: severities[severity], Label: labels[severity], Href: "?severity=" + string(severity)}
		if t.Count > 0 {
			t.Tone = tone(severity)
		}
		view.Tiles = append(view.Tiles, t)
	}
	view.Tiles = append(view.Tiles, tile{len(c.Rollouts), "Workloads", plain, "workloads"}, tile{len(c.HPAs), "HPAs", plain, "hpas"}, tile{len(c.Nodes), "Nodes", plain, "nodes"})
	view.Search = searchOf(query, "Search by name or reason",
		filterOf("severity", report.Severities),
		filterOf("state", slices.DeleteFunc(slices.Clone(report.States), func(state report.State) bool { return !states[state] })),
		filterOf("namespace", slices.Sorted(maps.Keys(namespaces))))
	if !view.Search.Active {
		matching, view.Summaries = summarise(c)
	}

	matching, view.Pager = paginate(matching, query, findingsPerPage)
	view.Findings = each(matching, func(f *report.Finding) findingView { return findingView{stateOf(f), &f.Object, f.Reason, f.Advice()} })
	view.MoreGaps = max(len(c.Gaps)-gapsShown, 0)
	view.Gaps = each(c.Gaps[:len(c.Gaps)-view.MoreGaps], gapViewOf)
	view.Pools = s.fullestNodes()
	return Page{Title: "Findings", template: "findings", View: view}
}

func gapViewOf(g *report.Gap) findingView {
	view := findingView{Reason: g.Reason, Advice: hpa.Advice{Cause: g.Detail()}}
	if g.Object.Name != "" {
		view.Object = &g.Object
	}
	return view
}

type listView struct {
	Search search
	Table  *table
	Pager  pager
}

// Workloads lists every rollout verdict.
func (s *Site) Workloads(query url.Values) Page {
	t, match := &table{Head: []string{"Namespace", "Workload", "Rollout", "Reason", "Surge", "Room for"}}, matcher(query)
	var states []string
	for _, v := range s.check.Rollouts {
		states = append(states, string(v.State))
		if chosen(query, "state", string(v.State)) && match(v.Namespace, Name(v.Ref), string(v.State), string(v.Reason)) {
			row := t.add(v.Namespace, Name(v.Ref), string(v.State), string(v.Reason), optional(&v.Surge), fitCount(v))
			row[1].Link, row[2].Tone = &v.Ref, rolloutTone(v.State)
		}
	}
	return listPage("Workloads", query, t, states)
}

// HPAs lists every diagnosis.
func (s *Site) HPAs(query url.Values) Page {
	t, match := &table{Head: []string{"Namespace", "HPA", "State", "Target", "Min", "Replicas", "Max", "Held by"}}, matcher(query)
	var states []string
	for _, d := range s.check.HPAs {
		states = append(states, string(d.State))
		held := ""
		if d.Hold != nil {
			held = string(d.Hold.Reason)
		}
		if chosen(query, "state", string(d.State)) && match(d.Namespace, d.Name, Name(d.Target), string(d.State), held) {
			row := t.add(d.Namespace, d.Name, string(d.State), Name(d.Target), optional(&d.MinReplicas), optional(d.Replicas), optional(&d.MaxReplicas), held)
			row[1].Link, row[2].Tone, row[3].Link = &cluster.Ref{GroupKind: report.HPAKind, Key: d.Key}, hpaTones[d.State], &d.Target
		}
	}
	return listPage("HPAs", query, t, states)
}

func listPage(title string, query url.Values, t *table, states []string) Page {
	slices.Sort(states)
	view := listView{Search: searchOf(query, "Search by namespace or name", filterOf("state", slices.Compact(states))), Table: t}
	t.Rows, view.Pager = paginate(t.Rows, query, rowsPerPage)
	return Page{Title: title, template: "list", View: view}
}

type explainView struct {
	cluster.Ref
	Sections []*section
}

// Explain is one object's page.
func (s *Site) Explain(query url.Values) Page {
	key := cluster.Key{Namespace: query.Get("namespace"), Name: query.Get("name")}
	kind := strings.ToLower(query.Get("kind"))
	subject := s.check.Subject(kind, key)
	if subject == nil {
		subject = s.check.Subject(ParseKind(kind), key)
	}
	if subject == nil {
		return Notice(http.StatusNotFound, "Not found", "No such workload, HPA or node is reported. It may be gone, ignored, or unreadable for now.")
	}
	return Page{Title: Name(subject.Ref), template: "explain", View: explainView{subject.Ref, Offer{}.explain(subject)}}
}

// explainLink is relative, like every link, so that the pages work under a proxy's prefix.
func explainLink(ref cluster.Ref) string {
	query := url.Values{"kind": {ref.Type()}, "name": {ref.Name}}
	if ref.Namespace != "" {
		query.Set("namespace", ref.Namespace)
	}
	return "explain?" + query.Encode()
}

// chosen reports whether a value passes the filter of that name.
func chosen(query url.Values, filter, value string) bool {
	return cmp.Or(query.Get(filter), value) == value
}
