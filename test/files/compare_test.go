package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/watch"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// list reads the live cluster, with the use of every pod in a namespace that has an HPA.
func list(t *testing.T, c *controlplane.Cluster) *cluster.Snapshot {
	t.Helper()
	snapshot, err := watch.Once(t.Context(), c.Config, watch.Options{})
	controlplane.Must(t, err)
	return snapshot
}

// same compares two sets of objects, which must not be empty.
func same[T cluster.Object](got, want []T) error {
	if len(got) != len(want) || len(want) == 0 {
		return fmt.Errorf("%T: got %d, want %d", want, len(got), len(want))
	}
	var differences []error
	for _, w := range want {
		var namesake T
		for _, g := range got {
			if g.ObjectKey() == w.ObjectKey() && !reflect.DeepEqual(namesake, w) {
				namesake = g
			}
		}
		if !reflect.DeepEqual(namesake, w) {
			gotText, _ := json.Marshal(namesake)
			wantText, _ := json.Marshal(w)
			differences = append(differences, fmt.Errorf("%T\n got %s\nwant %s", w, gotText, wantText))
		}
	}
	return errors.Join(differences...)
}

func expectSame[T cluster.Object](t *testing.T, got, want []T) {
	t.Helper()
	if err := same(got, want); err != nil {
		t.Error(err)
	}
}
