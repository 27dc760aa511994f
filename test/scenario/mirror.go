package scenario

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

type apiObject interface {
	runtime.Object
	metav1.Object
}

// mirror is a watched copy of one resource, so that waiting costs the API server nothing.
type mirror[T apiObject] struct{ store cache.Indexer }

func newMirror[T apiObject](w *World, client rest.Interface, resource string, example T) mirror[T] {
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	reflector := cache.NewReflector(cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()), example, store, 0)
	go reflector.RunWithContext(w.t.Context())
	return mirror[T]{store}
}

func (m mirror[T]) all() []T { return sorted[T](m.store.List()) }

func (m mirror[T]) in(namespace string) []T {
	objects, _ := m.store.ByIndex(cache.NamespaceIndex, namespace) // Fails only for an unknown index.
	return sorted[T](objects)
}

func (m mirror[T]) get(namespace, name string) (T, bool) {
	object, _, _ := m.store.GetByKey(namespace + "/" + name)
	typed, ok := object.(T)
	return typed, ok
}

func sorted[T apiObject](objects []any) []T {
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	slices.SortFunc(typed, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return typed
}

// Pods returns a workload's pods, by name.
func (w *World) Pods(workload *Workload) []*corev1.Pod {
	return slices.DeleteFunc(w.pods.in(workload.Namespace), func(pod *corev1.Pod) bool {
		return pod.Labels["app"] != workload.Name || isProbe(pod)
	})
}

func (w *World) podsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(w.pods.all(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
}
