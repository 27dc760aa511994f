package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// BenchmarkBuild times a whole evaluation of 150,000 sampled pods, with the 3,000 HPAs and without.
func BenchmarkBuild(b *testing.B) {
	for _, full := range []bool{false, true} {
		snapshot := Large(Shape{Nodes: 5000, Full: full})
		for _, pod := range cluster.SortedByKey(snapshot.Pods) {
			snapshot.PodUsage = append(snapshot.PodUsage, &cluster.PodUsage{
				Key: pod.Key, Sampled: cluster.Time(Now.Unix()), Window: time.Minute, Containers: []cluster.ContainerUsage{{Name: "app", CPU: 100, Memory: 1 << 26}},
			})
		}
		for _, hpas := range []bool{false, true} {
			b.Run(fmt.Sprintf("full=%t/hpas=%t", full, hpas), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					report.Build(snapshot, report.Options{SkipHPAs: !hpas, Tolerance: 0.1}, Now)
				}
			})
		}
	}
}
