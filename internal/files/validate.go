package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// validate refuses what the API server would, where to go on would give an answer about an object that
// cannot exist. A saved object is only checked for being whole.
func validate(object runtime.Object, manifest bool) error {
	template, selector := templateOf(object)
	switch in := object.(type) {
	case *v1.Pod:
		return validatePodSpec("spec", &in.Spec, manifest)
	case *appsv1.ReplicaSet:
		if !manifest {
			return nil
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		return validateHPA(&in.Spec, manifest)
	}
	if template == nil {
		return nil
	}
	if err := validatePodSpec("spec.template.spec", &template.Spec, manifest); err != nil || !manifest {
		return err
	}
	return cmp.Or(validateSelector(selector, template.Labels), validateUpdate(object))
}

func validatePodSpec(path string, spec *v1.PodSpec, manifest bool) error {
	if len(spec.Containers) == 0 {
		return fmt.Errorf("%s.containers is missing or empty; has indentation been lost?", path)
	}
	if !manifest {
		return nil
	}
	seen := map[string]bool{}
	for c := range containersOf(spec) {
		if c.Name == "" || seen[c.Name] {
			return fmt.Errorf("%s: every container needs a name of its own, and %q is not one", path, c.Name)
		}
		seen[c.Name] = true
		if err := validateResources(&c.Resources); err != nil {
			return fmt.Errorf("container %s: %w", c.Name, err)
		}
	}
	if spec.Resources != nil {
		if err := validateResources(spec.Resources); err != nil {
			return fmt.Errorf("%s.resources: %w", path, err)
		}
	}
	return nil
}

func validateResources(r *v1.ResourceRequirements) error {
	for _, list := range []v1.ResourceList{r.Requests, r.Limits} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			q := list[name]
			limit, limited := r.Limits[name]
			standard := name == v1.ResourceCPU || name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage
			switch {
			case !standard && !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix):
				return fmt.Errorf("%q is not a resource that a container can ask for", name)
			case q.Sign() < 0:
				return fmt.Errorf("%s is negative: %s", name, &q)
			case limited && q.Cmp(limit) > 0:
				return fmt.Errorf("the %s request %s is above its limit %s", name, &q, &limit)
			}
		}
	}
	return nil
}

func validateSelector(in *metav1.LabelSelector, templateLabels labels.Set) error {
	if in == nil || len(in.MatchLabels)+len(in.MatchExpressions) == 0 {
		return errors.New("spec.selector is missing or empty")
	}
	selector, err := metav1.LabelSelectorAsSelector(in)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if !selector.Matches(templateLabels) {
		return fmt.Errorf("spec.selector (%s) does not match the template's labels (%s)", selector, templateLabels)
	}
	return nil
}

func validateUpdate(object runtime.Object) error {
	switch in := object.(type) {
	case *appsv1.Deployment:
		strategy, quarter := in.Spec.Strategy, intstr.FromString("25%")
		rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		return cmp.Or(
			validateReplicas(in.Spec.Replicas),
			validateStrategy(string(strategy.Type), "Recreate", strategy.RollingUpdate != nil),
			validateBounds(ptr.Deref(rolling.MaxSurge, quarter), ptr.Deref(rolling.MaxUnavailable, quarter), false))
	case *appsv1.StatefulSet:
		strategy := in.Spec.UpdateStrategy
		return cmp.Or(validateReplicas(in.Spec.Replicas), validateStrategy(string(strategy.Type), "OnDelete", strategy.RollingUpdate != nil))
	case *appsv1.DaemonSet:
		strategy := in.Spec.UpdateStrategy
		if err := validateStrategy(string(strategy.Type), "OnDelete", false); err != nil || strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			return err
		}
		rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		return validateBounds(ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0)), ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)), true)
	}
	return nil
}

func validateReplicas(replicas *int32) error {
	if ptr.Deref(replicas, 0) < 0 {
		return errors.New("spec.replicas is negative")
	}
	return nil
}

func validateStrategy(name, alternative string, hasRollingUpdate bool) error {
	switch {
	case name == "" || name == "RollingUpdate":
		return nil
	case name != alternative:
		return fmt.Errorf("the strategy %q is neither RollingUpdate nor %s", name, alternative)
	case hasRollingUpdate:
		return fmt.Errorf("rollingUpdate cannot be set with the strategy %s", name)
	}
	return nil
}

func validateBounds(maxSurge, maxUnavailable intstr.IntOrString, onlyOne bool) error {
	surge, err := intstr.GetScaledValueFromIntOrPercent(&maxSurge, 100, true)
	if err != nil || surge < 0 {
		return fmt.Errorf("maxSurge %q is neither a count nor a percentage", &maxSurge)
	}
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(&maxUnavailable, 100, true)
	switch {
	case err != nil || unavailable < 0 || (maxUnavailable.Type == intstr.String && unavailable > 100):
		return fmt.Errorf("maxUnavailable %q is neither a count nor a percentage up to 100", &maxUnavailable)
	case surge == 0 && unavailable == 0:
		return errors.New("maxSurge and maxUnavailable cannot both be 0")
	case onlyOne && surge > 0 && unavailable > 0:
		return errors.New("a DaemonSet with maxSurge needs maxUnavailable: 0")
	}
	return nil
}

func validateHPA(spec *autoscalingv2.HorizontalPodAutoscalerSpec, manifest bool) error {
	if spec.ScaleTargetRef.Kind == "" || spec.ScaleTargetRef.Name == "" {
		return errors.New("spec.scaleTargetRef needs a kind and a name")
	}
	if minimum := ptr.Deref(spec.MinReplicas, 1); manifest && spec.MaxReplicas < max(minimum, 1) {
		return fmt.Errorf("spec.maxReplicas is %d, below the minimum of %d", spec.MaxReplicas, max(minimum, 1))
	}
	for i, metric := range spec.Metrics {
		target := targetOf(metric)
		if target == nil {
			return fmt.Errorf("spec.metrics[%d] has the type %q, but no field of that name", i, metric.Type)
		}
		if target.AverageUtilization == nil && target.AverageValue == nil && target.Value == nil {
			return fmt.Errorf("spec.metrics[%d] has no target value", i)
		}
	}
	return nil
}

func targetOf(m autoscalingv2.MetricSpec) *autoscalingv2.MetricTarget {
	switch {
	case m.Type == autoscalingv2.ResourceMetricSourceType && m.Resource != nil:
		return &m.Resource.Target
	case m.Type == autoscalingv2.ContainerResourceMetricSourceType && m.ContainerResource != nil:
		return &m.ContainerResource.Target
	case m.Type == autoscalingv2.PodsMetricSourceType && m.Pods != nil:
		return &m.Pods.Target
	case m.Type == autoscalingv2.ObjectMetricSourceType && m.Object != nil:
		return &m.Object.Target
	case m.Type == autoscalingv2.ExternalMetricSourceType && m.External != nil:
		return &m.External.Target
	}
	return nil
}
