package scenario

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
)

// A rule adds one thing that can decide a rollout, to a percentage of plain cases and another of tangled ones.
// A tangled case has some room and several rules on placement, so that the order of events can matter.
type rule struct {
	plain, tangled int
	add            func(*Case)
}

const tangledPercent = 30

// The order matters only in that a rule may build on those before it.
var rules = []rule{
	{35, 10, podShape},
	{14, 5, injectedSidecar},
	{9, 0, runtimeClass},
	{12, 20, priority},
	{9, 5, hostPort},
	{14, 20, selfAntiAffinity},
	{7, 8, avoidsNeighbours},
	{7, 8, repelledByNeighbours},
	{6, 3, needsNeighbours},
	{3, 10, selfAffinity},
	{12, 60, spread},
	{12, 15, volumes},
	{5, 5, nodeWithoutZone},
	{10, 10, nodeAffinity},
	{12, 10, taints},
	{12, 15, cordons},
	{10, 15, unreadyPods},
	{4, 10, deletionCosts},
	{100, 100, fillNodes},
	{3, 3, waitingStranger},
	{14, 3, limitRange},
	{16, 10, quota},
}

// Generate draws a case that is at rest. The seed fixes everything but the
// choices that Kubernetes itself leaves to chance.
func Generate(seed uint64) *Case {
	c := New(fmt.Sprint("case-", seed))
	c.Seed, c.rand = seed, rand.New(rand.NewPCG(seed, 0))
	zones := oneOf(c, 2, 3, 3)
	nodes := oneOf(c, 1, 2, 3, 3, 3, 4, 4, 5)
	if c.tangled = c.chance(tangledPercent); c.tangled {
		nodes = oneOf(c, 3, 4, 5, 6)
	}
	for i := range nodes {
		c.Nodes = append(c.Nodes, c.NewNode(fmt.Sprint("n", i), i%zones))
	}
	c.drawWorkload()
	for _, r := range rules {
		if c.tangled && c.chance(r.tangled) || !c.tangled && c.chance(r.plain) {
			r.add(c)
		}
	}
	c.Traits = append([]string{fmt.Sprintf("%v on %d nodes in %d zones", c.Workload, len(c.Nodes), min(zones, len(c.Nodes)))}, c.Traits...)
	return c
}

// GenerateRollout is Generate, except that one case in five has a rollout under way.
func GenerateRollout(seed uint64) *Case {
	c := Generate(seed)
	if c.chance(20) {
		c.Underway = &Underway{Started: oneOf(c, 0, 0, 1, 2)}
		if c.Underway.Paused = c.Workload.Kind == Deployment && c.chance(15); c.Underway.Paused {
			c.note("paused")
		} else {
			c.note("under way with %d started", c.Underway.Started)
		}
		if c.chance(60) {
			c.Underway.Change = c.DrawTemplateChange()
		}
	}
	return c
}

func (c *Case) drawWorkload() {
	w := c.Workload
	w.Kind = oneOf(c, Deployment, Deployment, Deployment, Deployment, StatefulSet, DaemonSet)
	w.Replicas = oneOf[int32](c, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 8)
	if c.chance(1) {
		w.Replicas = 0
	}
	w.Parallel = w.Kind == StatefulSet && c.chance(35)
	c.drawStrategy()(w)

	c.scarce = oneOf(c, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceCPU,
		corev1.ResourceMemory, corev1.ResourceMemory, corev1.ResourceMemory,
		corev1.ResourcePods, corev1.ResourceEphemeralStorage, gpu, hugePages)
	app := &c.pod().Containers[0]
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, c.scarce} {
		if name != corev1.ResourcePods {
			setRequest(app, name, Quantity(name, step(name)*oneOf[int64](c, 2, 3, 4, 5, 8)))
		}
	}
}

// step is the grain in which sizes of a resource are drawn.
func step(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return 100
	case gpu, corev1.ResourcePods:
		return 1
	default:
		return 64 << 20
	}
}

// sized is the resource whose size the rules vary: the scarce one where that can be left unset or overcommitted.
func (c *Case) sized() corev1.ResourceName {
	if overcommits(c.scarce) {
		return c.scarce
	}
	return corev1.ResourceCPU
}

// small draws the requests of a helper container.
func (c *Case) small() corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, c.sized()} {
		list[name] = Quantity(name, step(name)*oneOf[int64](c, 1, 1, 2))
	}
	return list
}

func (c *Case) drawStrategy() func(*Workload) {
	type bounds struct{ surge, unavailable string }
	var b bounds
	var recreate bool
	var partition int32
	switch c.Workload.Kind {
	case Deployment:
		b = oneOf(c, bounds{}, bounds{}, bounds{}, bounds{}, bounds{"1", "0"}, bounds{"1", "0"}, bounds{"100%", "0"}, bounds{"3", "0"},
			bounds{"0", "1"}, bounds{"0", "10%"}, bounds{"1", "1"}, bounds{"50%", "50%"})
		recreate = c.chance(12)
	case DaemonSet:
		b = oneOf(c, bounds{}, bounds{}, bounds{"", "2"}, bounds{"", "50%"}, bounds{"1", "0"}, bounds{"1", "0"}, bounds{"50%", "0"})
	case StatefulSet:
		partition = oneOf[int32](c, 0, 0, 0, 0, 1, 2)
	}
	return func(w *Workload) {
		w.Surge, w.Unavailable, w.Recreate, w.Partition = b.surge, b.unavailable, recreate, partition
	}
}
