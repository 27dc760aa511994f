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
		snapshot.Pods = cluster.SortedByKey(snapshot.Pods) // as a live cluster's are
		for _, pod := range snapshot.Pods {
			snapshot.PodUsage.Add(&cluster.PodUsage{Key: pod.ObjectKey(), Sample: cluster.Sample{
				Since: cluster.SampledSince(Now, time.Minute), Containers: []cluster.ContainerUsage{{ID: cluster.ContainerIDOf("app"), CPU: 100, Memory: 1 << 26}},
			}})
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
