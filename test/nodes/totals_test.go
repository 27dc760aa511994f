// Package nodes checks the built program's node figures against the real scheduler, and follows one incident end to end.
package nodes

import (
	"fmt"
	"math"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

const gi = 1 << 30

// An account is a node, the pods on it, and figures that follow from Kubernetes' documented rules.
type account struct {
	node, cpu string
	since     string // the first Kubernetes version with the feature
	pods      []pod
	want      []figure
}

type pod struct {
	count int
	spec  string
	// then, if set, acts on the pod once it exists.
	then func(*testing.T, *controlplane.Cluster, *corev1.Pod)
	meta string
}

type figure struct {
	metric   string
	resource string
	value    float64
}

func app(requests string) string {
	return "containers: [{name: app, image: app, resources: {requests: {" + requests + "}}}]\n"
}

const manual = "annotations: {" + controlplane.ManualStatus + ": 'true'}"

var accounts = []account{
	{node: "init", cpu: "4", pods: []pod{
		{spec: app("cpu: 100m, memory: 2Gi") + "initContainers: [{name: init, image: init, resources: {requests: {cpu: 2500m, memory: 1Gi}}}]"},
	}, want: []figure{{"requested", "cpu", 2.5}, {"request_ratio", "cpu", 0.625}, {"init_only_requested", "cpu", 2.4}, {"requested", "memory", 2 * gi}}},

	{node: "sidecars", cpu: "4", pods: []pod{{spec: app("cpu: 100m, memory: 2Gi") + `initContainers:
- {name: before, image: a, restartPolicy: Always, resources: {requests: {cpu: 200m, memory: 1Gi}}}
- {name: init, image: b, resources: {requests: {cpu: 1, memory: 1Gi}}}
- {name: after, image: c, restartPolicy: Always, resources: {requests: {cpu: 300m, memory: 1Gi}}}`},
	}, want: []figure{{"requested", "cpu", 1.2}, {"requested", "memory", 4 * gi}}},

	{node: "finished", cpu: "2", pods: []pod{
		{spec: app("cpu: 500m")},
		{count: 10, spec: app("cpu: 1"), meta: manual, then: setStatus("phase: Succeeded")},
		{count: 2, spec: app("cpu: 1"), meta: manual, then: setStatus("{phase: Failed, reason: Evicted}")},
	}, want: []figure{{"request_ratio", "cpu", 0.25}, {"requested", "pods", 1}}},

	{node: "pending", cpu: "4", pods: []pod{
		{spec: app("cpu: 1")},
		{spec: app("cpu: 1"), meta: manual},
		{count: 20, spec: app("cpu: 1") + "nodeSelector: {nowhere: x}"},
	}, want: []figure{{"request_ratio", "cpu", 0.5}}},

	{node: "overhead", cpu: "1350m", pods: []pod{{spec: app("cpu: 500m") + "runtimeClassName: sandbox"}},
		want: []figure{{"requested", "cpu", 0.75}}},

	{node: "pod-level", cpu: "4", since: "1.34", pods: []pod{{spec: `resources: {requests: {cpu: 2}}
containers: [{name: a, image: a, resources: {requests: {cpu: 500m, memory: 1Gi}}}, {name: b, image: b}]`},
	}, want: []figure{{"requested", "cpu", 2}, {"requested", "memory", gi}}},

	{node: "static", cpu: "1", pods: []pod{
		{spec: app("cpu: 100m"), meta: "annotations: {kubernetes.io/config.mirror: hash}\n" +
			"ownerReferences: [{apiVersion: v1, kind: Node, name: static, uid: uid, controller: true}]"},
		{spec: app("cpu: 850m")},
	}, want: []figure{{"request_ratio", "cpu", 0.95}, {"requested", "pods", 2}}},

	{node: "limits", cpu: "4", pods: []pod{
		{spec: "containers: [{name: app, image: app}]\ninitContainers: [{name: init, image: init, resources: {limits: {cpu: 300m}}}]"},
	}, want: []figure{{"requested", "cpu", 0.3}, {"unlimited_containers", "cpu", 1}}},

	{node: "terminating", cpu: "3", pods: []pod{
		{spec: app("cpu: 1")},
		{spec: app("cpu: 1") + "terminationGracePeriodSeconds: 600", meta: "annotations: {" + controlplane.HoldDeletion + ": 'true'}", then: deletePod},
	}, want: []figure{{"requested", "cpu", 2}, {"terminating_requested", "cpu", 1}}},

	// The spec has been lowered to 500m, and the kubelet has yet to act.
	{node: "resizing", cpu: "4", since: "1.33", pods: []pod{{spec: app("cpu: 500m"), meta: manual, then: setStatus(`phase: Running
containerStatuses: [{name: app, image: app, state: {running: {}}, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}}]`)},
	}, want: []figure{{"requested", "cpu", 2}}},

	{node: "rounding", cpu: "1", pods: []pod{{count: 3, spec: app("cpu: 0.0101, memory: 1500m")}},
		want: []figure{{"requested", "cpu", 0.033}, {"requested", "memory", 6}}},

	{node: "extended", cpu: "4", pods: []pod{{count: 2, spec: "containers: [{name: app, image: app, resources: " +
		"{limits: {cpu: 1, nvidia.com/gpu: 1, hugepages-2Mi: 256Mi, ephemeral-storage: 10Gi}}}]"},
	}, want: []figure{{"request_ratio", "nvidia.com/gpu", 0.5}, {"request_ratio", "hugepages-2Mi", 0.5}, {"request_ratio", "ephemeral-storage", 0.2}, {"limits", "cpu", 2}}},
}

func TestTotalsMatchTheScheduler(t *testing.T) {
	c := controlplane.Start(t, controlplane.Options{NoControllers: true})
	c.Apply(t, sandbox)
	var supported []account
	for _, a := range accounts {
		if a.since == "" || c.AtLeast(t, a.since) {
			supported = append(supported, a)
			a.create(t, c)
		}
	}
	metrics := c.Serve(t, "--no-collector.hpas").Scrape(t)

	controlplane.Must(t, metrics.Expect(20, "headroom_unscheduled_requested", "resource", "cpu"))
	if nameless := metrics.Select("headroom_node_requested", "node", ""); nameless != nil {
		t.Errorf("series with no node: %v", nameless)
	}
	if verdicts := metrics.Select("headroom_rollout_state"); verdicts != nil {
		t.Errorf("static and bare pods have rollout verdicts: %v", verdicts)
	}
	for _, a := range supported {
		t.Run(a.node, func(t *testing.T) {
			for _, f := range a.want {
				if err := metrics.Expect(f.value, "headroom_node_"+f.metric, "node", a.node, "resource", f.resource); err != nil {
					t.Error(err)
				}
			}
			probeFreeRoom(t, c, metrics, a.node)
		})
	}
}

func (a account) create(t *testing.T, c *controlplane.Cluster) {
	c.AddNode(t, controlplane.Node(a.node, nil, controlplane.Resources(
		"cpu", a.cpu, "memory", "8Gi", "ephemeral-storage", "100Gi", "nvidia.com/gpu", "4", "hugepages-2Mi", "1Gi", "pods", "6")))
	for _, p := range a.pods {
		var object corev1.Pod
		controlplane.Must(t, yaml.UnmarshalStrict([]byte(p.spec), &object.Spec))
		controlplane.Must(t, yaml.UnmarshalStrict([]byte(p.meta), &object.ObjectMeta))
		if object.GenerateName = a.node + "-"; object.Spec.NodeSelector == nil {
			object.Spec.NodeName = a.node
		}
		for range max(1, p.count) {
			created, err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), &object, metav1.CreateOptions{})
			controlplane.Must(t, err)
			if p.then != nil {
				p.then(t, c, created)
			}
		}
	}
}

