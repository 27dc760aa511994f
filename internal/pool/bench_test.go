package pool_test

import (
	"fmt"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// largest is 5,000 nodes of 25 labels in three zones: ten node groups, ten NodePools and a group at zero.
func largest() *cluster.Index {
	w := new(world)
	common := ""
	for i := range 22 {
		common += fmt.Sprintf(",example.com/some-label-%d=value", i)
	}
	for i := range 5000 {
		w.node(fmt.Sprintf("node-%d", i), fmt.Sprintf("%s=p%d,%s=z%d%s", []string{eks, karp}[i%2], i%20, zone, i%3, common))
	}
	groups := []string{group("eks-idle-"+uuid, 0, 5)}
	for i := 0; i < 20; i += 2 {
		groups = append(groups, group(fmt.Sprintf("eks-p%d-%s", i, uuid), 250, 300))
		w.nodePool(fmt.Sprintf("p%d", i+1), "spec: {limits: {cpu: 2400}}")
	}
	return cluster.NewIndex(&w.status(groups...).Snapshot)
}

// BenchmarkEvaluation is the pools' whole part in one evaluation, by the number of workloads that ask.
func BenchmarkEvaluation(b *testing.B) {
	x := largest()
	for _, c := range []struct{ workloads, selectors int }{{0, 1}, {10000, 10}, {10000, 10000}} {
		needs := make([]pool.Need, c.workloads)
		for i := range needs {
			selector := fmt.Sprintf("team=t%d", i%c.selectors)
			if i%10 < 9 && c.selectors == 10 {
				selector = fmt.Sprintf("%s=z%d", zone, i%3)
			}
			needs[i] = need(fmt.Sprintf("cpu=%dm,memory=1Gi", 100+i), selector)
		}
		b.Run(fmt.Sprintf("workloads=%d/selectors=%d", c.workloads, c.selectors), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s := pool.Group(x, pool.Options{}, now)
				for _, n := range needs {
					s.Offers(n)
				}
			}
		})
	}
}
