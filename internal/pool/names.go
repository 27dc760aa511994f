package pool

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// The pools that no label names. No label value can spell them.
const (
	Unlabelled   = "(none)"
	ControlPlane = "(control-plane)" // its taint keeps ordinary pods off, so it must not dilute the workers' figures
	Virtual      = "(virtual)"
	Unseen       = "(unseen)" // only in offers: groups that have no node to look at
)

const (
	nodePoolLabel = "karpenter.sh/nodepool"
	zoneIDLabel   = "topology.k8s.aws/zone-id" // another name for each zone
)

// poolLabels name a node's pool. The first that is set counts.
var poolLabels = []string{
	nodePoolLabel,
	"cloud.google.com/gke-nodepool",
	"kubernetes.azure.com/agentpool",
	"agentpool",
	"eks.amazonaws.com/nodegroup",
	"alpha.eksctl.io/nodegroup-name",
}

// nodeFacts is what one pass over a node's labels yields.
type nodeFacts struct {
	pool      string
	cloudPool string // by the well-known labels alone
	nodePool  string // Karpenter's

	zone, zoneID, region, instanceType, arch, os, hostname string
}

func factsOf(node *cluster.Node, ownLabel string) nodeFacts {
	var f nodeFacts
	best := len(poolLabels)
	for key, value := range node.Labels.All() {
		switch key {
		case v1.LabelTopologyZone:
			f.zone = value
		case zoneIDLabel:
			f.zoneID = value
		case v1.LabelTopologyRegion:
			f.region = value
		case v1.LabelInstanceTypeStable:
			f.instanceType = value
		case v1.LabelArchStable:
			f.arch = value
		case v1.LabelOSStable:
			f.os = value
		case v1.LabelHostname:
			f.hostname = value
		case nodePoolLabel:
			f.nodePool = value
		}
		if key == ownLabel {
			f.pool = value
		}
		if i := slices.Index(poolLabels[:best], key); i >= 0 && value != "" {
			f.cloudPool, best = value, i
		}
	}
	f.pool = cmp.Or(f.pool, f.cloudPool, poolWithoutLabel(node))
	return f
}

func poolWithoutLabel(node *cluster.Node) string {
	switch {
	case node.Virtual:
		return Virtual
	case slices.ContainsFunc(node.Taints, func(t v1.Taint) bool {
		return t.Key == "node-role.kubernetes.io/control-plane" || t.Key == "node-role.kubernetes.io/master"
	}):
		return ControlPlane
	default:
		return Unlabelled
	}
}

// homeOf names the pool that a NodePool's first node would join.
func (s *Set) homeOf(nodePool *cluster.NodePool) string {
	return cmp.Or(nodePool.Labels.Get(s.labels[0]), nodePool.Name)
}
