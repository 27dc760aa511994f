package render

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// The front page shows this many nodes in all, from at most this many pools.
const (
	frontNodes = 18
	frontPools = 6
)

type poolView struct {
	*report.Pool
	Shown []nodeView
}

type nodeView struct {
	*report.Node
	fullest float64
}

func poolViewOf(p *report.Pool) poolView {
	nodes := each(p.Nodes, func(n *report.Node) nodeView { return nodeView{n, report.Fullest(n.Requested, n.Allocatable)} })
	slices.SortStableFunc(nodes, func(a, b nodeView) int { return cmp.Compare(b.fullest, a.fullest) })
	return poolView{p, nodes}
}

var poolTones = map[pool.State]tone{pool.CanGrow: good, pool.AtLimit: warning, pool.Unknown: warning}

func (p poolView) Badge() cell { return cell{Text: string(p.State), Tone: poolTones[p.State]} }

func (p poolView) Gauges() []gauge { return mainGauges(p.Requested, p.Usage, p.Allocatable) }

func (p poolView) Summary() string {
	largest := ""
	if len(p.Largest) > 0 {
		largest = "Most free on one node: " + cmp.Or(amounts(p.Largest), "nothing")
	}
	return prose(english.Count(len(p.Nodes), "node"), p.Detail, largest)
}

func (n nodeView) Ref() cluster.Ref { return cluster.Ref{GroupKind: report.NodeKind, Key: n.Key} }

func (n nodeView) Badge() cell { return nodeState(n.Node) }

func (n nodeView) Gauges() []gauge { return mainGauges(n.Requested, n.Usage, n.Allocatable) }

func (s *Site) fullestNodes() []poolView {
	pools := slices.Clone(s.pools[:min(len(s.pools), frontPools)])
	for i, p := range pools {
		pools[i].Shown = p.Shown[:min(len(p.Shown), frontNodes/len(pools))]
	}
	return pools
}

type nodesView struct {
	Search search
	Pools  []poolView
	Pager  pager
}

// Nodes shows the nodes by pool, the fullest first.
func (s *Site) Nodes(query url.Values) Page {
	type row struct {
		pool *report.Pool
		node []nodeView // one, or none for an empty pool
	}
	var rows []row
	match := matcher(query)
	for _, p := range s.pools {
		if !chosen(query, "pool", p.Name) {
			continue
		}
		if len(p.Shown) == 0 && match(p.Name) {
			rows = append(rows, row{pool: p.Pool})
		}
		for i, n := range p.Shown {
			if match(p.Name, n.Name, n.Badge().Text) {
				rows = append(rows, row{p.Pool, p.Shown[i : i+1]})
			}
		}
	}
	view := nodesView{Search: searchOf(query, "Search by node or pool", filterOf("pool", each(s.pools, func(p poolView) string { return p.Name })))}
	rows, view.Pager = paginate(rows, query, rowsPerPage)
	for i, r := range rows {
		if i == 0 || rows[i-1].pool != r.pool {
			view.Pools = append(view.Pools, poolView{Pool: r.pool})
		}
		last := &view.Pools[len(view.Pools)-1]
		last.Shown = append(last.Shown, r.node...)
	}
	return Page{Title: "Nodes", template: "nodes", View: view}
}

// barWidth is a share as an SVG length.
func barWidth(share report.Share) string {
	if share.Whole.Value == 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f%%", 100*min(share.Ratio(), 1))
}
