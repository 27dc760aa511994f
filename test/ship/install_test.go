package ship

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, users: ["system:serviceaccount:monitoring:kube-headroom"]}]
`

const everyOption = `
replicas: 2
commonLabels: {release: stack}
serviceMonitor: {enabled: true, additionalLabels: {release: stack}}
prometheusRule: {enabled: true}
dashboards: {enabled: true}
networkPolicy: {enabled: true, egress: [{ports: [{port: 443}]}]}
podDisruptionBudget: {enabled: true}
`

// The optional sources, and an HPA whose target is known only through its scale.
const optionalSources = `
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-status, namespace: kube-system}
data: {status: "autoscalerStatus: Running"}
---
apiVersion: tests.localhost/v1
kind: Canary
metadata: {name: web, namespace: default}
spec: {replicas: 3}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: default}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: tests.localhost/v1, kind: Canary, name: web}}
`

// definition is a custom resource that takes any fields.
func definition(group, kind, plural, scope string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  names: {kind: %[2]s, plural: %[3]s}
  scope: %[4]s
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
---`, group, kind, plural, scope)
}

func TestInstall(t *testing.T) {
	t.Parallel()
	auditLog := cp.WriteFile(t, "audit.log", "")
	c := cp.Start(t, cp.Options{APIServerFlags: []string{
		"--audit-policy-file=" + cp.WriteFile(t, "policy.yaml", auditPolicy), "--audit-log-path=" + auditLog,
		"--feature-gates=WatchList=false", // so that the exporter needs "list" as well as "watch"
	}})
	c.Apply(t, definition("monitoring.coreos.com", "ServiceMonitor", "servicemonitors", "Namespaced")+
		definition("monitoring.coreos.com", "PrometheusRule", "prometheusrules", "Namespaced")+
		definition("karpenter.sh", "NodePool", "nodepools", "Cluster")+
		definition("tests.localhost", "Canary", "canaries", "Namespaced"))
	c.Kubectl(t, "wait", "--for=condition=Established", "customresourcedefinitions", "--all")
	c.StartMetricsAPI(t, cp.ResourceMetrics)
	c.Apply(t, optionalSources)
	c.AddNamespace(t, "monitoring")
	c.Kubectl(t, "label", "namespace", "monitoring", "pod-security.kubernetes.io/enforce=restricted")

	// Each node has exactly the room for one exporter.
	for _, name := range []string{"a", "b"} {
		c.AddNode(t, cp.Node(name, nil, render(t, "").container(t).Resources.Requests))
	}
	deploy := func(t *testing.T, args ...string) {
		t.Helper()
		cp.MustRun(t, everyOption, cp.Program(t, "helm"), append([]string{
			"upgrade", "--install", "kube-headroom", chart, "--namespace=monitoring", "--values=-", "--kubeconfig=" + c.Kubeconfig,
		}, args...)...)
		c.Kubectl(t, "rollout", "status", "deployment/kube-headroom", "--namespace=monitoring", "--timeout=2m")
	}
	deploy(t)

	deployment := decode[appsv1.Deployment](t, c.Kubectl(t, "get", "deployment/kube-headroom", "--namespace=monitoring", "--output=json"))
	pod := deployment.Spec.Template.Spec
	kubeconfig := c.KubeconfigFor(t, c.Address, c.Token(t, "monitoring", pod.ServiceAccountName))
	process, address := spawnContainer(t, pod.Containers[0], "--kubeconfig="+kubeconfig)
	process.WaitUntil(t, func() error { return probe(t, pod.Containers[0].ReadinessProbe, address) })
	exporter := &cp.Exporter{Process: process, URL: "http://" + address}

	t.Run("the ServiceAccount reads every source", func(t *testing.T) {
		for _, kind := range cluster.Kinds {
			exporter.WaitFor(t, 1, "headroom_source_up", "source", string(kind.Source))
		}
		exporter.WaitFor(t, 3, "headroom_hpa_replicas", "horizontalpodautoscaler", "web")
	})

	t.Run("it is granted exactly what it asks for", func(t *testing.T) {
		granted := grants(t, c)
		cp.Eventually(t, func() error {
			if used := requests(t, auditLog); !used.Equal(granted) {
				return fmt.Errorf("granted but unused: %q; used but not granted: %q", sets.List(granted.Difference(used)), sets.List(used.Difference(granted)))
			}
			return nil
		})
		for _, request := range []string{"list secrets", "list configmaps", "get configmaps/kube-root-ca.crt", "update deployments --subresource=scale"} {
			args := slices.Concat([]string{"--kubeconfig=" + kubeconfig, "--cache-dir=" + t.TempDir(), "--namespace=kube-system", "auth", "can-i"}, strings.Fields(request))
			if result := cp.Run(t, "", cp.Program(t, "kubectl"), args...); !strings.HasPrefix(result.Stdout, "no") {
				t.Errorf("can it %s? %s%s", request, result.Stdout, result.Stderr)
			}
		}
	})

	t.Run("the Service finds both pods", func(t *testing.T) {
		cp.Eventually(t, func() error {
			// The stand-in kubelet gives pods no address, so there are no endpoints to count.
			service, err := c.Client.CoreV1().Services("monitoring").Get(t.Context(), "kube-headroom", metav1.GetOptions{})
			cp.Must(t, err)
			selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
			pods, err := c.Client.CoreV1().Pods("monitoring").List(t.Context(), metav1.ListOptions{LabelSelector: selector})
			cp.Must(t, err)
			if len(pods.Items) != 2 {
				return fmt.Errorf("it selects %d pods", len(pods.Items))
			}
			return nil
		})
	})

	t.Run("an upgrade ends on a full cluster", func(t *testing.T) {
		exporter.WaitFor(t, 0, "headroom_rollout_fit_pods", "workload", "kube-headroom")
		deploy(t, "--set=image.tag=next", "--set=webConfig.existingSecret=web")
	})
}

