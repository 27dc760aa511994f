package rollout_test

import (
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

var shapes = []struct {
	name string
	clustertest.Shape
}{
	{"500 nodes", clustertest.Shape{Nodes: 500}},
	{"5000 nodes", clustertest.Shape{Nodes: 5000}},
	{"5000 nodes, full", clustertest.Shape{Nodes: 5000, Full: true}},
	{"5000 nodes, 3 namespaces", clustertest.Shape{Nodes: 5000, Namespaces: 3}},
}

// BenchmarkVerdicts times all verdicts of a snapshot, indexing included.
func BenchmarkVerdicts(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			snapshot := clustertest.Large(shape.Shape)
			var all []*rollout.Verdict
			for b.Loop() {
				all = verdicts(snapshot)
			}
			states := map[rollout.State]float64{}
			for _, v := range all {
				states[v.State]++
			}
			for state, n := range states {
				b.ReportMetric(n, string(state))
			}
		})
	}
}

// BenchmarkExplain times one blocked workload's explanation and fixes.
func BenchmarkExplain(b *testing.B) {
	planner := plan(clustertest.Large(clustertest.Shape{Nodes: 5000, Full: true}))
	var left []*rollout.Verdict
	for b.Loop() {
		if len(left) == 0 {
			b.StopTimer()
			left = planner.Verdicts(func(cluster.Ref) bool { return true })
			b.StartTimer()
		}
		left[0].Explain()
		left = left[1:]
	}
}
