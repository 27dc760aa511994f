package faults

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

var soak = flag.Duration("soak", 15*time.Minute, "how long BenchmarkSoak churns")

// BenchmarkSoak is a test too long for CI. Nodes, workloads and HPAs come and go under ever new names, so
// whatever the exporter fails to forget adds up.
func BenchmarkSoak(b *testing.B) {
	c := controlplane.Start(b, controlplane.Options{})
	e := c.Serve(b, "--web.enable-pprof")
	ch := &churner{B: b, c: c, random: rand.New(rand.NewPCG(1, 1))}
	for range liveApps {
		ch.step()
	}

	const parts = 5
	var heap, goroutines []float64
	for range parts {
		for end := time.Now().Add(*soak / parts); time.Now().Before(end); time.Sleep(time.Second / 2) {
			ch.step()
		}
		for range 2 { // the second collection frees what the first one's cleanups let go
			_, err := controlplane.Get(b, e.URL+"/debug/pprof/heap?gc=1")
			must(b, err)
		}
		m := e.Scrape(b)
		heap = append(heap, m.Select("go_memstats_next_gc_bytes")[0].Value/(1<<20))
		goroutines = append(goroutines, m.Select("go_goroutines")[0].Value)
		must(b, sane(m))
	}
	b.Logf("%d workloads came and went; heap goal %.1f MiB; goroutines %v; peak %.0f MiB", ch.next, heap, goroutines, e.PeakMemory(b))
	if heap[parts-1] > heap[0]*1.15 || goroutines[parts-1] > slices.Max(goroutines[:2])+10 {
		b.Error("memory or goroutines are not flat")
	}

	fresh := c.Serve(b)
	controlplane.Eventually(b, func() error {
		old, young := answers(e.Scrape(b)), answers(fresh.Scrape(b))
		if len(young) < 10*liveApps || !maps.Equal(old, young) {
			differing := maps.Clone(old)
			maps.DeleteFunc(differing, func(id string, value float64) bool { other, ok := young[id]; return ok && other == value })
			return fmt.Errorf("%d series against a fresh exporter's %d; only the old one has %v", len(old), len(young), differing)
		}
		return nil
	})
}

func answers(m controlplane.Metrics) map[string]float64 {
	values := map[string]float64{}
	for _, series := range m {
		if strings.HasPrefix(series.Name, "headroom_") && !strings.HasPrefix(series.Name, "headroom_report_") {
			values[fmt.Sprint(series.Name, series.Labels)] = series.Value
		}
	}
	return values
}

const liveApps, liveNodes = 60, 20

type churner struct {
	*testing.B
	c      *controlplane.Cluster
	random *rand.Rand
	next   int
}

// step adds a workload, restarts one and deletes the oldest. Now and then it replaces a node.
func (ch *churner) step() {
	ctx, id := ch.Context(), ch.next
	ch.next++
	name := func(id int) string { return fmt.Sprint("churn-", id) }
	deployments, hpas := ch.c.Client.AppsV1().Deployments("default"), ch.c.Client.AutoscalingV2().HorizontalPodAutoscalers("default")
	if id%3 == 0 {
		ch.c.AddNode(ch, controlplane.Node(name(id), nil, controlplane.Resources("cpu", "4", "memory", "16Gi")))
		if id >= 3*liveNodes {
			must(ch, ch.c.Client.CoreV1().Nodes().Delete(ctx, name(id-3*liveNodes), metav1.DeleteOptions{}))
		}
	}

	labels, meta := map[string]string{"app": name(id)}, metav1.ObjectMeta{Name: name(id)}
	requests := controlplane.Resources("cpu", fmt.Sprintf("%dm", 50+ch.random.IntN(400)), "memory", fmt.Sprint(1<<26+id))
	_, err := deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(1 + ch.random.Int32N(3)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: v1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       v1.PodSpec{Containers: []v1.Container{{Name: name(id), Image: "app", Resources: v1.ResourceRequirements{Requests: requests}}}},
		},
	}}, metav1.CreateOptions{})
	must(ch, err)
	_, err = hpas.Create(ctx, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		MaxReplicas: 9, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name(id)},
	}}, metav1.CreateOptions{})
	must(ch, err)

	if id >= liveApps {
		restart := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"restart":"%d"}}}}}`, id)
		_, err = deployments.Patch(ctx, name(id-ch.random.IntN(liveApps)), types.MergePatchType, []byte(restart), metav1.PatchOptions{})
		must(ch, err)
		must(ch, deployments.Delete(ctx, name(id-liveApps), metav1.DeleteOptions{}))
		must(ch, hpas.Delete(ctx, name(id-liveApps), metav1.DeleteOptions{}))
	}
}
