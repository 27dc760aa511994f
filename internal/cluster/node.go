package cluster

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// Node is what the scheduler's filters and the pool grouping read of a node.
type Node struct {
	Key
	Labels      Labels
	Taints      []v1.Taint // NoSchedule and NoExecute only
	Allocatable Resources
	Capacity    Resources
	ProviderID  string
	Cordoned    bool
	NotReady    bool // it has a Ready condition that is not true
	Virtual     bool // Fargate or virtual-kubelet: made for its pods, so never full and never spare room
}

// TakesPods reports whether the node is in service for new pods. Other taints only narrow which pods.
func (n *Node) TakesPods() bool {
	return !n.Cordoned && !n.NotReady && !n.Virtual && !slices.ContainsFunc(n.Taints, func(t v1.Taint) bool {
		return t.Key == v1.TaintNodeNotReady || t.Key == v1.TaintNodeUnreachable
	})
}

func convertNode(in *v1.Node) *Node {
	node := &Node{
		Key:         Key{Name: intern(in.Name)},
		Labels:      LabelsOf(in.Labels),
		Allocatable: ResourcesOf(in.Status.Allocatable),
		Capacity:    ResourcesOf(in.Status.Capacity),
		ProviderID:  in.Spec.ProviderID,
		Cordoned:    in.Spec.Unschedulable,
		Virtual:     in.Labels["eks.amazonaws.com/compute-type"] == "fargate" || in.Labels["type"] == "virtual-kubelet",
	}
	for _, t := range in.Spec.Taints {
		if t.Effect != v1.TaintEffectPreferNoSchedule {
			node.Taints = append(node.Taints, v1.Taint{Key: intern(t.Key), Value: intern(t.Value), Effect: intern(t.Effect)})
		}
		node.Virtual = node.Virtual || t.Key == "virtual-kubelet.io/provider"
	}
	for i := range in.Status.Conditions {
		if c := &in.Status.Conditions[i]; c.Type == v1.NodeReady {
			node.NotReady = c.Status != v1.ConditionTrue
		}
	}
	return node
}
