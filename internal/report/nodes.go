package report

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// sized are the resources that every container is expected to request and limit.
var sized = [...]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory}

// Node is one node's account, as the scheduler keeps it.
type Node struct {
	*cluster.Node
	Pool string

	Requested   cluster.Resources
	Terminating cluster.Resources // the part of Requested that pods being deleted are about to free
	InitOnly    cluster.Resources // the part of Requested that only ordinary init containers need
	Limits      cluster.Resources // cpu and memory
	Unlimited   cluster.Resources // for cpu and memory, a count of the containers with no such limit
	Usage       cluster.Resources // nil without a sample
}

func accountNodes(x *cluster.Index, now time.Time) []*Node {
	nodes := make([]*Node, len(x.Nodes))
	for id, node := range x.Nodes {
		nodes[id] = &Node{Node: node}
	}
	var spec *cluster.Spec
	var limits, unlimited cluster.Resources
	for pod, id := range x.Placed {
		if pod.Spec != spec {
			spec = pod.Spec
			limits, unlimited = limitsOf(spec, limits[:0], unlimited[:0])
		}
		n := nodes[id]
		n.Requested.Add(spec.Requests...)
		n.InitOnly.Add(spec.InitOnly...)
		n.Limits.Add(limits...)
		n.Unlimited.Add(unlimited...)
		if pod.Leaving(now) {
			n.Terminating.Add(spec.Requests...)
		}
	}
	for _, usage := range x.NodeUsage {
		if id, ok := x.NodeID(usage.Name); ok {
			nodes[id].Usage = usage.Usage
		}
	}
	return nodes
}

// limitsOf adds one pod to a Node's Limits and Unlimited.
func limitsOf(spec *cluster.Spec, limits, unlimited cluster.Resources) (_, _ cluster.Resources) {
	for _, name := range sized {
		limits.Add(cluster.Amount{Name: name, Value: spec.Limits.Get(name)})
		for i := range spec.Containers {
			if _, lacks := spec.Lacks(&spec.Containers[i], name); lacks {
				unlimited.Add(cluster.Amount{Name: name, Value: 1})
			}
		}
	}
	return limits, unlimited
}

// unscheduledDemand sums the pods that wait for a node.
func unscheduledDemand(x *cluster.Index) cluster.Resources {
	demand := cluster.Resources{{Name: v1.ResourceCPU}, {Name: v1.ResourceMemory}, {Name: v1.ResourcePods}}
	for _, pod := range x.Unbound() {
		if !pod.Terminating() {
			demand.Add(pod.Spec.Requests...)
		}
	}
	return demand
}
