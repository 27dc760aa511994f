package rollout_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

func nextCPU(v *Verdict) int64 { return v.Explain().NextPod.Get(v1.ResourceCPU) }

func limitRange(w *World, item v1.LimitRangeItem) {
	if item.Type == "" {
		item.Type = v1.LimitTypeContainer
	}
	Add(w, &v1.LimitRange{ObjectMeta: w.Meta("bounds"), Spec: v1.LimitRangeSpec{Limits: []v1.LimitRangeItem{item}}})
}

func TestOverheadIsAbsentFromTheTemplate(t *testing.T) {
	w := &World{}
	w.Node("a", "1350m")
	Add(w, &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "sandbox"}, Overhead: &nodev1.Overhead{PodFixed: Resources("cpu", "250m")}})
	d := w.Deployment("web", 1, "500m")
	d.Spec.Template.Spec.RuntimeClassName = new("sandbox")
	w.Run(d, "a")[0].Spec.Overhead = Resources("cpu", "250m")
	short := expect(t, w, Blocked, fit.InsufficientCPU).Explain().Shortfall
	equal(t, "millicores short", short.Need-short.Free, 150)
}

func TestALimitBeatsTheDefaultRequest(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	limitRange(w, v1.LimitRangeItem{DefaultRequest: Resources("cpu", "100m")})
	w.Deployment("web", 1, "0").Spec.Template.Spec.Containers = []v1.Container{
		{Name: "limited", Resources: v1.ResourceRequirements{Limits: Resources("cpu", "700m")}}, {Name: "bare"},
	}
	v := expect(t, w, OK, "")
	equal(t, "next pod", nextCPU(v), 800)
	equal(t, "first origin", v.Explain().Parts[0].Origin, fit.FromLimit)
	equal(t, "second origin", v.Explain().Parts[1].Origin, fit.FromLimitRange)
	equal(t, "template only", v.Explain().TemplateOnly, true)
}

func TestLimitRangeRefusals(t *testing.T) {
	for words, item := range map[string]v1.LimitRangeItem{
		"above the limit of 500m":   {Default: Resources("cpu", "500m")},
		"below the minimum 2":       {Min: Resources("cpu", "2")},
		"has no cpu limit":          {Type: v1.LimitTypePod, Max: Resources("cpu", "4")},
		"above the maximum 2":       {Type: v1.LimitTypeContainer, Default: Resources("cpu", "3"), Max: Resources("cpu", "2")},
		"above the largest ratio 2": {Default: Resources("cpu", "3"), MaxLimitRequestRatio: Resources("cpu", "2")},
	} {
		t.Run(words, func(t *testing.T) {
			w := &World{}
			w.Node("a", "8")
			w.Run(w.Deployment("web", 1, "1"), "a")
			limitRange(w, item)
			if cause := expect(t, w, Blocked, fit.LimitRange).Explain().Cause; !strings.Contains(cause, words) {
				t.Errorf("cause %q does not say %q", cause, words)
			}
		})
	}
}

func TestMissingClassesRefuseThePod(t *testing.T) {
	for reason, edit := range map[fit.Reason]func(*v1.PodSpec){
		fit.PriorityClass: func(s *v1.PodSpec) { s.PriorityClassName = "gone" },
		fit.RuntimeClass:  func(s *v1.PodSpec) { s.RuntimeClassName = new("gone") },
		fit.Volume:        func(s *v1.PodSpec) { mount(s, "gone") },
	} {
		w := &World{}
		w.Node("a", "8")
		edit(&w.Deployment("web", 1, "1").Spec.Template.Spec)
		expect(t, w, Blocked, reason)
	}
}

