package fit

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var cordonTaint = v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}

// taintGroup is the nodes that carry the same taints.
type taintGroup struct {
	taints   []v1.Taint
	cordoned bool
	nodes    NodeSet
}

func (c *Cluster) groupByTaints() {
	type signature struct {
		taints   string
		cordoned bool
	}
	position := map[signature]int{}
	for id, node := range c.Nodes {
		taints := node.Taints
		// The taint follows the condition within seconds; a node in between is no place to count on.
		if node.NotReady && !slices.ContainsFunc(taints, func(t v1.Taint) bool { return t.Key == v1.TaintNodeUnreachable }) {
			taints = append(slices.Clip(taints), v1.Taint{Key: v1.TaintNodeNotReady, Effect: v1.TaintEffectNoSchedule})
		}
		var text strings.Builder
		for i := range taints {
			text.WriteString(taints[i].ToString() + ",")
		}
		key := signature{text.String(), node.Cordoned}
		if _, seen := position[key]; !seen {
			position[key] = len(c.taintGroups)
			c.taintGroups = append(c.taintGroups, taintGroup{taints, node.Cordoned, c.noNodes()})
		}
		c.taintGroups[position[key]].nodes.add(id)
	}
}

// untolerated returns the nodes that a taint closes to a pod, and those that a cordon does.
func (c *Cluster) untolerated(tolerations []v1.Toleration) (tainted, cordoned NodeSet) {
	tainted, cordoned = c.noNodes(), c.noNodes()
	for _, group := range c.taintGroups {
		if !cluster.Tolerates(tolerations, group.taints...) {
			tainted.or(group.nodes)
		}
		if group.cordoned && !cluster.Tolerates(tolerations, cordonTaint) {
			cordoned.or(group.nodes)
		}
	}
	return tainted, cordoned
}

func toleration(key string, effect v1.TaintEffect) v1.Toleration {
	return v1.Toleration{Key: key, Operator: v1.TolerationOpExists, Effect: effect}
}

// defaultTolerations are what admission gives every pod, and the DaemonSet controller its own. They
// are added where nodes are filtered; no new node has such a taint.
var defaultTolerations = []v1.Toleration{
	toleration(v1.TaintNodeNotReady, v1.TaintEffectNoExecute),
	toleration(v1.TaintNodeUnreachable, v1.TaintEffectNoExecute),
}

// daemonTolerations are the template's with those that the DaemonSet controller adds.
func daemonTolerations(template *cluster.Spec) []v1.Toleration {
	tolerations := slices.Concat(template.Tolerations, defaultTolerations)
	for _, key := range []string{v1.TaintNodeDiskPressure, v1.TaintNodeMemoryPressure, v1.TaintNodePIDPressure, v1.TaintNodeUnschedulable} {
		tolerations = append(tolerations, toleration(key, v1.TaintEffectNoSchedule))
	}
	if template.HostNetwork {
		tolerations = append(tolerations, toleration(v1.TaintNodeNetworkUnavailable, v1.TaintEffectNoSchedule))
	}
	return tolerations
}

// DaemonTargets returns the nodes on which the controller wants a pod of this template.
func (c *Cluster) DaemonTargets(template *cluster.Spec) NodeSet {
	tainted, _ := c.untolerated(daemonTolerations(template))
	targets := c.selected(selectorsOf(template)).minus(tainted).minus(c.virtual)
	if template.NodeName != "" {
		targets.and(c.meeting(c.byNode, labelIn("", template.NodeName)))
	}
	return targets
}

// Uncordoned returns the pod as it would be placed were no node cordoned, and the nodes that this opens.
func (c *Cluster) Uncordoned(pod *Pod) (*Pod, NodeSet) {
	spec, freed := *pod.Spec, *pod
	spec.Tolerations = append(slices.Clip(spec.Tolerations), toleration(cordonTaint.Key, cordonTaint.Effect))
	freed.Spec = &spec
	freed.reach = c.reachOf(&spec)
	return &freed, freed.reach.allowed.clone().minus(pod.reach.allowed)
}

// reach is where a pod's selectors and tolerations let it go.
type reach struct {
	selectors                   []*v1.NodeSelector
	selected, tainted, cordoned NodeSet
	allowed                     NodeSet
}

// reachOf is shared: most workloads of a cluster have one of a few sets of selectors and tolerations.
func (c *Cluster) reachOf(spec *cluster.Spec) *reach {
	placement := v1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.NodeAffinity != nil {
		placement.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: spec.NodeAffinity}}
	}
	key, _ := placement.Marshal() // generated marshallers have no failing path
	if r := c.reaches[string(key)]; r != nil {
		return r
	}
	r := &reach{selectors: selectorsOf(spec)}
	r.selected = c.selected(r.selectors)
	r.tainted, r.cordoned = c.untolerated(slices.Concat(spec.Tolerations, defaultTolerations))
	r.allowed = r.selected.clone().minus(r.tainted).minus(r.cordoned)
	c.reaches[string(key)] = r
	return r
}
