package hpas

import (
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

// Phrases of a status.
const (
	active   = "ValidMetricFound"
	noSample = `{"type":""}`
)

var (
	app    = container("app", "cpu", "100m", "memory", "100Mi")
	cpu50  = resourceMetric("cpu", utilization(50))
	queue  = externalMetric("queue", average("10"))
	jobRef = ownedBy("batch/v1", "Job", "migrate")
)

func TestSituations(t *testing.T) {
	l := startLab(t, cp.Options{Controllers: workloadControllers + hpaController}, time.Second)
	l.Apply(t, rolloutDefinition)
	l.play(t, map[string]func(*scene){
		"sidecar with no request":        proxyLacksCPU(false),
		"native sidecar with no request": proxyLacksCPU(true),
		"init container and limit":       harmlessGaps,
		"pod level request":              podLevelRequest,
		"finished stranger":              finishedStranger,
		"stranger with requests":         strangerWithRequests,
		"two hpas on a target":           twoHPAsOnATarget,
		"two targets share a pod":        twoTargetsShareAPod,
		"failed metric":                  failedMetric,
		"crashing container":             crashingContainer,
		"wrong container name":           wrongContainerName,
		"silent pods":                    silentPods,
		"held by memory":                 heldByMemory,
		"held by tolerance":              held(10, "45m", nil, active, "healthy 1 held:tolerance"),
		"held by rounding":               held(3, "35m", nil, active, "healthy 1 held:rounding"),
		"at the minimum":                 held(1, "5m", nil, active, "healthy 1"),
		"held by stabilization":          held(4, "5m", &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(3600))}, "ScaleDownStabilized", "healthy 1 held:stabilization"),
		"scale down disabled":            held(4, "5m", frozen().ScaleDown, "ScaleDownLimit", "healthy 1 held:policy"),
		"held by a rate":                 heldByARate,
		"held by a finished pod":         heldByAFinishedPod,
		"held for no visible reason":     heldForNoVisibleReason,
		"scaled to zero":                 scaledToZero,
		"custom target":                  customTarget,
		"deleted target":                 deletedTarget,
		"limit range removed":            limitRangeRemoved,
		"growth bound by cpu":            growth("insufficient_cpu", func(*scene, *corev1.PodSpec) {}),
		"growth bound by anti affinity":  growth("pod_anti_affinity", onePerNode),
		"growth bound by quota":          growth("quota", quotaOfFive),
		"pinned":                         atBound(3, 3, 3, "50m", active, "healthy 1 max:pinned"),
		"content at the maximum":         atBound(1, 4, 4, "50m", active, "healthy 1 max:content"),
		"wants more":                     atBound(1, 4, 4, "112m", "TooManyReplicas", "healthy 1 max:wants_more"),
		"wants less than the minimum":    atBound(2, 4, 2, "20m", "TooFewReplicas", "healthy 1"),
	})
	t.Run("victims", func(t *testing.T) { testVictims(t, l) })
	// An outage is the whole cluster's, so it comes last and alone.
	l.play(t, map[string]func(*scene){"outages": outages})
}

func proxyLacksCPU(native bool) func(*scene) {
	return func(s *scene) {
		spec := podSpec(app, container("proxy", "memory", "100Mi"))
		if native {
			spec.Containers, spec.InitContainers = spec.Containers[:1], []corev1.Container{sidecar("proxy", "memory", "100Mi")}
		}
		s.deploy(2, spec)
		s.use("cpu", "50m", "memory", "50Mi")
		s.autoscale(autoscaler(web, 2, 5, cpu50, resourceMetric("memory", utilization(50))))
		s.verdict(active, noSample).is("broken 01 missing_request:proxy").says("no cpu request on container proxy")
	}
}

func harmlessGaps(s *scene) {
	limited := container("app")
	limited.Resources.Limits = cp.Resources("cpu", "100m")
	spec := podSpec(limited)
	spec.InitContainers = []corev1.Container{container("setup")}
	s.deploy(2, spec)
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.verdict(active).is("healthy 1")
}