func TestQuotaUsedUpByAnInjectedSidecar(t *testing.T) {
	w := &World{}
	w.Node("a", "64", "pool", "elastic")
	quota(w, "limits.cpu", "8", "6")
	d := w.Deployment("web", 2, "100m")
	d.Spec.Template.Spec.Containers[0].Resources.Limits = Resources("cpu", "1")
	for _, pod := range w.Run(d, "a", "a") {
		proxy := Container("proxy", "cpu", "100m")
		proxy.Resources.Limits = Resources("cpu", "2")
		pod.Spec.Containers = append(pod.Spec.Containers, proxy)
	}
	v := expect(t, w, Blocked, fit.Quota)
	equal(t, "cause", v.Explain().Cause, "the next pod needs 3 of limits.cpu, and ResourceQuota budget has 2 of 8 left")
	equal(t, "fix", fixOf(v, RaiseQuota), "Raise limits.cpu in ResourceQuota budget to 9")
	equal(t, "node fix", fixOf(v, AddNodes), "")
}

func TestARemovedContainerIsNotTakenForAnInjectedOne(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	d := w.Deployment("web", 1, "100m")
	spec := &d.Spec.Template.Spec
	spec.Containers = append(spec.Containers, Container("logger", "cpu", "1"))
	pod := w.Run(d, "a")[0]
	pod.Spec.Containers = append(pod.Spec.Containers, Container("proxy", "cpu", "20m"))
	spec.Containers = spec.Containers[:1]
	equal(t, "next pod", nextCPU(expect(t, w, OK, "")), 120)
}

func TestAnInjectedSidecarGetsTodaysDefaults(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	pod := w.Run(w.Deployment("web", 1, "100m"), "a")[0]
	pod.Spec.Containers = append(pod.Spec.Containers, Container("proxy", "cpu", "20m"))
	pod.Annotations = map[string]string{"kubernetes.io/limit-ranger": "LimitRanger plugin set: cpu request for container proxy"}
	limitRange(w, v1.LimitRangeItem{DefaultRequest: Resources("cpu", "300m")})
	equal(t, "next pod", nextCPU(expect(t, w, OK, "")), 400)
}

func TestQuotas(t *testing.T) {
	class := func(operator v1.ScopeSelectorOperator) *v1.ScopeSelector {
		return &v1.ScopeSelector{MatchExpressions: []v1.ScopedResourceSelectorRequirement{{ScopeName: v1.ResourceQuotaScopePriorityClass, Operator: operator, Values: []string{"high"}}}}
	}
	for name, c := range map[string]struct {
		replicas        int32
		key, hard, used string
		edit            func(*v1.ResourceQuotaSpec)
		state           State
	}{
		"exactly full":              {3, "pods", "3", "3", nil, Blocked},
		"exactly full, one may go":  {4, "count/pods", "4", "4", nil, Degraded},
		"below what is running":     {4, "pods", "3", "4", nil, Blocked},
		"a limit that is not set":   {1, "limits.memory", "1Ti", "0", nil, Blocked},
		"a resource it has none of": {1, "requests.nvidia.com/gpu", "0", "0", nil, OK},
		"no more ReplicaSets":       {1, "count/replicasets.apps", "1", "1", nil, Blocked},
		"another scope":             {1, "pods", "0", "0", func(s *v1.ResourceQuotaSpec) { s.Scopes = []v1.ResourceQuotaScope{v1.ResourceQuotaScopeBestEffort} }, OK},
		"its scope":                 {1, "pods", "1", "1", func(s *v1.ResourceQuotaSpec) { s.Scopes = []v1.ResourceQuotaScope{v1.ResourceQuotaScopeNotTerminating} }, Blocked},
		"another class":             {1, "pods", "0", "0", func(s *v1.ResourceQuotaSpec) { s.ScopeSelector = class(v1.ScopeSelectorOpIn) }, OK},
		"not in a class":            {1, "pods", "1", "1", func(s *v1.ResourceQuotaSpec) { s.ScopeSelector = class(v1.ScopeSelectorOpNotIn) }, Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "8")
			if q := quota(w, c.key, c.hard, c.used); c.edit != nil {
				c.edit(&q.Spec)
			}
			w.Run(w.Deployment("web", c.replicas, "100m"), times("a", c.replicas)...)
			reason := fit.Quota
			if c.state == OK {
				reason = ""
			}
			expect(t, w, c.state, reason)
		})
	}
}

