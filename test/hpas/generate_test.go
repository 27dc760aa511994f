package hpas

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

// dice makes the choices of one seeded case.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// scenario is a random target with its pods, their samples and its HPA. No workload controller runs, so
// the pods stay as they are drawn.
type scenario struct {
	dice
	name     string
	kind     string
	workload *appsv1.Deployment // also the pattern for the other kinds
	pods     []*corev1.Pod      // one with a deletion timestamp is to be deleted once it is made
	samples  []metrics.PodMetrics
	custom   map[string][]cp.CustomValue
	external map[string][]resource.Quantity
	hpas     []*autoscalingv2.HorizontalPodAutoscaler
}

func newScenario(seed int, now time.Time) *scenario {
	s := &scenario{dice: newDice(seed), name: fmt.Sprintf("seed-%d", seed), custom: map[string][]cp.CustomValue{}, external: map[string][]resource.Quantity{}}
	s.kind = pick(s.dice, "Deployment", "Deployment", "Deployment", "Deployment", "StatefulSet", "StatefulSet", "ReplicaSet")
	replicas := 1 + s.IntN(8)
	s.workload = deployment(s.name, int32(replicas), s.podSpec())

	count := replicas + pick(s.dice, 0, 0, 0, 0, 1, 2, -1)
	load := pick(s.dice, 0, 10, 30, 45, 50, 55, 70, 90, 150)
	for i := range count {
		s.addPod(i, load, now)
	}

	h := autoscaler(s.name, 1, 1000)
	h.Spec.ScaleTargetRef.Kind, h.Spec.Behavior = s.kind, frozen()
	for i := range pick(s.dice, 1, 1, 2, 2, 3) {
		h.Spec.Metrics = append(h.Spec.Metrics, s.metric(fmt.Sprintf("%s-%d", s.name, i), replicas))
	}
	s.hpas = append(s.hpas, h)
	switch {
	case s.percent(3):
		h.Spec.ScaleTargetRef.Name = "gone"
	case s.percent(3) && count > 0:
		twin := h.DeepCopy()
		twin.Name += "-twin"
		s.hpas = append(s.hpas, twin)
	}
	return s
}

func (s *scenario) container(name string) corev1.Container {
	c := container(name)
	c.Resources.Limits = corev1.ResourceList{}
	for _, choice := range []struct {
		name    corev1.ResourceName
		amounts []string
	}{{"cpu", []string{"7m", "100m", "100m", "250m", "1"}}, {"memory", []string{"64Mi", "100M", "1Gi"}}} {
		amount := resource.MustParse(pick(s.dice, choice.amounts...))
		switch roll := s.IntN(100); {
		case roll < 7:
		case roll < 12:
			c.Resources.Requests[choice.name] = resource.Quantity{}
		case roll < 20:
			c.Resources.Limits[choice.name] = amount
		default:
			c.Resources.Requests[choice.name] = amount
		}
	}
	return c
}

func (s *scenario) podSpec() corev1.PodSpec {
	spec := podSpec(s.container("app"))
	if s.percent(25) {
		spec.InitContainers = append(spec.InitContainers, container("setup", pick(s.dice, nil, []string{"cpu", "1500m"})...))
	}
	if proxy := s.container("proxy"); s.percent(30) {
		spec.Containers = append(spec.Containers, proxy)
	} else if s.percent(30) {
		proxy.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		spec.InitContainers = append(spec.InitContainers, proxy)
	}
	if s.percent(10) {
		spec.Resources = &corev1.ResourceRequirements{Requests: pick(s.dice, cp.Resources("cpu", "3"), cp.Resources("memory", "3Gi"))}
	}
	return spec
}

