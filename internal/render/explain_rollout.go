package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

var outcomes = map[rollout.State]string{
	rollout.OK:        "finishes with all the surge that it asks for",
	rollout.Degraded:  "finishes, but with less surge, or only by removing old pods first",
	rollout.Preempts:  "finishes only by evicting pods of lower priority",
	rollout.NeedsNode: "does not fit today, but a node autoscaler can add what it needs",
	rollout.AtRisk:    "finishes or hangs by a choice that Kubernetes leaves to chance",
	rollout.Blocked:   "hangs until a person acts",
	rollout.Unknown:   "cannot be predicted",
}

// explainRollouts is a workload's verdict and, where it has one, that of the rollout after it.
func (o Offer) explainRollouts(v *rollout.Verdict, w *cluster.Workload) []*section {
	opening := "The next rollout " + outcomes[v.State]
	switch {
	case v.Unchanged:
		opening = "Applying this manifest starts no rollout"
	case v.Now.UnderWay || o.Manifests != nil && v.Was == "":
		opening = "This rollout " + outcomes[v.State]
	}
	sections := []*section{o.explainRollout("Rollout", opening, v, w)}
	if v.Next != nil {
		sections = append(sections, o.explainRollout("The rollout after it", "That later rollout "+outcomes[v.Next.State], v.Next, nil))
	}
	return sections
}

func (o Offer) explainRollout(title, opening string, v *rollout.Verdict, w *cluster.Workload) *section {
	s := &section{Title: title, State: cell{Text: string(v.State), Tone: rolloutTone(v.State)}, Reason: string(v.Reason)}
	e := v.Explain()
	s.say(opening)
	s.say(report.Prompt(v), e.Cause, report.Happening(v.Now))

	s.heading("The arithmetic")
	s.say(strategy(w), room(v, e))
	explainNextPod(s, e)
	s.say(refusals(e), report.Autoscaling(e))

	if len(e.Fixes) > 0 {
		s.heading("Fixes, each checked by replaying the rollout")
	} else if v.State.Hangs() {
		s.say("No change to its requests or strategy, a quota or the nodes was found to make it finish")
	}
	for _, fix := range e.Fixes {
		s.Blocks = append(s.Blocks, block{Fix: prose(report.Summarise(fix))})
		for _, patch := range fix.Patches {
			s.Blocks = append(s.Blocks, block{Code: o.code(patch)})
		}
	}
	if len(e.Notes) > 0 {
		s.heading("Notes")
	}
	for _, note := range e.Notes {
		s.say(note)
	}
	return s
}

func strategy(w *cluster.Workload) string {
	if w == nil {
		return ""
	}
	text := "The strategy is " + string(w.Strategy)
	if w.Strategy == cluster.RollingUpdate && w.GroupKind != cluster.StatefulSet {
		text += fmt.Sprintf(" with maxSurge %s and maxUnavailable %s", w.MaxSurge.String(), w.MaxUnavailable.String())
	}
	if w.GroupKind != cluster.DaemonSet {
		text += ", for " + english.Count(w.Replicas, "replica")
	}
	if w.Paused {
		text += ", and rollouts are paused"
	}
	return text
}

func room(v *rollout.Verdict, e *rollout.Explanation) string {
	text := "It asks for " + english.Count(v.Surge, "extra pod")
	if e.Adds > 0 {
		text = "It only adds " + english.Count(e.Adds, "pod")
	}
	if v.FitKnown {
		text += ", and there is room for " + fitCount(v)
	}
	return text
}

func fitCount(v *rollout.Verdict) string {
	switch {
	case !v.FitKnown:
		return none
	case v.FitCap > 0 && v.Fit >= v.FitCap:
		return fmt.Sprintf("%d or more", v.Fit)
	default:
		return fmt.Sprint(v.Fit)
	}
}

var origins = map[fit.Origin]string{
	fit.FromTemplate:   "the template",
	fit.FromLimit:      "its limit",
	fit.FromLimitRange: "a LimitRange default",
	fit.FromInjection:  "injected",
	fit.FromWebhook:    "a webhook",
	fit.FromPodLevel:   "spec.resources, in place of the containers' sum",
	fit.FromOverhead:   "the RuntimeClass's overhead",
}

var roles = map[cluster.ContainerRole]string{cluster.App: "app", cluster.Sidecar: "sidecar", cluster.Init: "init"}

