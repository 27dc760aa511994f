package clustertest

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Shape describes a generated cluster. For each node it has 30 pods, 2 Deployments and 0.6 HPAs.
// A third of the Deployments have anti-affinity or spread, and hardly two have the same template.
type Shape struct {
	Nodes      int
	Namespaces int  // one for every ten nodes if 0
	Full       bool // no node has room for another pod, and most Deployments need one
	Seed       uint64
}

const (
	zones = 3
	pools = 8
)

// Large generates a cluster for benchmarks.
func Large(shape Shape) *cluster.Snapshot {
	g := &generator{Shape: shape, random: rand.New(rand.NewPCG(shape.Seed, 1)), used: make([]int64, shape.Nodes)} //nolint:gosec // seeded on purpose
	if g.Namespaces == 0 {
		g.Namespaces = max(shape.Nodes/10, 1)
	}
	for i := range 2 * shape.Nodes {
		g.Namespace = "team-" + strconv.Itoa(i%g.Namespaces)
		g.workload(i)
		g.Snapshot()
	}
	for id, used := range g.used {
		free := g.random.Int64N(4000)
		if shape.Full {
			free = g.random.Int64N(40)
		}
		g.Node(nodeName(id), resource.NewMilliQuantity(used+free, resource.DecimalSI).String(),
			v1.LabelTopologyZone, "zone-"+strconv.Itoa(id%zones), "cloud.google.com/gke-nodepool", poolName(id/zones%pools), v1.LabelOSStable, "linux")
	}
	return g.Snapshot()
}

type generator struct {
	World
	Shape
	random *rand.Rand
	used   []int64 // millicores, by node
}

func nodeName(id int) string { return fmt.Sprintf("node-%05d", id) }
func poolName(id int) string { return "pool-" + strconv.Itoa(id) }

func (g *generator) workload(i int) {
	name, cpu := "app-"+strconv.Itoa(i), 50+g.random.Int64N(450)
	replicas := 1 + g.random.IntN(29)
	d := g.Deployment(name, int32(replicas), strconv.FormatInt(cpu, 10)+"m")
	spec := &d.Spec.Template.Spec
	spec.Containers[0].Resources.Requests[v1.ResourceMemory] = *resource.NewQuantity((64+g.random.Int64N(512))<<20, resource.BinarySI)
	spec.Containers[0].Resources.Limits = Resources("memory", "1Gi")
	if g.Full && i%5 != 0 {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0))}
	}
	constrain(spec, name, i)

	// Consecutive nodes are in different zones, and every 24th is in the same pool.
	first, stride := g.random.IntN(g.Nodes), 1
	if i%4 == 0 {
		spec.NodeSelector, stride = map[string]string{"cloud.google.com/gke-nodepool": poolName(first / zones % pools)}, pools
	}
	nodes := make([]string, replicas)
	for j := range nodes {
		id := (first - first%zones + j/zones*zones*stride + j%zones) % g.Nodes
		nodes[j] = nodeName(id)
		g.used[id] += cpu
	}
	g.Run(d, nodes...)
	if i%10 < 3 {
		g.autoscale(name, int32(replicas))
	}
}

func constrain(spec *v1.PodSpec, name string, i int) {
	spread := func(key string) v1.TopologySpreadConstraint {
		return v1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: Selecting(name)}
	}
	switch i % 18 {
	case 0, 3, 6:
		spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: v1.LabelHostname, LabelSelector: Selecting(name)}},
		}}
	case 9, 12:
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{spread(v1.LabelTopologyZone)}
	case 15:
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{spread(v1.LabelTopologyZone), spread(v1.LabelHostname)}
	}
}

func (g *generator) autoscale(name string, replicas int32) {
	hpa := Add(&g.World, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: g.Meta(name)})
	hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
	hpa.Spec.MaxReplicas = 3 * replicas
}
