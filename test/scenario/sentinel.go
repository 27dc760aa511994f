package scenario

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const sentinelName = "sentinel"

// sentinel is a workload of each kind, of the lowest priority, on a node of its own.
type sentinel struct {
	world     *World
	workloads []*Workload
	bell      *corev1.Node
}

var sentinelTaint = corev1.Taint{Key: sentinelName, Effect: corev1.TaintEffectNoSchedule}

func startSentinel(w *World) *sentinel {
	c := New(sentinelName, 0)
	c.Nodes[0].Spec.Taints = []corev1.Taint{sentinelTaint}
	c.Objects = append(c.Objects, &corev1.ResourceQuota{ObjectMeta: c.meta(sentinelName), Spec: corev1.ResourceQuotaSpec{Hard: controlplane.Resources("pods", "100")}})
	w.build(c)
	s := &sentinel{world: w, bell: controlplane.Node("bell", nil, nil)}
	w.Create(s.bell)
	controlplane.Eventually(w.t, s.quotaCounted)
	for i, kind := range []Kind{Deployment, StatefulSet, DaemonSet} {
		workload := c.NewWorkload(fmt.Sprint(sentinelName, i))
		workload.Kind = kind
		workload.Template.Spec.PriorityClassName = sentinelName
		workload.Template.Spec.Tolerations = []corev1.Toleration{{Key: sentinelName, Operator: corev1.TolerationOpExists}}
		s.workloads = append(s.workloads, workload)
		w.Create(workload.Object())
	}
	return s
}

// pass rolls the sentinel's workloads out. That work goes through the same
// watches and queues as the cases', so what was queued before it is done after it.
func (s *sentinel) pass() {
	w := s.world
	for _, workload := range s.workloads {
		w.Restart(workload)
	}
	controlplane.Eventually(w.t, func() error {
		for _, workload := range s.workloads {
			pods := w.Pods(workload)
			if len(pods) != 1 || pods[0].Annotations[restartedAt] != w.begun[workload] || !controlplane.PodReady(pods[0]) || !w.Finished(workload) {
				return fmt.Errorf("the sentinel %s has not rolled out", workload.Kind)
			}
		}
		return nil
	})
}

func (s *sentinel) quotaCounted() error {
	quota, err := s.world.Client.CoreV1().ResourceQuotas(sentinelName).Get(s.world.t.Context(), sentinelName, metav1.GetOptions{})
	if err == nil && len(quota.Status.Used) == 0 {
		err = errors.New("the quota controller has not started")
	}
	return err
}

// wakeScheduler has every unschedulable pod tried again. The scheduler misses
// some events that free a pod, and makes up for them only minutes later. The
// sentinel's taint is among every pod's reasons, so any taint's removal wakes them.
func (s *sentinel) wakeScheduler() {
	w := s.world
	w.must(w.Patch(s.bell, fmt.Sprintf(`{"spec":{"taints":[%s]}}`, w.encode(sentinelTaint))))
	w.must(w.Patch(s.bell, `{"spec":{"taints":null}}`))
}
