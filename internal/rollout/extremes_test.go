package rollout_test

import (
	"fmt"
	"math"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
)

const manyNodes = 5000

// extremes each add one outsized thing to 5,000 nodes of 4 cpu.
var extremes = map[string]func(w *World, nodes []string){
	"5000 replicas, full": func(w *World, nodes []string) {
		w.Run(w.Deployment("web", manyNodes, "4"), nodes...)
	},
	"5000 replicas, one at a time, spread, full": func(w *World, nodes []string) {
		d := rolling(w.Deployment("web", manyNodes, "4"), "0", "1")
		spread(&d.Spec.Template.Spec, zone)
		spread(&d.Spec.Template.Spec, v1.LabelHostname)
		w.Run(d, nodes...)
	},
	"5000 replicas, one to a node, no spare": func(w *World, nodes []string) {
		d := rolling(w.Deployment("web", manyNodes, "1"), "1", "0")
		apart(&d.Spec.Template.Spec, v1.LabelHostname)
		w.Run(d, nodes...)
	},
	"5000 replicas that grow too large": func(w *World, nodes []string) {
		d := w.Deployment("web", 2*manyNodes, "1")
		spread(&d.Spec.Template.Spec, zone)
		w.Run(d, append(nodes, nodes...)...)
		d.Spec.Template.Spec.Containers[0] = Container("app", "cpu", "3")
	},
	"the largest int32, spread": func(w *World, _ []string) {
		spread(&w.Deployment("web", math.MaxInt32, "10m").Spec.Template.Spec, zone)
	},
	"30 DaemonSets": func(w *World, nodes []string) {
		for i := range 30 {
			w.Run(w.DaemonSet(fmt.Sprint("agent", i), "100m"), nodes...)
		}
	},
	"1000 local volumes": func(w *World, nodes []string) {
		s := w.StatefulSet("web", 1000, "4")
		s.Spec.VolumeClaimTemplates = []v1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
		w.Run(s, nodes[:1000]...)
		for i, node := range nodes[:1000] {
			disk(w, fmt.Sprint("data-web-", i), v1.ReadWriteOnce).Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{
				{MatchExpressions: []v1.NodeSelectorRequirement{{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn, Values: []string{node}}}},
			}}}
		}
	},
	"2500 StatefulSets with zonal disks, full": func(w *World, nodes []string) {
		for i := 0; i < manyNodes; i += 2 {
			s := w.StatefulSet(fmt.Sprint("db", i), 2, "4")
			s.Spec.PodManagementPolicy, s.Spec.VolumeClaimTemplates = appsv1.ParallelPodManagement, []v1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
			w.Run(s, nodes[i:i+2]...)
			for j := range 2 {
				disk(w, fmt.Sprintf("data-db%d-%d", i, j), v1.ReadWriteOnce).Labels = map[string]string{zone: fmt.Sprint((i + j) % 3)}
			}
		}
	},
	"1250 workloads with a waiting pod each, full": func(w *World, nodes []string) {
		for i := 0; i < manyNodes; i += 4 {
			w.Run(rolling(w.Deployment(fmt.Sprint("app", i), 4, fmt.Sprintf("%dm", 4000-i/4)), "1", "2"), nodes[i:i+4]...)
			w.Pod(fmt.Sprint("waiting", i), "", Container("app", "cpu", fmt.Sprintf("%dm", 2000+i/4)))
		}
	},
}

// BenchmarkExtremes times the verdicts, alone and with the first one's explanation, in a fixed pool and in one that grows.
func BenchmarkExtremes(b *testing.B) {
	for name, fill := range extremes {
		for _, pool := range []string{"fixed", "elastic"} {
			build := sync.OnceValue(func() *cluster.Snapshot {
				w, nodes := &World{}, make([]string, manyNodes)
				for i := range nodes {
					nodes[i] = w.Node(fmt.Sprint("node", i), "4", zone, fmt.Sprint(i%3), "pool", pool).Name
				}
				fill(w, nodes)
				return w.Snapshot()
			})
			b.Run(name+"/"+pool, func(b *testing.B) {
				snapshot := build()
				for b.Loop() {
					b.ReportMetric(1, string(verdicts(snapshot)[0].State))
				}
			})
			b.Run(name+"/"+pool+", explained", func(b *testing.B) {
				snapshot := build()
				for b.Loop() {
					verdicts(snapshot)[0].Explain()
				}
			})
		}
	}
}
