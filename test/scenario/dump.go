package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const dumpedKinds = "nodes,pods,namespaces,limitranges,resourcequotas,persistentvolumeclaims,persistentvolumes," +
	"deployments,replicasets,statefulsets,daemonsets,controllerrevisions,priorityclasses,runtimeclasses"

// Dump is the whole cluster at one moment, as kubectl get saves it.
type Dump string

// Dump saves the cluster.
func (w *World) Dump() Dump {
	return Dump(w.Kubectl(w.t, "get", dumpedKinds, "--all-namespaces", "--chunk-size=0", "--output=json"))
}

// of returns one case's part of the dump, as a List.
func (d Dump) of(c *Case) ([]byte, error) {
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

// Disagree fails the test for one case, and saves that case's part of the dump
// under bin/disagreements with the given ending, for kube-headroom explain -f.
func (w *World) Disagree(c *Case, dump Dump, ending, format string, args ...any) {
	w.t.Helper()
	objects, err := dump.of(c)
	w.must(err)
	w.t.Errorf("%s\n  %v\n  saved as %s", fmt.Sprintf(format, args...), c, w.Keep(c.Name+ending+".json", objects))
}

// Keep saves evidence under bin/disagreements, and returns its path.
func (w *World) Keep(name string, content []byte) string {
	path := filepath.Join(controlplane.Root(w.t), "bin", "disagreements", name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o750))
	w.must(os.WriteFile(path, content, 0o600))
	return path
}
