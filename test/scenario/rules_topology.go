package scenario

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// These rules make a pod's place depend on where other pods are.

func affinity(pod *corev1.PodSpec) *corev1.Affinity {
	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	return pod.Affinity
}

// Repel adds a required anti-affinity term.
func Repel(pod *corev1.PodSpec, term corev1.PodAffinityTerm) {
	a := affinity(pod)
	if a.PodAntiAffinity == nil {
		a.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = append(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, term)
}

// attract sets the one required affinity term.
func attract(pod *corev1.PodSpec, term corev1.PodAffinityTerm) {
	affinity(pod).PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}
}

func (c *Case) topologyKey() string {
	return oneOf(c, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone)
}

func (c *Case) domains(key string) int {
	values := sets.New[string]()
	for _, node := range c.Nodes {
		values.Insert(node.Labels[key])
	}
	return values.Len()
}

func selfAntiAffinity(c *Case) {
	term := corev1.PodAffinityTerm{TopologyKey: c.topologyKey(), LabelSelector: c.Workload.Selector()}
	if c.chance(10) {
		c.note("preferred anti-affinity")
		affinity(c.pod()).PodAntiAffinity = &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: term}},
		}
		return
	}
	if c.chance(25) {
		term.MatchLabelKeys = []string{c.Workload.HashLabel()}
	}
	c.note("self anti-affinity by %s %v", term.TopologyKey, term.MatchLabelKeys)
	c.atMost(c.domains(term.TopologyKey))
	Repel(c.pod(), term)
}

// termFor draws a term for an app's pods in another namespace. With mayMiss it sometimes forgets the namespace.
func (c *Case) termFor(app, namespace string, mayMiss bool) (term corev1.PodAffinityTerm, text string) {
	term = corev1.PodAffinityTerm{TopologyKey: c.topologyKey(), LabelSelector: appSelector(app)}
	how := oneOf(c, "listed", "selected", "all")
	if mayMiss && c.chance(15) {
		how = "own"
	}
	switch how {
	case "listed":
		term.Namespaces = []string{namespace}
	case "selected":
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{CaseLabel: c.Name}}
	case "all":
		term.NamespaceSelector = &metav1.LabelSelector{}
	}
	return term, fmt.Sprintf("by %s in %s namespaces", term.TopologyKey, how)
}

func avoidsNeighbours(c *Case) {
	term, text := c.termFor("noisy", c.Neighbours(), true)
	Repel(c.pod(), term)
	nodes, names := c.someNodes()
	c.note("avoids pods that come later to %s, %s", names, text)
	c.neighboursLater("noisy", nodes, func(pod *corev1.Pod) { pod.Labels = term.LabelSelector.MatchLabels })
}

func repelledByNeighbours(c *Case) {
	term, text := c.termFor(c.Workload.Name, c.Name, true)
	nodes, names := c.someNodes()
	c.note("repelled by pods that come later to %s, %s", names, text)
	c.neighboursLater("shy", nodes, func(pod *corev1.Pod) { Repel(&pod.Spec, term) })
}

func needsNeighbours(c *Case) {
	term, text := c.termFor("cache", c.Neighbours(), false)
	attract(c.pod(), term)
	nodes, names := c.someNodes()
	c.note("needs pods on %s, %s", names, text)
	for _, node := range nodes {
		pod := c.Neighbour("cache", node, nil)
		pod.Labels, pod.Spec.PriorityClassName = term.LabelSelector.MatchLabels, HighPriority
		c.Objects = append(c.Objects, pod)
		if c.chance(25) {
			c.note("%s deleted later", pod.Name)
			c.Then(func(w *World) { w.Delete(pod) })
		}
	}
}

func selfAffinity(c *Case) {
	if affinity(c.pod()).PodAffinity != nil {
		return // A pod would have to match both terms at once, and none does.
	}
	term := corev1.PodAffinityTerm{TopologyKey: c.topologyKey(), LabelSelector: c.Workload.Selector()}
	c.note("self affinity by %s", term.TopologyKey)
	attract(c.pod(), term)
}

func spread(c *Case) {
	keys := []string{oneOf(c, corev1.LabelTopologyZone, corev1.LabelTopologyZone, corev1.LabelHostname)}
	if c.chance(12) {
		keys = []string{corev1.LabelTopologyZone, corev1.LabelHostname}
	}
	for _, key := range keys {
		c.pod().TopologySpreadConstraints = append(c.pod().TopologySpreadConstraints, c.drawSpread(key))
	}
	if c.chance(20) {
		spreadWithTeam(c)
	}
}

// spreadWithTeam makes the first constraint count other pods of the namespace too.
func spreadWithTeam(c *Case) {
	team := map[string]string{"team": "shop"}
	maps.Copy(c.Workload.Template.Labels, team)
	c.pod().TopologySpreadConstraints[0].LabelSelector = &metav1.LabelSelector{MatchLabels: team}
	nodes, names := c.someNodes()
	c.note("counting team mates that come later to %s", names)
	c.neighboursLater("mate", nodes, func(pod *corev1.Pod) { pod.Namespace, pod.Labels = c.Name, team })
}

func (c *Case) drawSpread(key string) corev1.TopologySpreadConstraint {
	s := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](c, 1, 1, 1, 2), LabelSelector: c.Workload.Selector(), WhenUnsatisfiable: corev1.DoNotSchedule,
	}
	text := fmt.Sprintf("spread by %s skew %d", key, s.MaxSkew)
	if c.chance(8) {
		s.WhenUnsatisfiable, text = corev1.ScheduleAnyway, text+" ScheduleAnyway"
	} else if c.chance(15) {
		s.MinDomains = new(int32(c.domains(key) + oneOf(c, 0, 1)))
		text += fmt.Sprint(" minDomains ", *s.MinDomains)
		c.atMost(c.domains(key) * int(s.MaxSkew))
	}
	if c.chance(30) {
		s.MatchLabelKeys, text = []string{c.Workload.HashLabel()}, text+" per revision"
	}
	if c.chance(25) {
		s.NodeTaintsPolicy, text = new(corev1.NodeInclusionPolicyHonor), text+" honouring taints"
	}
	if c.chance(20) {
		s.TopologyKey, s.NodeAffinityPolicy, text = c.privateKey(key), new(corev1.NodeInclusionPolicyIgnore), text+" ignoring affinity"
	}
	c.note("%s", text)
	return s
}
