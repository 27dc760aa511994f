package report

import (
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
)

// Waiting counts the pods of one controller for which the scheduler found no node.
type Waiting struct {
	cluster.Ref
	Pods int
}

func findWaiting(x *cluster.Index, hpas []*hpa.Diagnosis) []Waiting {
	var list []Waiting
	for _, d := range hpas {
		if x.Workload(d.Target) != nil {
			continue
		}
		waiting := Waiting{Ref: d.Target}
		for _, pod := range x.PodsOf(d.Target) {
			if pod.Unschedulable && pod.Active() {
				waiting.Pods++
			}
		}
		if waiting.Pods > 0 {
			list = append(list, waiting)
		}
	}
	return list
}