func podLevelRequest(s *scene) {
	if s.older {
		s.t.Skip("pod-level resources are on from 1.34")
	}
	spec := podSpec(app, container("b"))
	spec.Resources = &corev1.ResourceRequirements{Requests: cp.Resources("cpu", "2")}
	s.deploy(1, spec)
	s.use("cpu", "500m")
	s.autoscale(autoscaler(web, 1, 5, cpu50, containerMetric("b", "cpu", utilization(50))))
	s.verdict(active, `"averageUtilization":50`, noSample).is("broken 10 missing_request:b")
}

func finishedStranger(s *scene) {
	s.deploy(2, podSpec(app))
	s.addPod("migrate-x", jobRef, corev1.PodSucceeded, container("migration"))
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.verdict("missing request").is("broken 0 missing_request:migration foreign_pods").says("Succeeded pod migrate-x of Job migrate")
}

func strangerWithRequests(s *scene) {
	s.deploy(2, podSpec(app))
	s.addPod("migrate-x", jobRef, corev1.PodRunning, app)
	s.settle(3)
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.verdict(active).is("healthy 1 foreign_pods").says("Job migrate")
}

func (s *scene) expectRivals(other string) {
	s.await(other, "AmbiguousSelector")
	s.await(web, "AmbiguousSelector")
	snapshot := withoutStatus(s.snapshot(s.t))
	s.verdictOn(snapshot, web).says(`"ambiguous_selector"`, "HPA "+other)
	s.verdictOn(snapshot, other).is("broken 0 ambiguous_selector").says("HPA web")
}

func twoHPAsOnATarget(s *scene) {
	s.deploy(2, podSpec(app))
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 2, 5, cpu50))
	keda := autoscaler(web, 2, 5, queue)
	keda.Name = "keda-hpa-web"
	s.autoscale(keda)
	s.expectRivals(keda.Name)
}

func twoTargetsShareAPod(s *scene) {
	s.deploy(1, podSpec(app))
	canary := deployment("canary", 1, podSpec(app))
	canary.Spec.Selector.MatchLabels = map[string]string{"app": web, "track": "canary"}
	canary.Spec.Template.Labels = canary.Spec.Selector.MatchLabels
	s.create(canary)
	s.settle(2)
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.autoscale(autoscaler("canary", 1, 5, cpu50))
	s.expectRivals("canary")
}

func failedMetric(s *scene) {
	s.deploy(6, podSpec(app))
	s.use("cpu", "10m")
	s.autoscale(autoscaler(web, 2, 6, resourceMetric("cpu", utilization(60)), queue))
	s.verdict("FailedGetExternalMetric", `"currentReplicas":6`).is("broken 10 no_samples held:failed_metric max:content")
	s.use("cpu", "60m")
	s.verdict(active, `"averageUtilization":60`).is("broken 10 no_samples max:content").says("will not scale down")
	s.use("cpu", "120m")
	s.verdict(active, `"averageUtilization":120`).is("broken 10 no_samples max:wants_more")
}

// Older controllers fail the metric, and newer ones count the pod as having no sample.
func crashingContainer(s *scene) {
	s.deploy(5, podSpec(app, container("proxy")))
	samples := s.samples("cpu", "50m")
	samples[2].Containers = samples[2].Containers[1:]
	s.metrics.SetPods(s.namespace, samples...)
	s.autoscale(autoscaler(web, 1, 9, containerMetric("app", "cpu", utilization(50))))
	v := s.verdict("ScalingActive").says(samples[2].Name)
	h := succeed(s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Get(s.t.Context(), web, metav1.GetOptions{}))(s.t)
	if condition(&h.Status, autoscalingv2.ScalingActive).Reason == active {
		v.is("healthy 1")
	} else {
		v.is("broken 0 no_samples:app")
	}
}

