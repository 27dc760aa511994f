package cluster

import (
	"encoding/json"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NodeCount is the name under which a NodePool limits and counts its nodes.
const NodeCount v1.ResourceName = "nodes"

// NodePool is a Karpenter NodePool.
type NodePool struct {
	Key
	Unreadable bool // a field has the wrong type, so nothing else here is set

	Labels       Labels
	Taints       []v1.Taint // those that stay, NoSchedule and NoExecute only
	Requirements []v1.NodeSelectorRequirement
	ClassGroup   string // the API group of its NodeClass, which tells the provider

	Limits, Used Resources // in node capacity, not requests

	Static           bool // it keeps spec.replicas nodes, whatever is pending
	Deleting         bool
	Ready            metav1.ConditionStatus // empty without that condition
	NodesFailToStart bool                   // NodeRegistrationHealthy is false
}

// nodePoolDocument is the part that we read of a karpenter.sh/v1 NodePool.
type nodePoolDocument struct {
	Spec struct {
		Replicas *int64
		Limits   v1.ResourceList
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Taints       []v1.Taint
				Requirements []v1.NodeSelectorRequirement
				NodeClassRef struct{ Group string }
			}
		}
	}
	Status struct {
		Resources  v1.ResourceList
		Conditions []struct {
			Type   string
			Status metav1.ConditionStatus
		}
	}
}

func convertNodePool(in *unstructured.Unstructured) *NodePool {
	key := Key{Name: in.GetName()}
	var doc nodePoolDocument
	if data, err := json.Marshal(in.Object); err != nil || json.Unmarshal(data, &doc) != nil {
		return &NodePool{Key: key, Unreadable: true}
	}
	template := &doc.Spec.Template
	pool := &NodePool{
		Key:          key,
		Labels:       LabelsOf(template.Metadata.Labels),
		Taints:       hardTaints(template.Spec.Taints),
		Requirements: template.Spec.Requirements,
		ClassGroup:   template.Spec.NodeClassRef.Group,
		Limits:       ResourcesOf(doc.Spec.Limits),
		Used:         ResourcesOf(doc.Status.Resources),
		Static:       doc.Spec.Replicas != nil,
		Deleting:     in.GetDeletionTimestamp() != nil,
	}
	for _, c := range doc.Status.Conditions {
		switch c.Type {
		case "Ready":
			pool.Ready = c.Status
		case "NodeRegistrationHealthy":
			pool.NodesFailToStart = c.Status == metav1.ConditionFalse
		}
	}
	return pool
}
