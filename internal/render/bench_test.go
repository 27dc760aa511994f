package render

import (
	"io"
	"testing"

	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// BenchmarkCheckFullCluster is check's worst case: every rollout finding needs its first fix worked out.
func BenchmarkCheckFullCluster(b *testing.B) {
	snapshot := ct.Large(ct.Shape{Nodes: 5000, Full: true})
	for b.Loop() {
		check := report.Build(snapshot, report.Options{}, ct.Now).Check(nil, nil)
		if err := (Terminal{}).Check(io.Discard, check); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(check.Failing), "failing")
	}
}
