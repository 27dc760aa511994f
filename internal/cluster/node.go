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
		Taints:      hardTaints(in.Spec.Taints),
		Virtual:     isVirtual(in),
	}
	for i := range in.Status.Conditions {
		if c := &in.Status.Conditions[i]; c.Type == v1.NodeReady {
			node.NotReady = c.Status != v1.ConditionTrue
		}
	}
	return node
}

// hardTaints keeps the taints that can refuse a pod.
func hardTaints(in []v1.Taint) []v1.Taint {
	var taints []v1.Taint
	for _, t := range in {
		if t.Effect != v1.TaintEffectPreferNoSchedule {
			taints = append(taints, v1.Taint{Key: intern(t.Key), Value: intern(t.Value), Effect: intern(t.Effect)})
		}
	}
	return taints
}

// isVirtual goes by the marks that the providers set. EKS Auto Mode and hybrid nodes have Fargate's
// label with other values, and are real machines.
func isVirtual(in *v1.Node) bool {
	return in.Labels["eks.amazonaws.com/compute-type"] == "fargate" || in.Labels["type"] == "virtual-kubelet" ||
		slices.ContainsFunc(in.Spec.Taints, func(t v1.Taint) bool { return t.Key == "virtual-kubelet.io/provider" })
}
