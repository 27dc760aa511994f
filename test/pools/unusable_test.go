package pools

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// Two workers are 95% requested beside three empty control-plane nodes, so the cluster as a whole reads 38%.
func overcommitted() *scenario.Case {
	c := scenario.New("workers", 0, 0, 0, 0, 0)
	for i, node := range c.Nodes {
		node.Status.Allocatable = controlplane.Resources("cpu", "4", "memory", "16Gi", "pods", "110")
		if i >= 2 {
			node.Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	c.Fill(scenario.Room{Free: 0.4}, scenario.Room{Free: 0.4})
	return c
}

// The workload fills its Fargate node, as on Fargate every pod does.
func onFargate() *scenario.Case {
	c := scenario.New("fargate", 0)
	taint := corev1.Taint{Key: "eks.amazonaws.com/compute-type", Value: "fargate", Effect: corev1.TaintEffectNoSchedule}
	node := c.Nodes[0]
	node.Labels[taint.Key], node.Spec.Taints = taint.Value, []corev1.Taint{taint}
	node.Status.Allocatable = controlplane.Resources("cpu", "500m", "memory", "1Gi", "pods", "1")
	c.Workload.Template.Spec.Tolerations = []corev1.Toleration{{Key: taint.Key, Value: taint.Value}}
	return c
}

const virtualTaint = "virtual-kubelet.io/provider"

// A full node stands beside a virtual-kubelet node that claims 10,000 CPUs.
func besideVirtualKubelet(name string, tolerates bool) *scenario.Case {
	c := scenario.New(name, 0, 0)
	c.Nodes[0].Labels["agentpool"] = name
	virtual := c.Nodes[1]
	virtual.Labels["type"], virtual.Spec.Taints = "virtual-kubelet", []corev1.Taint{{Key: virtualTaint, Value: "azure", Effect: corev1.TaintEffectNoSchedule}}
	virtual.Status.Allocatable = controlplane.Resources("cpu", "10k", "memory", "4Ti", "pods", "5k")
	if tolerates {
		c.Workload.Template.Spec.Tolerations = []corev1.Toleration{{Key: virtualTaint, Operator: corev1.TolerationOpExists}}
	}
	c.Fill(scenario.Room{})
	return c
}

// TestNodesThatAreNoRoom also shows that with no autoscaler every pool is fixed and nothing is logged about it.
func TestNodesThatAreNoRoom(t *testing.T) {
	t.Parallel()
	workers, fargate := overcommitted(), onFargate()
	ordinary, bursting := besideVirtualKubelet("ordinary", false), besideVirtualKubelet("bursting", true)
	w := scenario.Start(t, []*scenario.Case{workers, fargate, ordinary, bursting})
	w.Kubectl(t, "label", "nodes", "bell", "sentinel-n0", "agentpool=harness") // the World's own
	exporter := w.Serve(t)
	metrics := exporter.Scrape(t)
	for _, err := range []error{
		metrics.Expect(0.95, "headroom_pool_request_ratio", "pool", "(none)", "resource", "cpu"),
		metrics.Expect(0.2, "headroom_pool_largest_pod", "pool", "(none)", "resource", "cpu"),
		metrics.Expect(0, "headroom_node_request_ratio", "node", workers.Nodes[4].Name, "resource", "cpu"),
		metrics.Expect(1, "headroom_rollout_blocking_pool", "namespace", workers.Name, "pool", "(none)"),
		metrics.Expect(1, "headroom_pool_request_ratio", "pool", ordinary.Name, "resource", "cpu"),
		metrics.Expect(0, "headroom_node_schedulable", "node", fargate.Nodes[0].Name),
	} {
		if err != nil {
			t.Error(err)
		}
	}
	if found := metrics.Select("headroom_pool_request_ratio", "pool", "(virtual)"); len(found) > 0 {
		t.Errorf("virtual nodes have a saturation: %v", found)
	}
	if all, fixed := metrics.Select("headroom_pool_state"), metrics.Select("headroom_pool_state", "state", "fixed"); len(all) != 6 || len(fixed) != 6 {
		t.Errorf("want six fixed pools, got %v", all)
	}
	if log := exporter.Output(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "level=WARN") {
		t.Errorf("the log complains:\n%s", log)
	}

	w.Roll()
	// Fargate makes a node for the pod that waits.
	made := fargate.Nodes[0].DeepCopy()
	made.Name, made.Labels[corev1.LabelHostname] = "fargate-made", "fargate-made"
	w.AddNode(t, made)
	w.Settle()
	for c, state := range map[*scenario.Case]string{workers: "blocked", fargate: "ok", ordinary: "blocked", bursting: "ok"} {
		if err := metrics.Expect(1, "headroom_rollout_state", "namespace", c.Name, "state", state); err != nil {
			t.Error(err)
		}
		if outcome := w.Outcome(c); outcome.Finished != (state == "ok") {
			t.Errorf("%s is %s, but it %v", c.Name, state, outcome)
		}
	}
}
