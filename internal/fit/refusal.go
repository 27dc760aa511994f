package fit

import v1 "k8s.io/api/core/v1"

// Refusal counts the nodes that turn a pod away for one reason. Each node is counted once.
type Refusal struct {
	Reason   Reason
	Resource v1.ResourceName // for a lack of room
	Nodes    int
}

// Shortfall describes the node that comes closest to having room.
type Shortfall struct {
	Node       string
	Resource   v1.ResourceName
	Need, Free int64 // in the units of cluster.Amount; Free is never negative
}
