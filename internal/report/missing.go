package report

import (
	"cmp"
	"maps"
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

// missingTally counts under a Missing whose Count is zero.
type missingTally map[Missing]int

func (t missingTally) add(workload cluster.Ref, spec *cluster.Spec, pods int) {
	workload.Group = ""
	for i := range spec.Containers {
		c := &spec.Containers[i]
		for _, name := range sized {
			request, limit := spec.Lacks(c, name)
			if request {
				t[Missing{workload, c.Name, name, Request, 0}] += pods
			}
			if limit {
				t[Missing{workload, c.Name, name, Limit, 0}] += pods
			}
		}
	}
}

func findMissing(x *cluster.Index, reported func(controller, top cluster.Ref) bool) []Missing {
	tally := missingTally{}
	for controller, pods := range x.PodsByController {
		top := x.TopOwner(controller)
		if !ownerIsKnown(x, controller, top) || !reported(controller, top) {
			continue
		}
		// Neighbours by name nearly always share a shape, so each run is judged once.
		var runOwner cluster.Ref
		var runSpec *cluster.Spec
		run := 0
		for _, pod := range pods {
			if !pod.Active() {
				continue
			}
			if owner := rollUp(top, pod); run == 0 || pod.Spec != runSpec || owner != runOwner {
				if run > 0 {
					tally.add(runOwner, runSpec, run)
				}
				runOwner, runSpec, run = owner, pod.Spec, 0
			}
			run++
		}
		if run > 0 {
			tally.add(runOwner, runSpec, run)
		}
	}
	return tally.bounded().sorted()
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

func (t missingTally) bounded() missingTally {
	names := map[string][]string{}
	for m := range t {
		if m.Workload.Name == ownerlessName {
			names[m.Workload.Namespace] = append(names[m.Workload.Namespace], m.Container)
		}
	}
	for namespace, list := range names {
		slices.Sort(list)
		list = slices.Compact(list)
		names[namespace] = list[:min(len(list), ownerlessContainers)]
	}
	for m, count := range t {
		if m.Workload.Name == ownerlessName && m.Container != otherContainers && !slices.Contains(names[m.Workload.Namespace], m.Container) {
			delete(t, m)
			m.Container = otherContainers
			t[m] += count
		}
	}
	return t
}

func (t missingTally) sorted() []Missing {
	list := slices.Collect(maps.Keys(t))
	for i := range list {
		list[i].Count = t[list[i]]
	}
	slices.SortFunc(list, func(a, b Missing) int {
		if order := a.Workload.Compare(b.Workload); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(a.Resource, b.Resource), cmp.Compare(b.Setting, a.Setting))
	})
	return list
}
