package fit

import (
	"math"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	podCountKey        v1.ResourceName = "count/pods"
	replicaSetCountKey v1.ResourceName = "count/replicasets.apps"
)

// quotaKey is what one entry of a quota measures of a pod.
type quotaKey struct {
	resource v1.ResourceName
	limit    bool
}

// parseQuotaKey returns false for the entries that pods do not use.
func parseQuotaKey(key v1.ResourceName) (quotaKey, bool) {
	if key == podCountKey || key == v1.ResourcePods {
		return quotaKey{resource: v1.ResourcePods}, true
	}
	name, limit := strings.CutPrefix(string(key), "limits.")
	name, request := strings.CutPrefix(name, v1.DefaultResourceRequestsPrefix)
	k := quotaKey{v1.ResourceName(name), limit}
	standard := k.resource == v1.ResourceCPU || k.resource == v1.ResourceMemory || k.resource == v1.ResourceEphemeralStorage
	return k, standard || !limit && strings.HasPrefix(name, v1.ResourceHugePagesPrefix) || request && strings.Contains(name, "/")
}

// useOf is what a pod is charged under this key, if the quota's scopes cover it.
func (k quotaKey) useOf(spec *cluster.Spec, quota *cluster.Quota) int64 {
	switch {
	case !inScope(spec, quota):
		return 0
	case k.limit:
		return spec.Limits.Get(k.resource)
	}
	return spec.Requests.Get(k.resource)
}

func inScope(spec *cluster.Spec, quota *cluster.Quota) bool {
	for _, scope := range quota.Scopes {
		var matches bool
		switch scope.ScopeName {
		case v1.ResourceQuotaScopeTerminating, v1.ResourceQuotaScopeNotTerminating:
			matches = spec.HasDeadline == (scope.ScopeName == v1.ResourceQuotaScopeTerminating)
		case v1.ResourceQuotaScopeBestEffort, v1.ResourceQuotaScopeNotBestEffort:
			matches = isBestEffort(spec) == (scope.ScopeName == v1.ResourceQuotaScopeBestEffort)
		case v1.ResourceQuotaScopeCrossNamespacePodAffinity:
			matches = spec.CrossNamespaceAffinity
		case v1.ResourceQuotaScopePriorityClass:
			has := spec.PriorityClass != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, spec.PriorityClass))
			matches = has == (scope.Operator == v1.ScopeSelectorOpIn || scope.Operator == v1.ScopeSelectorOpExists)
		}
		if !matches {
			return false
		}
	}
	return true
}

func isBestEffort(spec *cluster.Spec) bool {
	sized := func(lists ...cluster.Quantities) bool {
		return slices.ContainsFunc(slices.Concat(lists...), func(q cluster.Quantity) bool {
			return (q.Name == v1.ResourceCPU || q.Name == v1.ResourceMemory) && !q.Value.IsZero()
		})
	}
	return !sized(spec.PodRequests, spec.PodLimits) &&
		!slices.ContainsFunc(spec.Containers, func(c cluster.Container) bool { return sized(c.Requests, c.Limits) })
}

// undeclaredForQuota applies the rule that every container must set the cpu and memory values that a quota tracks.
func (c *Cluster) undeclaredForQuota(pod *Pod) *Cause {
	spec := pod.Spec
	if len(spec.PodRequests)+len(spec.PodLimits) > 0 {
		return nil
	}
	for _, quota := range c.quotas[pod.Namespace] {
		for _, hard := range quota.Hard {
			key, ok := parseQuotaKey(hard.Name)
			if !ok || key.resource != v1.ResourceCPU && key.resource != v1.ResourceMemory || !inScope(spec, quota) {
				continue
			}
			for i := range spec.Containers {
				container := &spec.Containers[i]
				if key.limit && !container.Limits.Has(key.resource) || !key.limit && !container.Requests.Has(key.resource) {
					return causef(Quota, "ResourceQuota %s tracks %s, which container %s does not set", quota.Name, hard.Name, container.Name)
				}
			}
		}
	}
	return nil
}

