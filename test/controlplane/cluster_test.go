package controlplane

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const web = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: nobody}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
`

// Every other test trusts these behaviours of the harness.
func TestHarness(t *testing.T) {
	c := Start(t, Options{})
	c.AddNode(t, Node("a", nil, Resources("cpu", "1", "memory", "1Gi")))
	c.Apply(t, web)
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	waitReady := func(want bool) {
		t.Helper()
		Eventually(t, func() error {
			pod, err := pods.Get(t.Context(), "web-0", metav1.GetOptions{})
			if err == nil && PodReady(pod) != want {
				err = errors.New(pod.Status.String())
			}
			return err
		})
	}
	waitReady(true)

	c.Kubectl(t, "annotate", "pod/web-0", HoldDeletion+"=true", Unready+"=true")
	waitReady(false)
	Must(t, pods.Delete(t.Context(), "web-0", metav1.DeleteOptions{}))

	c.StopAPIServer()
	if _, err := pods.Get(t.Context(), "web-0", metav1.GetOptions{}); err == nil || apierrors.IsNotFound(err) {
		t.Fatalf("a stopped API server answered: %v", err)
	}
	c.StartAPIServer()
	held, err := pods.Get(t.Context(), "web-0", metav1.GetOptions{})
	Must(t, err)
	if held.DeletionTimestamp == nil {
		t.Fatal("the pod's deletion was not held")
	}
	c.Kubectl(t, "annotate", "pod/web-0", HoldDeletion+"-")
	waitReady(true)

	nobody := c.KubeconfigFor(t, c.Address, c.Token(t, metav1.NamespaceDefault, "nobody"))
	if got := c.TryKubectl(t, "--kubeconfig="+nobody, "get", "pods"); !strings.Contains(got.Stderr, `"system:serviceaccount:default:nobody" cannot list`) {
		t.Errorf("a service account with no role got %+v", got)
	}
}
