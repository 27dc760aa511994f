package report

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Setting is the half of a container's resources that is missing.
type Setting string

// The settings.
const (
	Request Setting = "request"
	Limit   Setting = "limit"
)

// Missing counts a workload's live containers of one name that lack one setting.
type Missing struct {
	Workload  cluster.Ref // the top owner, with no Group, so that no two entries share their labels
	Container string
	Resource  v1.ResourceName
	Setting   Setting
	Count     int
}

// Pods with no owner have names of their own, and often containers named after them. They are rolled up
// by namespace, and past a few container names, into one entry.
const (
	ownerlessName       = "(no owner)"
	otherContainers     = "(other)"
	ownerlessContainers = 10
)

// likePods is so many live pods of a workload that have one Spec.
type likePods struct {
	workload cluster.Ref
	spec     *cluster.Spec
	count    int
}

func findMissing(x *cluster.Index, reported func(controller, top cluster.Ref) bool) []Missing {
	groups := groupLikePods(x, reported)
	missing := make([]Missing, 0, len(groups))
	var own []Missing
	for i, group := range groups {
		own = group.appendMissing(own)
		if i+1 < len(groups) && groups[i+1].workload == group.workload {
			continue
		}
		if own = merged(own); group.workload.Name == ownerlessName {
			own = merged(withFewNames(own))
		}
		missing, own = append(missing, own...), own[:0]
	}
	return missing
}

// groupLikePods is in order of workload. Neighbours by name nearly always share a Spec, so the groups are few.
func groupLikePods(x *cluster.Index, reported func(controller, top cluster.Ref) bool) []likePods {
	groups := make([]likePods, 0, len(x.Workloads))
	for controller, pods := range x.PodsByController {
		top := x.TopOwner(controller)
		if !ownerIsKnown(x, controller, top) || !reported(controller, top) {
			continue
		}
		for _, pod := range pods {
			if !pod.Active() {
				continue
			}
			workload := rollUp(top, pod)
			workload.Group = ""
			if last := len(groups) - 1; last >= 0 && groups[last].spec == pod.Spec && groups[last].workload == workload {
				groups[last].count++
			} else {
				groups = append(groups, likePods{workload, pod.Spec, 1})
			}
		}
	}
	slices.SortFunc(groups, func(a, b likePods) int { return a.workload.Compare(b.workload) })
	return groups
}

func (g likePods) appendMissing(missing []Missing) []Missing {
	for i := range g.spec.Containers {
		c := &g.spec.Containers[i]
		for _, name := range sized {
			request, limit := g.spec.Lacks(c, name)
			if request {
				missing = append(missing, Missing{g.workload, c.Name, name, Request, g.count})
			}
			if limit {
				missing = append(missing, Missing{g.workload, c.Name, name, Limit, g.count})
			}
		}
	}
	return missing
}

// ownerIsKnown is false where the chain ends only because its next link is unread.
func ownerIsKnown(x *cluster.Index, controller, top cluster.Ref) bool {
	switch {
	case controller.GroupKind == cluster.ReplicaSet:
		return x.Unread(cluster.ReplicaSets) == ""
	case top.GroupKind == cluster.BatchJob:
		return x.Unread(cluster.Jobs) == ""
	}
	return true
}

// rollUp names the workload of a pod whose top owner is none, or its node.
func rollUp(top cluster.Ref, pod *cluster.Pod) cluster.Ref {
	switch {
	case pod.Mirror || top.GroupKind == cluster.GroupKind{Kind: "Node"}:
		top.Kind, top.Name = "StaticPod", strings.TrimSuffix(pod.Name, "-"+pod.Node)
	case top.Kind == "":
		top.Kind, top.Name = "Pod", ownerlessName
	}
	return top
}

// merged sorts one workload's entries, and adds up those that differ only in their count.
func merged(own []Missing) []Missing {
	compare := func(a, b Missing) int {
		return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(a.Resource, b.Resource), cmp.Compare(b.Setting, a.Setting))
	}
	slices.SortFunc(own, compare)
	kept := own[:0]
	for _, m := range own {
		if last := len(kept) - 1; last >= 0 && compare(kept[last], m) == 0 {
			kept[last].Count += m.Count
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

// withFewNames renames the containers of sorted entries, past the first few.
func withFewNames(own []Missing) []Missing {
	names, last := 0, ""
	for i := range own {
		if i == 0 || own[i].Container != last {
			names, last = names+1, own[i].Container
		}
		if names > ownerlessContainers {
			own[i].Container = otherContainers
		}
	}
	return own
}
