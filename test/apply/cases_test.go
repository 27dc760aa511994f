package apply

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// stage is a namespace, and a node of the same name with 4 cpu.
type stage struct {
	*controlplane.Cluster
	t    *testing.T
	name string
}

func TestCases(t *testing.T) {
	c := controlplane.Start(t, controlplane.Options{Controllers: "deployment,replicaset,statefulset,daemonset,resourcequota,horizontalpodautoscaling"})
	for name, play := range map[string]func(stage){
		"minimum":  minimumWithNoRoom,
		"selector": changedSelector,
		"quota": func(s stage) {
			blockingPolicy(s, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {requests.cpu: 2}}}", "exceeded quota")
		},
		"limit-range": func(s stage) {
			blockingPolicy(s, "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, min: {cpu: 2}}]}}", "minimum cpu usage")
		},
		"respelt-deployment":  func(s stage) { respelt(s, "Deployment", "replicasets", false) },
		"respelt-statefulset": func(s stage) { respelt(s, "StatefulSet", "controllerrevisions", true) },
		"respelt-daemonset":   func(s stage) { respelt(s, "DaemonSet", "controllerrevisions", true) },
	} {
		t.Run(name, func(t *testing.T) {
			c.AddNamespace(t, name)
			c.AddNode(t, controlplane.Node(name, nil, controlplane.Resources("cpu", "4", "memory", "64Gi")))
			play(stage{c, t, name})
		})
	}
}

// web is a workload of 2 replicas, or 1 for a DaemonSet, on the stage's node.
func (s stage) web(kind, requests string) string {
	own := map[string]string{"Deployment": "replicas: 2,", "StatefulSet": "replicas: 2, serviceName: web,"}[kind]
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
 spec: {nodeSelector: {kubernetes.io/hostname: %s}, containers: [{name: app, image: app, resources: {requests: {%s}}}]}}}}
`, kind, own, s.name, requests)
}

func (s stage) kubectl(args ...string) string {
	return s.Kubectl(s.t, append(args, "--namespace="+s.name)...)
}

func (s stage) apply(manifests string) { s.Apply(s.t, "---\n"+manifests, "--namespace="+s.name) }

func (s stage) deploy(kind, requests string) {
	s.apply(s.web(kind, requests))
	s.kubectl("rollout", "status", kind+"/web", "--timeout=60s")
}

func (s stage) check(manifests string) controlplane.Result {
	return controlplane.Run(s.t, manifests, controlplane.Product(s.t), "check", "--kubeconfig="+s.Kubeconfig, "-n", s.name, "--apply", "-", "-o", "json")
}

// predict returns the one verdict that the gate gives.
func (s stage) predict(manifests string) verdict {
	s.t.Helper()
	result := s.check(manifests)
	var output struct{ Rollouts []verdict }
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil || len(output.Rollouts) != 1 {
		s.t.Fatalf("want one verdict, got %+v", result)
	}
	return output.Rollouts[0]
}

func (s stage) expectBlocked(manifests string) {
	s.t.Helper()
	if v := s.predict(manifests); v.State != rollout.Blocked {
		s.t.Errorf("predicted %+v", v)
	}
}

// await waits until what kubectl prints has some text.
func (s stage) await(text string, args ...string) {
	s.t.Helper()
	controlplane.Eventually(s.t, func() error {
		if got := s.kubectl(args...); !strings.Contains(got, text) {
			return fmt.Errorf("%v lacks %q: %s", args, text, got)
		}
		return nil
	})
}

func minimumWithNoRoom(s stage) {
	const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
 spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 6, maxReplicas: 6}}`
	s.deploy("Deployment", "cpu: 1")
	s.expectBlocked(hpa)
	s.apply(hpa)
	controlplane.Eventually(s.t, func() error {
		pods, err := s.Client.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		if stuck := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return scenario.Unschedulable(&pod) == "" }); len(stuck) != 2 {
			return fmt.Errorf("%d pods are unschedulable, want 2 of 6", len(stuck))
		}
		return nil
	})
}

func blockingPolicy(s stage, policy, refusal string) {
	s.deploy("Deployment", "cpu: 1")
	s.expectBlocked(policy)
	s.apply(policy)
	if strings.Contains(policy, "ResourceQuota") { // admission ignores one that has no status yet
		s.await("requests.cpu", "get", "resourcequota/a", "-o=jsonpath={.status.used}")
	}
	s.kubectl("rollout", "restart", "deployment/web")
	s.await(refusal, "get", "deployment/web", "-o=jsonpath={.status.conditions}")

	// Now the fault is an old one.
	if result := s.check(policy); result.ExitCode != 0 {
		s.t.Errorf("applying it again: %+v", result)
	}
}

func changedSelector(s stage) {
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		s.apply(s.web(kind, "cpu: 1m"))
		changed := strings.ReplaceAll(s.web(kind, "cpu: 1m"), "{app: web}", "{app: web, tier: front}")
		if result := s.check(changed); result.ExitCode != 2 || !strings.Contains(result.Stderr, "spec.selector is immutable") {
			s.t.Errorf("%s: %+v", kind, result)
		}
		path := filepath.Join(s.t.TempDir(), "changed.yaml")
		controlplane.Must(s.t, os.WriteFile(path, []byte(changed), 0o600))
		if result := s.TryKubectl(s.t, "apply", "--filename="+path, "--namespace="+s.name); !strings.Contains(result.Stderr, "is invalid") {
			s.t.Errorf("%s: really %+v", kind, result)
		}
	}
}

// respelt applies the same requests in a spelling that the API server evens out, and then in one that it keeps.
func respelt(s stage, kind, revisions string, secondRolls bool) {
	s.deploy(kind, "cpu: 500m, memory: 1Gi")
	for i, requests := range []string{"cpu: '0.5', memory: 1024Mi", "cpu: 500m, memory: '1073741824'"} {
		rolls := i == 1 && secondRolls
		if v := s.predict(s.web(kind, requests)); v.Unchanged == rolls {
			s.t.Errorf("with %s: predicted %+v", requests, v)
		}
		s.apply(s.web(kind, requests))
		// A respelling does not raise the generation. Another change does, and so shows when the controller has seen both.
		s.kubectl("patch", kind+"/web", fmt.Sprintf(`--patch={"spec":{"minReadySeconds":%d}}`, 1-i))
		s.kubectl("rollout", "status", kind+"/web", "--timeout=60s")
		if names := strings.Fields(s.kubectl("get", revisions, "-o=name")); (len(names) > 1) != rolls {
			s.t.Errorf("with %s: really the revisions are %v", requests, names)
		}
	}
}
