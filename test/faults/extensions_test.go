package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// testExtensions installs, breaks and removes what is optional, while one exporter runs.
func testExtensions(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "extensions")
	c.Apply(t, customTargetHPA)
	s.serve(c.Kubeconfig)
	targetMissing := []string{"namespace", s.name, "reason", "target_missing"}
	nothingInstalled := []check{
		allUp, s.requested(3), absent("headroom_source_up", "source", "nodepools"), absent("headroom_source_up", "source", "nodemetrics"),
		absent("headroom_node_usage_ratio"), is(1, "headroom_hpa_problem", targetMissing...),
	}
	s.eventually(nothingInstalled...)

	definitions := definition("karpenter.sh", "NodePool", "nodepools", "Cluster") + definition("example.com", "Canary", "canaries", "Namespaced")
	c.Apply(t, definitions)
	c.Kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
	c.Apply(t, customObjects)
	api := c.StartMetricsAPI(t, controlplane.ResourceMetrics)
	api.SetNodes(metrics.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Usage: controlplane.Resources("cpu", "1", "memory", "1Gi")})
	usage := is(0.25, "headroom_node_usage_ratio", "node", s.name, "resource", "cpu")
	s.eventually(allUp, up(1, "nodepools"), is(1, "headroom_pool_state", "pool", "spare"), usage, absent("headroom_hpa_problem", targetMissing...))
	s.wantLogged(0, "level=WARN")

	api.SetFault(controlplane.ResourceMetrics, controlplane.Hang)
	c.Kubectl(t, "delete", "pod", "two", "--namespace", s.name, "--force")
	s.within(15*time.Second, s.requested(1))
	s.within(90*time.Second, up(0, "nodemetrics"), absent("headroom_node_usage_ratio"), up(1, "pods"), s.requested(1))
	api.SetFault(controlplane.ResourceMetrics, nil)
	s.eventually(usage)

	c.Kubectl(t, "delete", "crd", "--all", "--wait=false")
	c.Kubectl(t, "delete", "apiservice", "v1beta1.metrics.k8s.io")
	nothingInstalled[1] = s.requested(1)
	s.eventually(append(nothingInstalled, absent("headroom_pool_state", "pool", "spare"))...)
}

func definition(group, kind, plural, scope string) string {
	return fmt.Sprintf(`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  names: {kind: %[2]s, plural: %[3]s, singular: %[5]s}
  scope: %[4]s
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}}
`, group, kind, plural, scope, strings.ToLower(kind))
}

const customTargetHPA = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: extensions}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: example.com/v1, kind: Canary, name: web}}
`

// The definition above checks nothing, so the second NodePool can be nonsense.
const customObjects = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: spare}
spec: {limits: {cpu: 100}, template: {spec: {requirements: []}}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: nonsense}
spec: {limits: [many], template: 7}
---
apiVersion: example.com/v1
kind: Canary
metadata: {name: web, namespace: extensions}
spec: {replicas: 1}
status: {replicas: 1, selector: app=web}
`
