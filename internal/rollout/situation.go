package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// situation is one rollout at its start, or as far as it has come.
type situation struct {
	*history
	p   *Planner
	pod *fit.Pod

	underWay bool
	fresh    bool // of a revision that does not exist yet, so every pod is old

	old          []*cluster.Pod // in the order in which the controller would remove them
	rank         []int          // for each; equal where that order is not fixed
	removedFirst int            // so many go before any pod is created
	updated      []*cluster.Pod

	replicas           int64 // new pods at the end
	surge, unavailable int64

	stall         *fit.Cause // the controller itself will not go on
	stallsForNode bool       // only until its unready pods get a node
	loop          loop
	roomy         bool // countFit has found that every new pod fits beside the old ones, so a replay could only finish

	variants []fit.Storage // StatefulSets
	targets  fit.NodeSet   // DaemonSets
}

// situationOf is the rollout under way or asked for by a manifest, or else the next one.
func (p *Planner) situationOf(w *cluster.Workload) *situation {
	h := p.historyOf(w)
	underWay := p.isUnderWay(h)
	_, applied := p.applied[w.Ref]
	s := p.newSituation(h, !underWay && !applied)
	s.underWay = underWay
	return s
}

func (p *Planner) isUnderWay(h *history) bool {
	switch h.GroupKind {
	case cluster.StatefulSet:
		return statefulSetUnderWay(h)
	case cluster.DaemonSet:
		return p.daemonSetUnderWay(h)
	default:
		return deploymentUnderWay(h)
	}
}

func (p *Planner) newSituation(h *history, fresh bool) *situation {
	s := &situation{history: h, p: p, fresh: fresh || h.current == "" && !h.unversioned, pod: p.c.Admit(h.blueprint(fresh))}
	s.old = make([]*cluster.Pod, 0, len(h.pods))
	for _, pod := range h.pods {
		if s.fresh || !h.isCurrent(pod) {
			s.old = append(s.old, pod)
		} else {
			s.updated = append(s.updated, pod)
		}
	}
	revisions := cluster.ControllerRevisions
	switch h.GroupKind {
	case cluster.StatefulSet:
		s.asStatefulSet()
	case cluster.DaemonSet:
		s.asDaemonSet()
	default:
		s.asDeployment()
		revisions = cluster.ReplicaSets
	}
	s.pod.Blind = cmp.Or(p.c.Unread(revisions), s.pod.Blind)
	return s
}

// edited is the next rollout of the workload after a change to its spec.
func (s *situation) edited(edit func(*cluster.Workload)) *situation {
	h, w := *s.history, *s.Workload
	edit(&w)
	h.Workload = &w
	return s.p.newSituation(&h, s.fresh || w.Template.Spec != s.Template.Spec)
}

// setup is the replay of the cluster as it is, once the pods being deleted have gone.
func (s *situation) setup() fit.Setup {
	setup := fit.Setup{Pod: s.pod, Old: s.old, New: s.updated, Want: s.replicas, Variants: s.variants, Pinned: s.targets, Settled: true}
	spare := int64(len(s.old)) - (s.replicas - s.unavailable)
	for _, pod := range s.updated {
		if pod.Ready() {
			spare++
		}
	}
	if setup.FirstBatch = s.removedFirst; s.GroupKind == cluster.Deployment {
		setup.FirstBatch = max(s.removedFirst, int(spare))
	}
	return setup
}

// scaled resolves a count or a percentage. The API server has refused any that does not parse.
func scaled(value intstr.IntOrString, total int64, roundUp bool) int64 {
	n, err := intstr.GetScaledValueFromIntOrPercent(&value, int(total), roundUp)
	if err != nil {
		return 0
	}
	return int64(max(n, 0))
}

// countFit returns how many more pods would be admitted and placed now, up to a limit, and whether that is known.
func (s *situation) countFit(limit int64) (int64, bool) {
	switch {
	case s.pod.Blind != nil:
		return 0, false
	case s.pod.Refused != nil:
		return 0, true
	}
	setup := fit.Setup{Pod: s.pod, Want: limit, Pinned: s.targets}
	count := func() (int64, *fit.Board) {
		b := s.p.c.NewBoard(setup)
		if s.targets != nil {
			return min(fitOnTargets(b), limit), b
		}
		s.roomy = s.roomy || !setup.IgnoreAttachLimits && s.fitsBesideOld(b)
		if b.OneByOne() {
			return b.Fill(0, min(limit, mostSteps)), b
		}
		return b.Fill(0, limit), b
	}
	n, b := count()
	if n < limit && b.AttachLimited {
		setup.IgnoreAttachLimits = true
		if unlimited, _ := count(); unlimited != n {
			return 0, false
		}
	}
	return n, n == 0 || s.pod.Doubt == nil
}

// fitsBesideOld takes a board on which the old pods are strangers. Their going only adds room, unless the
// new pods must be near them, or need their volumes. One that waits for a node may also take room.
func (s *situation) fitsBesideOld(b *fit.Board) bool {
	return s.replicas <= min(b.Want, mostSteps) && len(s.pod.Spec.Affinity) == 0 && len(s.ClaimTemplates) == 0 &&
		!slices.ContainsFunc(s.old, func(pod *cluster.Pod) bool { return pod.Node == "" }) && b.Assured(s.replicas)
}