func setStatus(status string) func(*testing.T, *controlplane.Cluster, *corev1.Pod) {
	return func(t *testing.T, c *controlplane.Cluster, pod *corev1.Pod) {
		controlplane.Must(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
		_, err := c.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		controlplane.Must(t, err)
	}
}

func deletePod(t *testing.T, c *controlplane.Cluster, pod *corev1.Pod) {
	controlplane.Must(t, c.Client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
}

// probeFreeRoom asks the scheduler for one unit more than is reported free of
// each resource, then for exactly all that is free, then for the pod slots left.
func probeFreeRoom(t *testing.T, c *controlplane.Cluster, metrics controlplane.Metrics, node string) {
	free, slots := corev1.ResourceList{}, int64(0)
	for _, series := range metrics.Select("headroom_node_allocatable", "node", node) {
		name := corev1.ResourceName(series.Labels["resource"])
		requested, err := metrics.Value("headroom_node_requested", "node", node, "resource", string(name))
		controlplane.Must(t, err)
		unit, over := 1.0, int64(1)
		switch name {
		case corev1.ResourcePods:
			slots = int64(series.Value - requested)
			continue
		case corev1.ResourceCPU:
			unit = 1000
		case "hugepages-2Mi":
			over = 2 << 20
		}
		amount := int64(math.Round((series.Value - requested) * unit))
		free[name] = scenario.Quantity(name, amount)
		tooMuch := controlplane.Resources("memory", "1") // Huge pages may not be asked for alone.
		tooMuch[name] = scenario.Quantity(name, amount+over)
		if refusal := place(t, c, node, tooMuch); !strings.Contains(refusal, "Insufficient "+string(name)) {
			t.Errorf("a pod asking for more %s than is reported free got %q", name, refusal)
		}
	}
	if len(free) != 5 {
		t.Fatalf("only these resources are reported: %v", free)
	}
	for ; slots > 0; slots-- {
		if refusal := place(t, c, node, free); refusal != "" {
			t.Errorf("a pod asking for the reported free room, %v, got %q", free, refusal)
		}
		free = nil
	}
	if refusal := place(t, c, node, nil); !strings.Contains(refusal, "Too many pods") {
		t.Errorf("a pod beyond the reported free slots got %q", refusal)
	}
}

// place offers the scheduler a pod for one node, and returns its refusal, or "" if it bound the pod.
func place(t *testing.T, c *controlplane.Cluster, node string, requests corev1.ResourceList) (refusal string) {
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	probe, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
		Spec:       corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: node}, Containers: []corev1.Container{scenario.Container("probe", requests)}},
	}, metav1.CreateOptions{})
	controlplane.Must(t, err)
	controlplane.Eventually(t, func() error {
		pod, err := pods.Get(t.Context(), probe.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if refusal = scenario.Unschedulable(pod); refusal == "" && pod.Spec.NodeName == "" {
			return fmt.Errorf("%s awaits the scheduler", pod.Name)
		}
		return nil
	})
	if refusal != "" {
		deletePod(t, c, probe)
	}
	return refusal
}
