package cluster

import (
	"encoding/json"
	"errors"
	"regexp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NodeCount is the name under which a NodePool limits and counts its nodes.
const NodeCount v1.ResourceName = "nodes"

// NodePool is a Karpenter NodePool.
type NodePool struct {
	Key
	Unreadable bool // a field is malformed, so nothing else here is set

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
		Limits   saneList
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
		Resources  saneList
		Conditions []struct {
			Type   string
			Status metav1.ConditionStatus
		}
	}
}

// absurdQuantity matches what would take minutes to parse, such as 1e-999999999.
var absurdQuantity = regexp.MustCompile(`[\d.][eE][-+]?\d{3}|\d{100}`)

// saneList decodes a resource list that no API type has vetted.
type saneList Resources

func (l *saneList) UnmarshalJSON(data []byte) error {
	if absurdQuantity.Match(data) {
		return errors.New("a quantity is too long")
	}
	var list v1.ResourceList
	err := json.Unmarshal(data, &list)
	*l = saneList(ResourcesOf(list))
	return err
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
		Limits:       Resources(doc.Spec.Limits),
		Used:         Resources(doc.Status.Resources),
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
