package scenario

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const dumpedKinds = "nodes,pods,namespaces,limitranges,resourcequotas,persistentvolumeclaims,persistentvolumes," +
	"deployments,replicasets,statefulsets,daemonsets,controllerrevisions,priorityclasses,runtimeclasses"

// Dump is the whole cluster at one moment, as kubectl get saves it.
type Dump string

// Dump saves the cluster.
func (w *World) Dump() Dump {
	return Dump(w.Kubectl(w.t, "get", dumpedKinds, "--all-namespaces", "--chunk-size=0", "--output=json"))
}

// Of returns one case's part of the dump, as a List.
func (d Dump) Of(c *Case) ([]byte, error) {
	var list unstructured.UnstructuredList
	if err := list.UnmarshalJSON([]byte(d)); err != nil {
		return nil, err
	}
	list.Items = slices.DeleteFunc(list.Items, func(item unstructured.Unstructured) bool {
		in := item.GetNamespace()
		return in != c.Name && in != c.Neighbours() && item.GetLabels()[CaseLabel] != c.Name && item.GetKind() != "PriorityClass"
	})
	return json.MarshalIndent(&list, "", " ")
}
