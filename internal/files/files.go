// Package files reads saved API objects, manifests and the embedded demo into a cluster.Snapshot.
//
// One goroutine cuts the input into objects, each as JSON; the others decode and convert them.
// Only the small form of each object is kept.
package files

import (
	"cmp"
	"embed"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var saved = purpose{namespace: metav1.NamespaceDefault}

// Read reads a saved cluster from files, folders and, for the path "-", stdin.
// Kinds that they lack are marked cluster.NotSaved.
func Read(paths []string, stdin io.Reader) (*cluster.Snapshot, error) {
	return load(saved, func(s *splitter) error { return s.paths(paths, stdin) })
}

// ReadManifests reads objects that are about to be applied, as the API server would take them:
// unknown fields are errors, status is dropped, and an object with no namespace gets the given one.
func ReadManifests(paths []string, stdin io.Reader, namespace string) (*cluster.Snapshot, error) {
	as := purpose{manifests: true, namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	return load(as, func(s *splitter) error { return s.paths(paths, stdin) })
}

//go:embed demo/*.yaml
var demo embed.FS

// Demo reads the embedded cluster. It is a saved cluster, judged at its SavedAt whatever the date.
func Demo() (*cluster.Snapshot, error) {
	snapshot, err := load(saved, func(s *splitter) error { return s.folder(demo, "") })
	if err != nil {
		return nil, err
	}
	// It is whole: a kind that it lacks has no objects.
	snapshot.Sources = map[cluster.Source]cluster.SourceState{cluster.NodePools: cluster.Absent}
	return snapshot, nil
}
