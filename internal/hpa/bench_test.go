package hpa

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// largeWorld has 3,000 HPAs on cpu and memory over 150,000 sampled pods on 5,000 nodes. A tenth are blind.
func largeWorld(namespaces int, statefulSets bool) *world {
	w, r := &world{}, rand.New(rand.NewPCG(1, 0))
	for i := range 3000 {
		spec := specOf(containerOf("app", "250m"), containerOf("proxy", "50m"))
		if i%10 == 0 {
			spec.Containers[1].Requests = nil
		}
		w.add(cluster.Key{Namespace: fmt.Sprint("team-", i%namespaces), Name: fmt.Sprint("service-", i)}, 50, spec, r.Int64N(120))
		w.HPAs[i].Metrics = append(w.HPAs[i].Metrics, percentOf("memory", 52))
		if !statefulSets {
			continue
		}
		w.Workloads[i].GroupKind, w.HPAs[i].Target.GroupKind = cluster.StatefulSet, cluster.StatefulSet
		for _, pod := range w.Pods[50*i:] {
			pod.Owner = cluster.Owner{GroupKind: cluster.StatefulSet, Name: w.Workloads[i].Name}
			pod.Labels = pod.Labels.With("statefulset.kubernetes.io/pod-name", pod.Name)
		}
	}
	for _, pod := range w.Pods {
		pod.Node, pod.UID, pod.ReadyChanged = fmt.Sprint("node-", r.IntN(5000)), cluster.UID{byte(r.Uint32()), byte(r.Uint32())}, hourAgo+cluster.Time(r.IntN(3000))
	}
	r.Shuffle(len(w.Pods), func(i, j int) { w.Pods[i], w.Pods[j] = w.Pods[j], w.Pods[i] })
	return w
}

// BenchmarkDiagnose times all that HPAs add to an evaluation but the Planner, the Index's look-ups that are
// built on first use included.
func BenchmarkDiagnose(b *testing.B) {
	for _, shape := range []struct {
		name         string
		namespaces   int
		statefulSets bool
	}{{"300 namespaces", 300, false}, {"one namespace", 1, false}, {"one namespace of StatefulSets", 1, true}} {
		b.Run(shape.name, func(b *testing.B) {
			w := largeWorld(shape.namespaces, shape.statefulSets)
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				x := w.index()
				b.StartTimer()
				if d := Diagnose(x, w, Options{Tolerance: DefaultTolerance}, testNow); len(d) != 3000 || len(d[0].ScaleDown.Victims()) == 0 {
					b.Fatal("the diagnoses are incomplete")
				}
			}
		})
	}
}
