package server

import (
	"fmt"
	"net/http"
	"testing"

	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
)

// BenchmarkFirstRequest times the first request after each evaluation at 150,000 pods, which finds nothing cached.
func BenchmarkFirstRequest(b *testing.B) {
	for _, full := range []bool{false, true} {
		s, source := newServer(build)
		snapshot := ct.Large(ct.Shape{Nodes: 5000, Full: full})
		for name, path := range map[string]string{
			"metrics": "/metrics", "findings": "/", "search": "/?q=deployment/+9", "workloads": "/workloads", "nodes": "/nodes",
			"node": "/explain?kind=node&name=" + snapshot.Nodes[0].Name,
		} {
			b.Run(fmt.Sprintf("full=%v/%s", full, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					source.set(snapshot)
					s.refresh()
					b.StartTimer()
					response := get(b, s, path, "gzip")
					if response.Code != http.StatusOK {
						b.Fatalf("%s answers %d", path, response.Code)
					}
					b.ReportMetric(float64(response.Body.Len()), "B/response")
				}
			})
		}
	}
}
