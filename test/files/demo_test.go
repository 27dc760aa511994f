package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// demoObjects reads the demo with kubectl's YAML library, by kind.
func demoObjects(t *testing.T) map[string][]unstructured.Unstructured {
	paths, err := filepath.Glob(filepath.Join(controlplane.Root(t), "internal/files/demo/*.yaml"))
	controlplane.Must(t, err)
	byKind := map[string][]unstructured.Unstructured{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		controlplane.Must(t, err)
		var objects unstructured.UnstructuredList
		controlplane.Must(t, yaml.Unmarshal(text, &objects))
		for _, object := range objects.Items {
			byKind[object.GetKind()] = append(byKind[object.GetKind()], object)
		}
	}
	return byKind
}

// startDemo builds the demo on a real control plane. Its pods are made first, with no owners, and the
// controllers adopt them; every status is then the work of the scheduler or a controller.
func startDemo(t *testing.T) *controlplane.Cluster {
	c := controlplane.Start(t, controlplane.Options{PodAge: time.Hour, ControllerManagerFlags: []string{"--horizontal-pod-autoscaler-sync-period=1s"}})
	objects := demoObjects(t)
	create := func(kinds ...string) {
		all := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
		for _, kind := range kinds {
			for _, object := range objects[kind] {
				object.SetOwnerReferences(nil)
				if kind != "Node" {
					delete(object.Object, "status")
				}
				if object.GetDeletionTimestamp() == nil {
					all.Items = append(all.Items, object)
				}
			}
		}
		text, err := all.MarshalJSON()
		controlplane.Must(t, err)
		c.Apply(t, string(text))
	}
	serveSamples(t, c, objects)
	create("Namespace", "Node", "ConfigMap", "PersistentVolume", "PersistentVolumeClaim")
	// The one that has no node must not find the others' room still free.
	slices.SortStableFunc(objects["Pod"], func(a, b unstructured.Unstructured) int { return len(nodeOf(b)) - len(nodeOf(a)) })
	create("Pod", "LimitRange", "ResourceQuota")
	controlplane.Eventually(t, func() error {
		live := list(t, c)
		if len(live.Quotas[0].Used) == 0 || slices.ContainsFunc(live.Pods, func(p *cluster.Pod) bool { return !p.Ready() && !p.Unschedulable }) {
			return errors.New("the pods or the quota have no status yet")
		}
		return nil
	})
	create("ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job")
	controlplane.Eventually(t, func() error {
		if slices.ContainsFunc(list(t, c).Workloads, func(w *cluster.Workload) bool { return !w.Status.Observed }) {
			return errors.New("a workload has no status yet")
		}
		return nil
	})
	create("HorizontalPodAutoscaler")
	return c
}

func nodeOf(pod unstructured.Unstructured) string {
	node, _, _ := unstructured.NestedString(pod.Object, "spec", "nodeName")
	return node
}

func serveSamples(t *testing.T, c *controlplane.Cluster, objects map[string][]unstructured.Unstructured) {
	api := c.StartMetricsAPI(t, controlplane.ResourceMetrics)
	nodes, pods := make([]metrics.NodeMetrics, len(objects["NodeMetrics"])), map[string][]metrics.PodMetrics{}
	for i, object := range objects["NodeMetrics"] {
		controlplane.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &nodes[i]))
	}
	api.SetNodes(nodes...)
	for _, object := range objects["PodMetrics"] {
		var sample metrics.PodMetrics
		controlplane.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &sample))
		pod := objects["Pod"][slices.IndexFunc(objects["Pod"], func(p unstructured.Unstructured) bool { return p.GetName() == sample.Name })]
		if pod.GetDeletionTimestamp() == nil {
			sample.Labels, sample.Timestamp = pod.GetLabels(), metav1.Now()
			pods[sample.Namespace] = append(pods[sample.Namespace], sample)
			api.SetPods(sample.Namespace, pods[sample.Namespace]...)
		}
	}
}

// statuses words what the controllers and the scheduler say, without what depends on time or chance.
func statuses(s *cluster.Snapshot) []string {
	var lines []string
	for _, h := range s.HPAs {
		line := fmt.Sprint("HPA ", h.Name, " has ", h.Status.CurrentReplicas, " wants ", h.Status.DesiredReplicas)
		for _, condition := range h.Status.Conditions {
			line += fmt.Sprint(" ", condition.Type, "=", condition.Status, "/", condition.Reason)
		}
		for _, metric := range h.Status.CurrentMetrics {
			if metric.Type == autoscalingv2.ResourceMetricSourceType {
				line += fmt.Sprint(" ", metric.Resource.Name, "=", *metric.Resource.Current.AverageUtilization, "%/", metric.Resource.Current.AverageValue.MilliValue())
			}
		}
		lines = append(lines, line)
	}
	for _, w := range s.Workloads {
		lines = append(lines, fmt.Sprint(w.Kind, " ", w.Name, " progressing ", w.Status.Progressing, " refused ", w.Status.CreateFailure != ""))
	}
	for _, r := range s.Revisions {
		if r.IsReplicaSet {
			lines = append(lines, fmt.Sprint("ReplicaSet ", r.Name, " ", r.Replicas))
		}
	}
	for _, p := range s.Pods {
		if p.Owner.GroupKind == cluster.ReplicaSet && p.Active() {
			lines = append(lines, fmt.Sprint("Pod ", p.Name, " on ", p.Node, " unschedulable ", p.Unschedulable))
		}
	}
	for _, q := range s.Quotas {
		lines = append(lines, fmt.Sprint("quota ", q.Name, " ", cluster.ResourcesOf(q.Used.List())))
	}
	return lines
}

func testDemoStatuses(t *testing.T, c *controlplane.Cluster) {
	demo, err := files.Demo()
	controlplane.Must(t, err)
	controlplane.Eventually(t, func() error {
		ours, theirs := sets.New(statuses(demo)...), sets.New(statuses(list(t, c))...)
		if !ours.Equal(theirs) {
			return fmt.Errorf("only in the demo: %q\nonly on the control plane: %q", sets.List(ours.Difference(theirs)), sets.List(theirs.Difference(ours)))
		}
		return nil
	})
}