func TestARefusalThatIsNotReplayed(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	d := w.Deployment("web", 2, "100m")
	d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: v1.ConditionTrue, Reason: "FailedCreate", Message: "violates PodSecurity"}}
	equal(t, "present", expect(t, w, Blocked, fit.Admission).Now, Present{Desired: 2, Refused: 2, BelowMinimum: true})
}

func TestPriorityAndPlaceholders(t *testing.T) {
	for name, c := range map[string]struct {
		own, other int32
		policy     v1.PreemptionPolicy
		state      State
		note       string
	}{
		"a placeholder":   {0, -10, v1.PreemptLowerPriority, Preempts, "placeholders"},
		"a real workload": {100, 0, v1.PreemptLowerPriority, Preempts, "shop/other"},
		"never preempts":  {0, -10, v1.PreemptNever, Blocked, ""},
		"equal priority":  {0, 0, v1.PreemptLowerPriority, Blocked, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "2")
			Add(w, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "usual"}, Value: c.own, GlobalDefault: true, PreemptionPolicy: &c.policy})
			w.Pod("other", "a", Container("app", "cpu", "1500m")).Spec.Priority = &c.other
			w.Run(w.Deployment("web", 1, "500m"), "a")[0].Spec.Priority = &c.own
			v := expect(t, w, c.state, fit.InsufficientCPU)
			equal(t, "fit with nothing evicted", v.Fit, 0)
			equal(t, "names the victims", strings.Contains(strings.Join(v.Explain().Notes, " "), c.note), true)
		})
	}
}

func TestValuesThatAWebhookSets(t *testing.T) {
	for name, c := range map[string]struct {
		template    v1.Container
		annotations map[string]string
		want        int64
	}{
		"filled in":                {Container("app"), nil, 700},
		"by a LimitRange now gone": {Container("app"), map[string]string{"kubernetes.io/limit-ranger": "LimitRanger plugin set: cpu request for container app"}, 0},
		"resized by hand":          {Container("app", "cpu", "100m"), nil, 100},
		"overridden by the VPA":    {Container("app", "cpu", "100m"), map[string]string{"vpaUpdates": "Pod resources updated by web: container 0: cpu request"}, 700},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "8")
			d := w.Deployment("web", 1, "0")
			d.Spec.Template.Spec.Containers[0] = c.template
			pod := w.Run(d, "a")[0]
			pod.Spec.Containers[0], pod.Annotations = Container("app", "cpu", "700m"), c.annotations
			equal(t, "next pod", nextCPU(expect(t, w, OK, "")), c.want)
		})
	}
}

func TestAPodLevelRequestIsNeverLoweredBelowItsContainers(t *testing.T) {
	for cpu, fix := range map[string]string{"1600m": "Lower the cpu request of the pod from 1 to 600m", "1400m": ""} {
		w := &World{}
		w.Node("a", cpu)
		d := w.Deployment("web", 1, "500m")
		d.Spec.Template.Spec.Resources = &v1.ResourceRequirements{Requests: Resources("cpu", "1")}
		w.Run(d, "a")
		equal(t, "fix", fixOf(expect(t, w, Blocked, fit.InsufficientCPU), LowerRequest), fix)
	}
}

func TestAQuotaRefusalThatTheTemplateDoesNotExplainIsNotOK(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	quota(w, "cpu", "1", "0")
	w.Deployment("web", 1, "1").Status.Conditions = []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: v1.ConditionTrue, Reason: "FailedCreate", Message: "exceeded quota: budget, requested: cpu=1100m"},
	}
	expect(t, w, Unknown, fit.Quota)
}