func explainNextPod(s *section, e *rollout.Explanation) {
	if e.NextPod == nil && len(e.Parts) == 0 {
		return
	}
	var size, caveat string
	if e.NextPod != nil {
		size = "The next pod needs " + sizeOf(e)
	}
	if e.TemplateOnly {
		caveat = "That is by the template alone: no live pod shows whether sidecars are injected"
	}
	s.say(size, caveat)
	if len(e.Parts) == 0 {
		return
	}
	// One row for each container and origin, one column for each resource.
	var names []v1.ResourceName
	var rows []fit.Part
	requests := map[fit.Part]cluster.Resources{}
	for _, part := range e.Parts {
		names = append(names, part.Name)
		row := fit.Part{Container: part.Container, Role: part.Role, Origin: part.Origin}
		if requests[row] == nil {
			rows = append(rows, row)
		}
		requests[row] = append(requests[row], part.Amount)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	t := s.table("Container")
	for _, name := range names {
		t.Head = append(t.Head, string(name))
	}
	t.Head = append(t.Head, "From")
	for _, row := range rows {
		texts := []string{cmp.Or(row.Container, "(the pod)")}
		if row.Role != cluster.App {
			texts[0] += " (" + roles[row.Role] + ")"
		}
		for _, name := range names {
			texts = append(texts, amountIn(requests[row], name))
		}
		t.add(append(texts, cmp.Or(origins[row.Origin], string(row.Origin)))...)
	}
}

// sizeOf writes a pod's requests as in "180m cpu (app 80m + injected istio-proxy 100m) and 64Mi memory".
func sizeOf(e *rollout.Explanation) string {
	var sizes []string
	for _, total := range e.NextPod {
		var terms []string
		sum := int64(0)
		for _, part := range e.Parts {
			if part.Name == total.Name && part.Role != cluster.Init {
				name := cmp.Or(part.Container, strings.ReplaceAll(string(part.Origin), "_", " "))
				if part.Origin == fit.FromInjection {
					name = "injected " + name
				}
				terms, sum = append(terms, name+" "+amount(part.Amount)), cluster.Sum(sum, part.Value)
			}
		}
		size := amount(total) + " " + string(total.Name)
		switch {
		case total.Value == 0:
			continue
		case sum < total.Value && slices.ContainsFunc(e.Parts, func(p fit.Part) bool { return p.Name == total.Name && p.Role == cluster.Init }):
			size += " (set by an init container)"
		case len(terms) > 1:
			size += " (" + strings.Join(terms, " + ") + ")"
		}
		sizes = append(sizes, size)
	}
	return cmp.Or(english.List(sizes), "nothing but a pod slot")
}

var barriers = map[fit.Reason]string{
	fit.NoMatchingNode:  "excluded by the selector",
	fit.Cordon:          "cordoned",
	fit.Taint:           "closed by a taint",
	fit.HostPort:        "using the host port",
	fit.Volume:          "ruled out by a volume",
	fit.TopologySpread:  "ruled out by topology spread",
	fit.PodAffinity:     "ruled out by pod affinity",
	fit.PodAntiAffinity: "ruled out by pod anti-affinity",
	fit.TooManyPods:     "out of pod slots",
}

// refusals counts the nodes by why they turn the pod away.
func refusals(e *rollout.Explanation) string {
	var clauses []string
	for _, r := range e.Refusals {
		nodes, are, lack := english.Count(r.Nodes, "node"), " are ", " lack "
		if r.Nodes == 1 {
			are, lack = " is ", " lacks "
		}
		if r.Resource == "" || r.Reason == fit.TooManyPods {
			clauses = append(clauses, nodes+are+cmp.Or(barriers[r.Reason], "ruled out by "+string(r.Reason)))
			continue
		}
		clause := nodes + lack + string(r.Resource)
		if best := e.Shortfall; best != nil && best.Resource == r.Resource {
			free, short := cluster.Amount{Name: r.Resource, Value: best.Free}, cluster.Amount{Name: r.Resource, Value: best.Need - best.Free}
			clause += fmt.Sprintf(" (the best, %s, has %s free and is %s short)", best.Node, amount(free), amount(short))
		}
		clauses = append(clauses, clause)
	}
	if len(clauses) > 0 && e.Updated > 0 {
		clauses[0] = "After " + english.Count(e.Updated, "new pod") + ", " + clauses[0]
	}
	return strings.Join(clauses, "; ")
}

// code is a patch as a command, or as a fragment of the manifest that it changes.
func (o Offer) code(patch rollout.Patch) string {
	if o.isManifest(patch.Target) {
		if fragment, err := yaml.JSONToYAML([]byte(patch.JSON)); err == nil {
			return strings.TrimSuffix(string(fragment), "\n")
		}
	}
	return o.command(patch)
}

func (o Offer) command(patch rollout.Patch) string {
	return shellCommand(slices.Concat([]string{"kubectl"}, o.KubectlFlags, []string{"patch"})...) + " " + Arguments(patch.Target) + " " + shellCommand("-p", patch.JSON)
}
