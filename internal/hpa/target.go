package hpa

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// target is what the snapshot shows of a scale target.
type target struct {
	cluster.Ref
	workload *cluster.Workload // nil for other kinds
	replicas *int32            // nil if it was not seen
	selector labels.Selector   // nil if it was not seen, or is empty or invalid

	// selected are the pods that the selector matches, by name. Without a selector, the target's own pods stand in.
	selected []*cluster.Pod
	pods     []member // one for each of them
	shapes   []shape
	exact    bool // pods is the very list that the controller has
	planned  bool // some of them stand for pods that applying a manifest would make

	next  *cluster.Spec // the Planner's NextPod, once asked is set
	asked bool
}

// member is one selected pod.
type member struct {
	*cluster.Pod
	usage      cluster.Sample
	shape      int32 // its place in target.shapes
	sampled    bool  // usage is set
	foreign    bool  // it is not one of the target's replicas
	controlled bool  // the target is its Controller
}

// shape is the selected pods that have one spec, so that requests are checked once for all of them.
type shape struct {
	first   *cluster.Pod
	foreign bool
	pods    int
}

func nameOf(ref cluster.Ref) string { return ref.Kind + " " + ref.Name }

func (e *evaluation) targetOf(ref cluster.Ref) *target {
	if t := e.targets[ref]; t != nil {
		return t
	}
	t := &target{Ref: ref}
	e.targets[ref] = t
	if w := e.Workload(ref); w != nil && ref.GroupKind != cluster.DaemonSet {
		t.workload, t.replicas, t.selector = w, new(w.Replicas), cluster.SelectorOf(w.Selector)
	} else if scale, read := e.Scales[ref]; read && !scale.Missing {
		t.replicas = new(max(scale.Replicas, 0))
		if parsed, err := labels.Parse(scale.Selector); err == nil {
			t.selector = parsed
		}
	}
	if t.selector != nil && t.selector.String() == "" {
		t.selector = nil
	}

	t.selected = e.PodsOf(ref)
	if t.selector != nil {
		t.exact = e.Sources[cluster.Pods] == cluster.Read
		t.selected = e.selected(t, t.selected)
	}
	t.pods = membersOf(e.Index, ref, t.selected)
	t.groupShapes()
	return t
}