func permission(verb, group, resource, namespace, name string) string {
	return verb + " " + path.Join(group, resource, namespace, name)
}

// grants lists what the release's roles allow.
func grants(t *testing.T, c *cp.Cluster) sets.Set[string] {
	t.Helper()
	roles := decode[rbacv1.RoleList](t, c.Kubectl(t, "get", "clusterroles,roles", "--all-namespaces", "--selector=app.kubernetes.io/instance=kube-headroom", "--output=json"))
	granted := sets.New[string]()
	for _, role := range roles.Items {
		for _, r := range role.Rules {
			granted.Insert(r.NonResourceURLs...)
			for _, verb := range r.Verbs {
				for _, group := range r.APIGroups {
					for _, resource := range r.Resources {
						granted.Insert(permission(verb, group, resource, role.Namespace, strings.Join(r.ResourceNames, ",")))
					}
				}
			}
		}
	}
	return granted
}

// requests lists the permissions that the API server's audit log shows the exporter to have needed.
func requests(t *testing.T, auditLog string) sets.Set[string] {
	t.Helper()
	used := sets.New[string]()
	for line := range strings.Lines(read(t, auditLog)) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		event := decode[struct {
			Verb      string
			ObjectRef *struct{ APIGroup, Resource, Subresource, Namespace, Name string }
		}](t, line)
		switch object := event.ObjectRef; {
		case object == nil: // discovery, which is open to everyone
		case object.Subresource != "": // an HPA may target any kind
			used.Insert(permission(event.Verb, "*", "*/"+object.Subresource, "", ""))
		case object.Name != "":
			used.Insert(permission(event.Verb, object.APIGroup, object.Resource, object.Namespace, object.Name))
		default:
			used.Insert(permission(event.Verb, object.APIGroup, object.Resource, "", ""))
		}
	}
	return used
}
