package files

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// ValidateOver refuses manifests that are sound by themselves, but that the API server would not take in place of the live objects.
func ValidateOver(live, manifests *cluster.Snapshot) error {
	selectors := map[cluster.Ref]*metav1.LabelSelector{}
	for _, w := range live.Workloads {
		selectors[w.Ref] = w.Selector
	}
	for _, w := range manifests.Workloads {
		if old := selectors[w.Ref]; old != nil && !equality.Semantic.DeepEqual(old, w.Selector) {
			return fmt.Errorf("%s %s/%s: spec.selector is immutable, so the API server refuses to change it from %q to %q; keep it, or delete the %[1]s first",
				w.Kind, w.Namespace, w.Name, metav1.FormatLabelSelector(old), metav1.FormatLabelSelector(w.Selector))
		}
	}
	return nil
}
