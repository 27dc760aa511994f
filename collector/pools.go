package collector

import (
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

var poolFamilies = []family{
	perPool("pool_state", []string{"state"}, "1 for the pool's state: fixed, can_grow, at_limit or unknown.",
		func(p *report.Pool, s *series) { s.add(1, string(p.State)) }),
	perPool("pool_request_ratio", byResource, "Requested over allocatable, across the pool's nodes that take pods.",
		func(p *report.Pool, s *series) { s.addRatios(report.Shares(p.Requested, p.Allocatable)) }),
	perPool("pool_usage_ratio", byResource, "Real use over allocatable, across the pool's nodes that take pods and have a sample.",
		func(p *report.Pool, s *series) {
			var used, offered cluster.Resources
			for _, n := range p.Nodes {
				if !n.TakesPods() {
					continue
				}
				for _, sample := range n.Usage {
					used.Add(sample)
					offered.Add(cluster.Amount{Name: sample.Name, Value: n.Allocatable.Get(sample.Name)})
				}
			}
			s.addRatios(report.Shares(used, offered))
		}),
	perPool("pool_largest_pod", byResource, "Most free cpu or memory on one of the pool's nodes that has a pod slot, in cores or bytes.",
		func(p *report.Pool, s *series) { s.addAmounts(p.Largest) }),
}

func perPool(name string, labels []string, help string, collect func(*report.Pool, *series)) family {
	return family{describe(name, []string{"pool"}, labels, help), func(r *report.Report, s *series) {
		for _, p := range r.Pools {
			s.of(p.Name)
			collect(p, s)
		}
	}}
}