// selected returns the pods that a target's selector matches, by name. Nearly always they are the ones
// that it controls, which are sorted already.
func (e *evaluation) selected(t *target, controlled []*cluster.Pod) []*cluster.Pod {
	pods := slices.AppendSeq(make([]*cluster.Pod, 0, len(controlled)), e.Select(t.Namespace, t.selector))
	same := len(pods) == len(controlled)
	for i := 0; same && i < len(pods); i++ {
		same = i > 0 && pods[i].Owner == pods[i-1].Owner || e.Controller(pods[i]) == t.Ref
	}
	if same {
		return controlled
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

func membersOf(x *cluster.Index, ref cluster.Ref, pods []*cluster.Pod) []member {
	members := make([]member, len(pods))
	anyOwned := false
	for i, pod := range pods {
		members[i].Pod = pod
		members[i].usage, members[i].sampled = x.PodUsage.Of(pod)
		if i > 0 && pod.Owner == pods[i-1].Owner {
			members[i].foreign, members[i].controlled = members[i-1].foreign, members[i-1].controlled
			continue
		}
		controller := x.Controller(pod)
		owned := controller == ref || pod.Owner.In(pod.Namespace) == ref || x.TopOwner(controller) == ref
		members[i].foreign, members[i].controlled, anyOwned = !owned, controller == ref, anyOwned || owned
	}
	// An operator may own its pods through objects that are not read. Then none is known to be a stranger.
	if !anyOwned {
		builtIn := ref.GroupKind == cluster.Deployment || ref.GroupKind == cluster.StatefulSet
		for i := range members {
			members[i].foreign = builtIn && members[i].Owner != cluster.Owner{} && members[i].Owner.GroupKind != cluster.ReplicaSet
		}
	}
	return members
}

func (t *target) groupShapes() {
	type key struct {
		spec    *cluster.Spec
		foreign bool
	}
	places := map[key]int32{}
	for i := range t.pods {
		pod := &t.pods[i]
		k := key{pod.Spec, pod.foreign}
		place, seen := places[k]
		if !seen {
			place, places[k] = int32(len(t.shapes)), int32(len(t.shapes))
			t.shapes = append(t.shapes, shape{first: pod.Pod, foreign: pod.foreign})
		}
		pod.shape = place
		t.shapes[place].pods++
		t.planned = t.planned || pod.Planned
	}
}

// replica reports whether the target counts the pod among its replicas.
func (m *member) replica() bool { return !m.foreign && m.Active() }

func (t *target) count(matches func(*member) bool) int {
	n := 0
	for i := range t.pods {
		if matches(&t.pods[i]) {
			n++
		}
	}
	return n
}

// newest returns the replica that is most like the next one, or nil.
func (t *target) newest() *cluster.Pod {
	var newest *cluster.Pod
	for i := range t.pods {
		if pod := &t.pods[i]; pod.replica() && (newest == nil || pod.Created > newest.Created) {
			newest = pod.Pod
		}
	}
	return newest
}

func (s *subject) nextPod() *cluster.Spec {
	t := s.target
	if !t.asked && s.planner != nil && t.workload != nil {
		t.next, t.asked = s.planner.NextPod(t.workload), true
	}
	return t.next
}

// targetProblem says why the controller cannot read the target's scale, or returns nil.
func (s *subject) targetProblem() *Problem {
	able := s.status.able
	failed := able.Reason == "FailedGetScale"
	switch {
	case s.targetAbsent(), failed && s.target.replicas == nil && saysNotFound(able.Message):
		return &Problem{Reason: TargetMissing, Advice: s.missingTargetAdvice()}
	case failed && !saysNotFound(able.Message):
		return s.scaleFailure("read")
	default:
		return nil
	}
}

func (s *subject) scaleFailure(verb string) *Problem {
	return &Problem{Reason: ScaleFailed, Advice: Advice{
		Cause: fmt.Sprintf("The controller cannot %s the scale of %s: %s.", verb, nameOf(s.hpa.Target), quoted(s.status.able.Message)),
		Fix:   "Check the HPA controller's rights on the scale subresource, and any admission webhook that covers it.",
	}}
}

var workloadSources = map[cluster.GroupKind]cluster.Source{cluster.Deployment: cluster.Deployments, cluster.StatefulSet: cluster.StatefulSets}

// targetAbsent reports whether the snapshot itself shows that there is nothing to scale.
func (s *subject) targetAbsent() bool {
	t := s.target
	if t.replicas != nil {
		return false
	}
	if t.GroupKind == cluster.DaemonSet || s.Scales[t.Ref].Missing {
		return true
	}
	controllerSeesIt := s.status.able.Status == conditionTrue
	source, listed := workloadSources[t.GroupKind]
	if !listed {
		// No cluster serves the kinds of apps/v1 from these groups any longer.
		_, moved := workloadSources[cluster.GroupKind{Group: cluster.Deployment.Group, Kind: t.Kind}]
		return moved && (t.Group == "" || t.Group == "extensions") && !controllerSeesIt
	}
	switch s.Sources[source] {
	case cluster.Read:
		// Files may hold some workloads and not this one, whose pods then show that it exists.
		return !controllerSeesIt || t.newest() == nil
	case cluster.NotSaved:
		return !controllerSeesIt && len(s.Workloads) > 0
	default:
		return false
	}
}

func (s *subject) missingTargetAdvice() Advice {
	ref := s.hpa.Target
	if ref.GroupKind == cluster.DaemonSet {
		return Advice{nameOf(ref) + " cannot be scaled, as a DaemonSet has no replica count.", "Delete the HPA, or run the pods from a Deployment."}
	}
	advice := Advice{
		Cause: fmt.Sprintf("%s, of API group %q, does not exist or has no scale subresource.", nameOf(ref), ref.Group),
		Fix:   "Correct spec.scaleTargetRef, or delete the HPA if its target is gone for good.",
	}
	for _, kind := range []cluster.GroupKind{cluster.Deployment, cluster.StatefulSet} {
		// One at zero replicas is more likely the template of a custom kind than the intended target.
		if w := s.Workload(cluster.Ref{GroupKind: kind, Key: ref.Key}); w != nil && w.Replicas > 0 {
			advice.Fix = fmt.Sprintf("If %s is meant, set spec.scaleTargetRef to apiVersion apps/v1 and kind %s.", nameOf(w.Ref), kind.Kind)
		}
	}
	return advice
}