func wrongContainerName(s *scene) {
	s.deploy(1, podSpec(app))
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, containerMetric("ap", "cpu", average("50m"))))
	s.verdict("FailedGetContainerResourceMetric").is("broken 0 container_not_found:ap").says("one of app")
}

func silentPods(s *scene) {
	s.deploy(10, podSpec(app))
	s.metrics.SetPods(s.namespace, s.samples("cpu", "100m")[:8]...)
	s.autoscale(autoscaler(web, 1, 20, resourceMetric("cpu", utilization(80))))
	s.verdict(active, `"desiredReplicas":10`).is("healthy 1").says(`"proposal":10`, "no sample of cpu for 2 pods")
}

func heldByMemory(s *scene) {
	s.deploy(3, podSpec(app))
	s.use("cpu", "2m", "memory", "60Mi")
	s.autoscale(autoscaler(web, 1, 5, cpu50, resourceMetric("memory", utilization(80))))
	s.verdict(active, `"desiredReplicas":3`).is("healthy 11 held:other_metric").says("memory at 60% against a target of 80% holds 3 replicas", "it shrinks at 53%")

	s.use("cpu", "2m", "memory", "54Mi")
	s.await(web, `"averageUtilization":54`, `"desiredReplicas":3`)
	s.use("cpu", "2m", "memory", "53Mi")
	s.settle(2)
}

func held(replicas int32, use string, rules *autoscalingv2.HPAScalingRules, phrase, want string) func(*scene) {
	return func(s *scene) {
		s.deploy(replicas, podSpec(app))
		s.use("cpu", use)
		h := autoscaler(web, 1, 20, cpu50)
		if rules != nil {
			h.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: rules}
		}
		s.autoscale(h)
		s.verdict(phrase).is(want)
		s.settle(int(replicas))
	}
}

func heldByARate(s *scene) {
	s.deploy(4, podSpec(app))
	s.use("cpu", "5m")
	h := autoscaler(web, 1, 9, cpu50)
	h.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: &autoscalingv2.HPAScalingRules{
		Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 1, PeriodSeconds: 1800}},
	}}
	s.autoscale(h)
	s.verdict("ScaleDownLimit", `"currentReplicas":3`).is("healthy 1 held:policy")
}

func heldByAFinishedPod(s *scene) {
	s.deploy(4, podSpec(app))
	s.addPod("migrate-x", jobRef, corev1.PodSucceeded, app)
	s.use("cpu", "35m")
	s.autoscale(autoscaler(web, 1, 9, cpu50))
	s.verdict(active, `"desiredReplicas":4`).is("healthy 1 foreign_pods held:missing_samples")
	cp.Must(s.t, s.Client.CoreV1().Pods(s.namespace).Delete(s.t.Context(), "migrate-x", metav1.DeleteOptions{}))
	s.settle(3)
}

// The adapter leaves out two of three pods, which shows nowhere but in its own answer.
func heldForNoVisibleReason(s *scene) {
	s.deploy(3, podSpec(app))
	pod := s.pods()[0]
	s.metrics.SetCustom(s.namespace, "rate", cp.CustomValue{Name: pod.Name, Labels: pod.Labels, Value: resource.MustParse("1")})
	s.autoscale(autoscaler(web, 1, 9, podsMetric("rate", average("10"))))
	s.verdict(active, `"desiredReplicas":3`).is("healthy 1 held:unexplained")
}

func scaledToZero(s *scene) {
	s.deploy(0, podSpec(container("app")))
	s.autoscale(autoscaler(web, 1, 5, cpu50, queue))
	s.verdict("ScalingDisabled").is("idle ??").says("will not scale it up")

	s.create(deployment("worker", 0, podSpec(app)))
	keda := autoscaler("worker", 1, 5, queue)
	keda.OwnerReferences = ownedBy("keda.sh/v1alpha1", "ScaledObject", "worker")
	s.autoscale(keda)
	s.await("worker", "ScalingDisabled")
	if v := s.verdictOn(s.snapshot(s.t), "worker").is("idle ?"); len(v.Notes) > 0 {
		s.t.Errorf("KEDA wakes it, yet the notes are %q", v.Notes)
	}
}

const rolloutDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources:
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
`

func customTarget(s *scene) {
	s.deploy(0, podSpec(app))
	s.Kubectl(s.t, "wait", "--for=condition=Established", "customresourcedefinition/rollouts.argoproj.io")
	s.Apply(s.t, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"name": "web"}, "spec": {"replicas": 4}, "status": {"replicas": 4, "selector": "app=web"}}`, "-n", s.namespace)
	for _, name := range []string{"a", "b", "c", "d"} {
		s.addPod(name, ownedBy("argoproj.io/v1alpha1", "Rollout", web), corev1.PodRunning, app)
	}
	s.settle(4)
	s.use("cpu", "50m")
	h := autoscaler(web, 1, 9, cpu50)
	h.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout", Name: web}
	s.autoscale(h)
	withoutScales := func() *cluster.Snapshot {
		snapshot := s.snapshot(s.t)
		snapshot.Scales = nil
		return snapshot
	}
	s.verdict(active).is("healthy 1").says(`"replicas":4`, `"basis":"samples"`)
	s.verdictOn(withoutScales(), web).is("healthy 1").says(`"replicas":4`, `"basis":"status"`)

	s.Kubectl(s.t, "delete", "rollout/web", "-n", s.namespace)
	s.verdict("FailedGetScale", active).is("broken 0 target_missing")
	s.verdictOn(withoutScales(), web).is("broken 0 target_missing")
}

func deletedTarget(s *scene) {
	s.deploy(2, podSpec(app))
	s.use("cpu", "50m")
	s.autoscale(autoscaler(web, 1, 5, cpu50))
	s.await(web, active)
	cp.Must(s.t, s.Client.AppsV1().Deployments(s.namespace).Delete(s.t.Context(), web, metav1.DeleteOptions{}))
	s.verdict("FailedGetScale", active).is("broken 0 target_missing")
}

func atBound(minimum, maximum, replicas int32, use, phrase, want string) func(*scene) {
	return func(s *scene) {
		s.deploy(replicas, podSpec(app))
		s.use("cpu", use)
		s.autoscale(autoscaler(web, minimum, maximum, cpu50))
		s.verdict(phrase).is(want)
	}
}

func outages(s *scene) {
	s.create(deployment("blind", 1, podSpec(container("app"))))
	s.create(deployment(web, 1, podSpec(container("app"))))
	pod := s.settle(2)[1]
	s.use("cpu", "300m")
	s.metrics.SetExternal(s.namespace, "queue", resource.MustParse("10"))
	s.metrics.SetCustom(s.namespace, "rate", cp.CustomValue{Name: pod.Name, Labels: pod.Labels, Value: resource.MustParse("10")})
	s.autoscale(autoscaler("blind", 1, 5, cpu50))
	s.autoscale(autoscaler(web, 1, 5, resourceMetric("cpu", average("300m")), podsMetric("rate", average("10")), queue))
	s.verdict(`"resource":`, `"pods":`, `"external":`).is("healthy 111")

	// While one metric works the status gives no cause for the others.
	s.metrics.SetFault(cp.ExternalMetrics, cp.Unavailable)
	s.verdict(active, noSample+"]").is("broken 110 metrics_api_unavailable").says("from external.metrics.k8s.io")
	s.metrics.SetFault(cp.CustomMetrics, cp.Unavailable)
	s.verdict(active, noSample+","+noSample).is("broken 100 metrics_api_unavailable").says("from custom.metrics.k8s.io and external")
	s.metrics.SetFault(cp.ResourceMetrics, cp.Unavailable)
	s.verdict("FailedGetResourceMetric").is("broken 000 metrics_api_unavailable")

	s.await("blind", "unable to fetch metrics")
	s.verdictOn(s.snapshot(s.t), "blind").is("broken 0 missing_request:app metrics_api_unavailable")
}
