package scenario

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	// MaxProbes is the most pods that Probe tries for one case.
	MaxProbes  = 30
	probeLabel = "scenario.test/probe"
)

// Fit is how many more pods the cluster really took.
type Fit struct {
	Pods int
	// Refusal is what the API server or the scheduler said to the next one; empty at MaxProbes.
	Refusal string
	// Fixed means that the count cannot depend on which nodes the scheduler picked.
	Fixed bool
}

func isProbe(pod *corev1.Pod) bool { return pod.Labels[probeLabel] != "" }

// Probe creates pods of each case's next revision, one at a time and evicting
// nothing, until one is refused. It removes them again before it returns.
func (w *World) Probe(cases []*Case) map[*Case]Fit {
	fits, before := map[*Case]Fit{}, map[*Case]string{}
	for _, c := range cases {
		before[c] = w.state(c.Name)
	}
	open := slices.Clone(cases)
	for number := 0; number < MaxProbes && len(open) > 0; number++ {
		refusals := map[*Case]string{}
		for _, c := range open {
			_, err := w.Client.CoreV1().Pods(c.Name).Create(w.t.Context(), w.probePod(c, number), metav1.CreateOptions{})
			if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
				refusals[c] = err.Error()
			} else {
				w.must(err)
			}
		}
		open = slices.DeleteFunc(open, func(c *Case) bool {
			fit := Fit{Pods: number, Refusal: refusals[c]}
			if fit.Refusal == "" {
				fit.Refusal = w.awaitScheduler(c.Name, probeName(number))
			}
			if fit.Refusal == "" {
				fit.Pods++
			}
			fits[c] = fit
			return fit.Refusal != ""
		})
	}
	w.removeProbes(cases)
	for _, c := range cases {
		fit := fits[c]
		// Waiting pods of the workload itself may have moved in beside the probes.
		fit.Fixed = w.state(c.Name) == before[c] && !orderMatters(c.Workload)
		fits[c] = fit
	}
	return fits
}

// orderMatters reports whether one pod's place can change how many fit in all:
// the pods follow each other, or keep apart by more than one topology.
func orderMatters(workload *Workload) bool {
	pod, keys := &workload.Template.Spec, sets.New[string]()
	own := func(term corev1.PodAffinityTerm) bool { return term.LabelSelector.MatchLabels["app"] == workload.Name }
	for _, constraint := range pod.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			keys.Insert(path.Base(constraint.TopologyKey))
		}
	}
	if a := pod.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if own(term) {
				keys.Insert(path.Base(term.TopologyKey))
			}
		}
	}
	a := pod.Affinity
	return keys.Len() > 1 || a != nil && a.PodAffinity != nil && slices.ContainsFunc(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, own)
}

func probeName(number int) string { return fmt.Sprint("probe-", number) }

func (w *World) probePod(c *Case, number int) *corev1.Pod {
	template := c.Workload.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: c.meta(probeName(number)), Spec: template.Spec}
	pod.Labels = template.Labels
	pod.Labels[probeLabel], pod.Labels[c.Workload.HashLabel()] = "true", w.nextHash(c)
	pod.Annotations = map[string]string{controlplane.ManualStatus: "true"}
	// An owner keeps the workload's controller from adopting the pod.
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "scenario.test/v1", Kind: "Probe", Name: "probe", UID: "probe", Controller: new(true)}}
	pod.Spec.SchedulerName = controlplane.NonPreemptingScheduler
	return pod
}

// nextHash is the revision of the rollout under way, if it has made a pod yet, or else a new one.
func (w *World) nextHash(c *Case) string {
	if w.Underway(c) {
		for _, pod := range w.Pods(c.Workload) {
			if pod.Annotations[restartedAt] == w.begun[c.Workload] {
				return pod.Labels[c.Workload.HashLabel()]
			}
		}
	}
	return "next"
}

// awaitScheduler returns "" once the pod is bound, or else why it cannot be.
func (w *World) awaitScheduler(namespace, name string) (refusal string) {
	controlplane.Eventually(w.t, func() error {
		if pod, ok := w.pods.get(namespace, name); ok {
			if refusal = Unschedulable(pod); refusal != "" || pod.Spec.NodeName != "" {
				return nil
			}
		}
		return fmt.Errorf("pod %s/%s awaits the scheduler", namespace, name)
	})
	return refusal
}

func (w *World) removeProbes(cases []*Case) {
	for _, c := range cases {
		// The refused probe goes first, or it would take the room that the others free.
		for _, fields := range []string{"spec.nodeName=", ""} {
			w.must(w.Client.CoreV1().Pods(c.Name).DeleteCollection(w.t.Context(),
				metav1.DeleteOptions{GracePeriodSeconds: new(int64)}, metav1.ListOptions{LabelSelector: probeLabel, FieldSelector: fields}))
		}
	}
	w.Settle()
}