// RefusesReplicaSet returns why a namespace can have no further ReplicaSet, or nil.
func (c *Cluster) RefusesReplicaSet(namespace string) *Cause {
	for _, quota := range c.quotas[namespace] {
		hard, tracked := quota.Hard.Lookup(replicaSetCountKey)
		if used, _ := quota.Used.Lookup(replicaSetCountKey); tracked && used.Cmp(hard) >= 0 {
			return causef(Quota, "ResourceQuota %s allows %s ReplicaSets and all are in use", quota.Name, &hard)
		}
	}
	return nil
}

// QuotaLine is one entry of a quota that the next pod is charged to, in the units of cluster.Amount.
type QuotaLine struct {
	Quota      *cluster.Quota
	Key        v1.ResourceName // as the quota spells it
	Hard, Used int64
	Need       int64

	measures quotaKey
}

// Amount writes a figure of this line in its resource's unit.
func (l *QuotaLine) Amount(value int64) cluster.Amount {
	return cluster.Amount{Name: l.measures.resource, Value: value}
}

// HardFor is the limit that leaves room for so many more pods, or the present one if that is higher.
func (l *QuotaLine) HardFor(pods int64) int64 {
	if pods == 0 {
		return l.Hard
	}
	return max(l.Hard, cluster.Sum(l.Used, min(pods, math.MaxInt64/l.Need)*l.Need))
}

func (l *QuotaLine) room() int64 { return max(l.Hard-l.Used, 0) / l.Need }

// QuotaLines returns the entries that limit a pod. Once settled, the pods being deleted no longer use them.
func (c *Cluster) QuotaLines(pod *Pod, settled bool) []QuotaLine {
	var lines []QuotaLine
	for _, quota := range c.quotas[pod.Namespace] {
		for _, hard := range quota.Hard {
			key, ok := parseQuotaKey(hard.Name)
			need := key.useOf(pod.Spec, quota)
			if !ok || need == 0 {
				continue
			}
			line := QuotaLine{quota, hard.Name, cluster.AmountOf(key.resource, hard.Value).Value, c.quotaUsed(quota, hard.Name, key), need, key}
			for _, leaving := range c.leaving[pod.Namespace] {
				if settled && c.isCharged(leaving, hard.Name) {
					line.Used = max(line.Used-key.useOf(leaving.Spec, quota), 0)
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// quotaUsed is the status's figure, which admission goes by. A quota too new to have one gets the sum that its controller is about to write.
func (c *Cluster) quotaUsed(quota *cluster.Quota, name v1.ResourceName, key quotaKey) int64 {
	if used, ok := quota.Used.Lookup(name); ok {
		return cluster.AmountOf(key.resource, used).Value
	}
	var sum int64
	for pod := range c.Select(quota.Namespace, labels.Everything()) {
		if c.isCharged(pod, name) {
			sum = cluster.Sum(sum, key.useOf(pod.Spec, quota))
		}
	}
	return sum
}

func (c *Cluster) isCharged(pod *cluster.Pod, name v1.ResourceName) bool {
	lapsed := pod.Terminating() && c.now.After(pod.Deleted.Time().Add(time.Duration(pod.Spec.GracePeriod)*time.Second))
	return name == podCountKey || !pod.Finished() && !lapsed
}

// Recharged returns quotas as they stand once some pods of a namespace have gone and others have come.
func Recharged(quotas []*cluster.Quota, namespace string, removed, added []*cluster.Pod) []*cluster.Quota {
	quotas = slices.Clone(quotas)
	for i, quota := range quotas {
		if quota.Namespace != namespace {
			continue
		}
		changed := *quota
		for _, used := range quota.Used {
			key, ok := parseQuotaKey(used.Name)
			if !ok {
				continue
			}
			amount := cluster.AmountOf(key.resource, used.Value)
			for _, pod := range added {
				amount.Value = cluster.Sum(amount.Value, key.useOf(pod.Spec, quota))
			}
			for _, pod := range removed {
				amount.Value = max(amount.Value-key.useOf(pod.Spec, quota), 0)
			}
			changed.Used = changed.Used.With(used.Name, amount.Quantity())
		}
		quotas[i] = &changed
	}
	return quotas
}
