package collector

import (
	"iter"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

var byResource = []string{"resource"}

var nodeFamilies = []family{
	perNode("node_info", []string{"pool"}, "1 for each node, with its pool.",
		func(n *report.Node, s *series) { s.add(1, n.Pool) }),
	perNode("node_schedulable", nil, "1 if the node takes new pods: it is Ready, not cordoned and not virtual. Otherwise 0.",
		func(n *report.Node, s *series) { s.add(oneIf(n.TakesPods())) }),
	perRealNode("node_request_ratio", "Requested over allocatable, as the scheduler counts. Can pass 1.",
		func(n *report.Node, s *series) { s.addRatios(report.Shares(n.Requested, n.Allocatable)) }),
	perRealNode("node_requested", "Sum of the requests of the node's unfinished pods, in cores, bytes or items.",
		func(n *report.Node, s *series) {
			for share := range report.Shares(n.Requested, n.Allocatable) {
				s.add(share.Part.Base(), string(share.Part.Name))
			}
		}),
	perRealNode("node_allocatable", "What the node offers to pods, in cores, bytes or items.",
		func(n *report.Node, s *series) {
			for share := range report.Shares(n.Requested, n.Allocatable) {
				s.add(share.Whole.Base(), string(share.Whole.Name))
			}
		}),
	perRealNode("node_usage_ratio", "Real use over allocatable, from the metrics API.",
		func(n *report.Node, s *series) {
			for _, used := range n.Usage {
				s.add(float64(used.Value)/float64(n.Allocatable.Get(used.Name)), string(used.Name))
			}
		}),
	perRealNode("node_limits", "Sum of the cpu and memory limits of the node's unfinished pods, in cores or bytes.",
		func(n *report.Node, s *series) {
			for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
				s.add(cluster.Amount{Name: name, Value: n.Limits.Get(name)}.Base(), string(name))
			}
		}),
	perRealNode("node_unlimited_containers", "Containers on the node with no limit for the resource. Absent when 0.",
		func(n *report.Node, s *series) {
			for _, count := range n.Unlimited {
				s.addNonZero(float64(count.Value), string(count.Name))
			}
		}),
	perRealNode("node_terminating_requested", "Part of the node's requests that pods being deleted are about to free. Absent when 0.",
		func(n *report.Node, s *series) { s.addNonZeroAmounts(n.Terminating) }),
	perRealNode("node_init_only_requested", "Part of the node's requests that is due only to init containers. Absent when 0.",
		func(n *report.Node, s *series) { s.addNonZeroAmounts(n.InitOnly) }),
	{
		describe("unscheduled_requested", nil, byResource, "Sum of the requests of pods that have no node yet. The resource pods is their count."),
		func(r *report.Report, s *series) {
			s.of()
			s.addAmounts(r.Unscheduled)
		},
	},
}

func perNode(name string, labels []string, help string, collect func(*report.Node, *series)) family {
	return family{describe(name, []string{"node"}, labels, help), func(r *report.Report, s *series) {
		for _, n := range r.Nodes {
			s.of(n.Name)
			collect(n, s)
		}
	}}
}

// perRealNode leaves out virtual nodes, which are made to measure and so are never full.
func perRealNode(name, help string, collect func(*report.Node, *series)) family {
	return perNode(name, byResource, help, func(n *report.Node, s *series) {
		if !n.Virtual {
			collect(n, s)
		}
	})
}

func (s *series) addRatios(shares iter.Seq[report.Share]) {
	for share := range shares {
		s.add(share.Ratio(), string(share.Part.Name))
	}
}

func (s *series) addAmounts(amounts cluster.Resources) {
	for _, a := range amounts {
		s.add(a.Base(), string(a.Name))
	}
}

func (s *series) addNonZeroAmounts(amounts cluster.Resources) {
	for _, a := range amounts {
		s.addNonZero(a.Base(), string(a.Name))
	}
}