func (s *scenario) addPod(i, load int, now time.Time) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%d", s.name, i), Labels: appLabel(s.name), OwnerReferences: ownedBy("apps/v1", s.kind, s.name)},
		Spec:       s.workload.Spec.Template.Spec,
	}
	if s.kind == "Deployment" {
		pod.OwnerReferences, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = ownedBy("apps/v1", "ReplicaSet", s.name+"-hash"), "hash"
	}
	if s.percent(4) {
		pod.Spec = s.podSpec() // of an older revision
	} else if s.percent(4) && i > 0 {
		pod.Spec, pod.OwnerReferences = s.podSpec(), ownedBy("batch/v1", "Job", "migrate")
	}
	deleted := s.percent(5)
	pod.Status = s.podStatus(now)
	// A finished pod would be gone at once, and a real metrics API has no sample for a pod that is gone.
	if deleted && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		pod.DeletionTimestamp = &metav1.Time{Time: now}
	}
	s.pods = append(s.pods, pod)

	if pod.Status.Phase == corev1.PodSucceeded || s.percent(10) {
		return
	}
	sample := cp.Sample(pod, nil)
	sample.Timestamp = metav1.NewTime(now)
	for j := range sample.Containers {
		share := load + pick(s.dice, 0, 0, s.IntN(10))
		sample.Containers[j].Usage = cp.Resources("cpu", fmt.Sprintf("%dn", share*pick(s.dice, 1_000_000, 2_512_345)), "memory", fmt.Sprintf("%dKi", share*pick(s.dice, 655, 6000)))
		if s.percent(2) {
			delete(sample.Containers[j].Usage, pick[corev1.ResourceName](s.dice, "cpu", "memory"))
		}
	}
	if s.percent(3) {
		sample.Containers = sample.Containers[1:]
	}
	s.samples = append(s.samples, sample)
}

// podStatus covers each side of the controller's rules on starting pods. A young pod stays young for four minutes.
func (s *scenario) podStatus(now time.Time) corev1.PodStatus {
	status := corev1.PodStatus{Phase: corev1.PodRunning}
	if s.percent(15) {
		status.Phase = pick(s.dice, corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed)
	}
	started, ready := now.Add(-time.Hour), corev1.ConditionTrue
	changed := started.Add(time.Minute)
	if s.percent(3) {
		return status
	}
	if s.percent(12) {
		started = now.Add(-40 * time.Second)
		changed = now.Add(-time.Duration(pick(s.dice, 5, 14, 15, 30)) * time.Second)
		ready = pick(s.dice, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse)
	} else if s.percent(12) {
		changed = started.Add(time.Duration(pick(s.dice, 0, 29, 30, 600)) * time.Second)
		ready = pick(s.dice, corev1.ConditionFalse, corev1.ConditionFalse, corev1.ConditionUnknown)
	}
	status.StartTime = &metav1.Time{Time: started}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(changed)}}
	return status
}

func (s *scenario) metric(name string, replicas int) autoscalingv2.MetricSpec {
	roll := s.IntN(100)
	if roll < 65 {
		resourceName, target := pick[corev1.ResourceName](s.dice, "cpu", "cpu", "memory"), utilization(pick[int32](s.dice, 20, 50, 50, 80, 120))
		if s.percent(25) {
			target = average(map[corev1.ResourceName]string{"cpu": "100m", "memory": "200Mi"}[resourceName])
			target.Type = pick(s.dice, target.Type, target.Type, autoscalingv2.UtilizationMetricType)
		}
		if roll < 45 {
			return resourceMetric(resourceName, target)
		}
		return containerMetric(pick(s.dice, "app", "app", "app", "proxy", "proxy", "setup"), resourceName, target)
	}

	served, level := s.percent(80), pick(s.dice, 0, 3, 7, 9, 10, 11, 12, 25)
	if roll < 77 {
		for _, pod := range s.pods {
			// Which running pods an adapter leaves out shows nowhere, so it leaves out none here.
			if served && pod.Status.Phase != corev1.PodSucceeded {
				value := resource.MustParse(millis(1000*level + pick(s.dice, 0, s.IntN(900))))
				s.custom[name] = append(s.custom[name], cp.CustomValue{Name: pod.Name, Labels: pod.Labels, Value: value})
			}
		}
		return podsMetric(name, average("10"))
	}
	target, value := total("10"), resource.MustParse(strconv.Itoa(level))
	if s.percent(50) {
		target, value = average("10"), resource.MustParse(millis(1000*level*replicas+pick(s.dice, 0, 0, 1000, 250)))
	}
	if roll < 87 {
		if served {
			s.custom[name] = []cp.CustomValue{{Name: describedService, Value: value}}
		}
		return objectMetric(name, target)
	}
	if served {
		s.external[name] = pick(s.dice, []resource.Quantity{value}, []resource.Quantity{value}, []resource.Quantity{value, value}, []resource.Quantity{})
	}
	return externalMetric(name, target)
}

// activeReplicas is what the workload's controller would report as status.replicas.
func (s *scenario) activeReplicas() (n int32) {
	for _, pod := range s.pods {
		if pod.OwnerReferences[0].Kind != "Job" && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			n++
		}
	}
	return n
}
