package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// request aims a request at the collection that holds an object of any built-in kind, and returns the object's name.
func (w *World) request(verb string, object runtime.Object) (*rest.Request, string) {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	w.must(err)
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
	accessor, err := meta.Accessor(object)
	w.must(err)
	prefix := "/apis/"
	if resource.Group == "" {
		prefix = "/api/"
	}
	return w.Client.CoreV1().RESTClient().Verb(verb).AbsPath(prefix+resource.GroupVersion().String()).
		NamespaceIfScoped(accessor.GetNamespace(), accessor.GetNamespace() != "").Resource(resource.Resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON), accessor.GetName()
}

func (w *World) encode(value any) []byte {
	data, err := json.Marshal(value)
	w.must(err)
	return data
}

func (w *World) must(err error) {
	w.t.Helper()
	controlplane.Must(w.t, err)
}

// Create adds objects to the cluster.
func (w *World) Create(objects ...runtime.Object) {
	w.t.Helper()
	for _, object := range objects {
		request, _ := w.request("POST", object)
		if err := request.Body(w.encode(object)).Do(w.t.Context()).Error(); err != nil {
			w.t.Fatalf("%v\n%s", err, w.encode(object))
		}
	}
}

// Delete removes an object, gracefully if it is a pod.
func (w *World) Delete(object runtime.Object) {
	w.t.Helper()
	request, name := w.request("DELETE", object)
	w.must(request.Name(name).Do(w.t.Context()).Error())
}

// Edit reads the live form of an object, changes it and writes it back.
func Edit[T runtime.Object](w *World, object T, change func(T), subresource ...string) {
	w.t.Helper()
	w.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := reflect.New(reflect.TypeOf(object).Elem()).Interface().(T)
		get, name := w.request("GET", object)
		if err := get.Name(name).Do(w.t.Context()).Into(live); err != nil {
			return err
		}
		change(live)
		put, _ := w.request("PUT", object)
		return put.Name(name).SubResource(subresource...).Body(w.encode(live)).Do(w.t.Context()).Error()
	}))
}

// Patch applies a strategic merge patch, as kubectl patch does.
func (w *World) Patch(object runtime.Object, patch string) error {
	request, name := w.request("PATCH", object)
	return request.Name(name).SetHeader("Content-Type", string(types.StrategicMergePatchType)).Body([]byte(patch)).Do(w.t.Context()).Error()
}

// annotate does nothing to an object that has just gone.
func (w *World) annotate(object runtime.Object, key, value string) {
	w.t.Helper()
	if err := w.Patch(object, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value)); !apierrors.IsNotFound(err) {
		w.must(err)
	}
}

// Recover lets a workload's unready pods become ready.
func (w *World) Recover(workload *Workload) {
	for _, pod := range w.Pods(workload) {
		w.annotate(pod, controlplane.Unready, "false")
	}
}

// MakeUnready turns a pod unready, until Recover.
func (w *World) MakeUnready(pod *corev1.Pod) { w.annotate(pod, controlplane.Unready, "true") }
