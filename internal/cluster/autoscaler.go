package cluster

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// AutoscalerStatusKey names the only ConfigMap that is read.
var AutoscalerStatusKey = Key{"kube-system", "cluster-autoscaler-status"}

// AutoscalerStatus is the Cluster Autoscaler's report on its node groups.
type AutoscalerStatus struct {
	Key
	Text string
}

func convertAutoscalerStatus(in *v1.ConfigMap) *AutoscalerStatus {
	return &AutoscalerStatus{keyOf(&in.ObjectMeta), in.Data["status"]}
}

// NodePool is a Karpenter NodePool.
type NodePool struct {
	Key
}

func convertNodePool(in *unstructured.Unstructured) *NodePool {
	return &NodePool{Key{Name: in.GetName()}}
}
