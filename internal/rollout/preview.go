package rollout

import (
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// Preview is what applying some workloads to a cluster leads to.
type Preview struct {
	Verdicts []*Verdict     // for the applied workloads and those that an applied HPA scales up, by name
	Before   *cluster.Index // with their specs applied, and their pods as they are
	After    *cluster.Index // once their rollouts have ended or hung
	Meant    *cluster.Index // as After, but a rollout that hangs has the pods that its manifest asks for, with no node
	Planner  *Planner       // for After
}

// previewer replays rollouts one after another, each on the cluster that the ones before it leave.
type previewer struct {
	pools pool.Options
	now   time.Time
	live  map[cluster.Ref]*cluster.Workload // nil for a new one
	start *cluster.Snapshot

	raisedBy map[cluster.Ref]string // the HPA whose minimum sets the count
}

// previewBudget is generous, as a person waits for the answer and the workloads are few.
const previewBudget = 500_000

// NewPreview applies the workloads among manifests to a snapshot that already has the other applied objects.
func NewPreview(snapshot, manifests *cluster.Snapshot, pools pool.Options, now time.Time) *Preview {
	v := &previewer{pools: pools, now: now, live: map[cluster.Ref]*cluster.Workload{}, raisedBy: map[cluster.Ref]string{}, start: snapshot}
	before := NewPlanner(cluster.NewIndex(snapshot), pools, now)
	applied := v.apply(slices.Concat(manifests.Workloads, raisedTargets(before.c.Index, manifests)), before)
	alone := v.plan(v.start)
	var moving []cluster.Ref
	for _, w := range applied {
		if s := alone.situationOf(w); len(s.old) > 0 || int64(len(s.updated)) != s.replicas {
			moving = append(moving, w.Ref)
		}
	}
	changes := v.playAll(nil, moving)
	end := withChanges(v.start, changes)
	after := NewPlanner(cluster.NewIndex(end), pools, now)
	preview := &Preview{Before: alone.c.Index, After: after.c.Index, Meant: v.meant(changes, alone, after.c.Index), Planner: after}
	if !snapshot.HasPlacement() {
		return preview
	}
	for _, w := range applied {
		verdict, _ := alone.verdict(w, previewBudget)
		verdict.Unchanged, verdict.Now = !slices.Contains(moving, w.Ref), Present{Paused: w.Paused}
		verdict.RaisedBy = v.raisedBy[w.Ref]
		if live := v.live[w.Ref]; live != nil {
			verdict.Now = before.situationOf(live).present()
		}
		if !verdict.Unchanged && len(moving) > 1 {
			v.contend(verdict, changes)
		}
		if !verdict.Unchanged && verdict.State.Finishes() && verdict.State != NeedsNode {
			if next, _ := after.verdict(after.c.Workload(w.Ref), previewBudget); next.State.Hangs() {
				verdict.Next = next
			}
		}
		preview.Verdicts = append(preview.Verdicts, verdict)
	}
	for _, verdict := range preview.Verdicts {
		wins := func(other *Verdict) bool { return other.rival == verdict.Ref && !other.Unchanged }
		if verdict.State == Blocked && slices.ContainsFunc(preview.Verdicts, wins) {
			verdict.State, verdict.explain = AtRisk, withNote(verdict.explain, "It finishes only if it gets what another applied workload frees before that one does.")
		}
	}
	return preview
}

func (v *previewer) plan(snapshot *cluster.Snapshot) *Planner {
	return newPlanner(cluster.NewIndex(snapshot), v.pools, v.now, v.live)
}

func (v *previewer) meant(changes []change, start *Planner, after *cluster.Index) *cluster.Index {
	if !slices.ContainsFunc(changes, func(c change) bool { return !c.finished }) {
		return after
	}
	changes = slices.Clone(changes)
	for i, c := range changes {
		if !c.finished {
			changes[i] = start.situationOf(start.c.Workload(c.ref)).asWritten()
		}
	}
	return cluster.NewIndex(withChanges(v.start, changes))
}

// raises reports whether an HPA scales a workload up to its minimum, which it does before it reads any metric.
// It leaves alone one at zero replicas.
func raises(h *cluster.HPA, w *cluster.Workload) bool {
	return h.Target == w.Ref && w.GroupKind != cluster.DaemonSet && w.Replicas > 0 && w.Replicas < h.MinReplicas
}

// raisedTargets returns the live workloads outside the manifests that an applied HPA scales up.
func raisedTargets(x *cluster.Index, manifests *cluster.Snapshot) []*cluster.Workload {
	var targets []*cluster.Workload
	for _, h := range manifests.HPAs {
		isTarget := func(w *cluster.Workload) bool { return w.Ref == h.Target }
		if w := x.Workload(h.Target); w != nil && raises(h, w) && !slices.ContainsFunc(slices.Concat(manifests.Workloads, targets), isTarget) {
			targets = append(targets, w)
		}
	}
	return targets
}

// apply puts the manifests into the starting snapshot and returns them as the API server and their HPAs would leave them.
func (v *previewer) apply(manifests []*cluster.Workload, before *Planner) []*cluster.Workload {
	var applied []*cluster.Workload
	for _, manifest := range manifests {
		w, live := *manifest, before.c.Workload(manifest.Ref)
		w.Status, v.live[w.Ref] = cluster.WorkloadStatus{}, live
		applied = append(applied, &w)
		if live != nil && w.ReplicasOmitted {
			w.Replicas = live.Replicas
		}
		for _, h := range before.c.HPAs {
			if raises(h, &w) {
				w.Replicas, v.raisedBy[w.Ref] = h.MinReplicas, h.Name
			}
		}
		if live == nil {
			continue
		}
		if w.Template.ID.RestartedAt == "" {
			w.Template.ID.RestartedAt = live.Template.ID.RestartedAt
		}
		if w.Template.ID == live.Template.ID {
			w.Status = live.Status
		} else if scalesFirst(live, &w) {
			v.start = v.plan(v.start).withScaleUp(live, w.Replicas)
		}
	}
	start := *v.start
	start.Workloads = slices.DeleteFunc(slices.Clone(start.Workloads), func(w *cluster.Workload) bool {
		_, replaced := v.live[w.Ref]
		return replaced
	})
	start.Workloads, v.start = append(start.Workloads, applied...), &start
	slices.SortFunc(applied, func(a, b *cluster.Workload) int { return a.Compare(b.Ref) })
	return applied
}

// scalesFirst reports whether the controller would scale the old ReplicaSet up before it looks at a new template.
func scalesFirst(live, manifest *cluster.Workload) bool {
	return live != nil && live.GroupKind == cluster.Deployment && manifest.Replicas > live.Replicas && live.Replicas > 0
}

// withScaleUp returns the snapshot once a live workload has as many of so many replicas as fit.
func (p *Planner) withScaleUp(live *cluster.Workload, replicas int32) *cluster.Snapshot {
	h := p.historyOf(live)
	return withChanges(p.c.Snapshot, []change{p.scaleUp(h, h.blueprint(false), int64(replicas)).scaledUp()})
}

// playAll plays rollouts on top of some changes. One that hangs gets another try after each that
// finishes, as its pods keep waiting; those that never finish end by holding what they could get.
func (v *previewer) playAll(changes []change, refs []cluster.Ref) []change {
	changes, refs = slices.Clone(changes), slices.Clone(refs)
	for giveUp := false; len(refs) > 0; {
		left := len(refs)
		refs = slices.DeleteFunc(refs, func(ref cluster.Ref) bool {
			p := v.plan(withChanges(v.start, changes))
			c := p.situationOf(p.c.Workload(ref)).playedOut()
			if c.finished || giveUp {
				changes = append(changes, c)
			}
			return c.finished || giveUp
		})
		giveUp = len(refs) == left
	}
	return changes
}

// contend revises a workload's verdict on its own by what happens if all the others go first.
func (v *previewer) contend(verdict *Verdict, all []change) {
	var finished []change
	var others, hung []cluster.Ref
	for _, c := range all {
		switch {
		case c.ref == verdict.Ref:
			continue
		case c.finished:
			finished = append(finished, c)
		default:
			hung = append(hung, c.ref)
		}
		others = append(others, c.ref)
	}
	after := func(changes []change) *Verdict {
		p := v.plan(withChanges(v.start, changes))
		last, _ := p.verdict(p.c.Workload(verdict.Ref), previewBudget)
		return last
	}
	// The others' known changes may rest on room that this one frees, so they only show when all is well.
	last := after(v.playAll(finished, hung))
	if !last.State.Finishes() || !verdict.State.Finishes() {
		last = after(v.playAll(nil, others))
	}
	note := "This takes into account the other applied workloads, which use the same room."
	switch {
	case verdict.State == Unknown || verdict.State.Hangs() && !last.State.Finishes():
		return
	case verdict.State.Hangs():
		note = "It finishes only with the room that other applied workloads give up."
	case last.State.Hangs():
		last.State, note = AtRisk, "It would finish on its own, but not if the other applied workloads take the room first."
	case slices.Index(states, last.State) <= slices.Index(states, verdict.State):
		return
	}
	verdict.State, verdict.Reason, verdict.Pool, verdict.rival = last.State, last.Reason, last.Pool, last.rival
	verdict.explain = withNote(last.explain, note)
}

func withNote(explain explainer, note string) explainer {
	return func(d depth) *Explanation {
		e := *explain(d)
		e.Notes = append([]string{note}, e.Notes...)
		return &e
	}
}
