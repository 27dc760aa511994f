package rollout

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
)

// freshHash stands for the revision label of a rollout that has not begun.
const freshHash = "next-revision"

// history is a workload's pods and the revisions that they were made from.
type history struct {
	*cluster.Workload
	pods      []*cluster.Pod // active ones, by name; it may be the Index's own list
	leaving   []*cluster.Pod // terminating ones
	revisions []*cluster.Revision

	// current names the revision of the present template, as revisionOf does. Empty if it has none yet,
	// unless unversioned: then no revision is known, and all pods are taken to be of the present template.
	current     string
	unversioned bool
	previous    *cluster.Spec // the template behind pods whose revision is not known

	// running is the live template and the revision made from it. They are not the present ones under a manifest.
	running         *cluster.Spec
	runningRevision string
}

func (p *Planner) historyOf(w *cluster.Workload) *history {
	h := &history{Workload: w, revisions: p.c.RevisionsOf(w.Ref)}
	h.pods = p.c.PodsOf(w.Ref)
	if inactive := func(pod *cluster.Pod) bool { return !pod.Active() }; slices.ContainsFunc(h.pods, inactive) {
		h.leaving = slices.DeleteFunc(slices.Clone(h.pods), func(pod *cluster.Pod) bool { return pod.Finished() || pod.Active() })
		h.pods = slices.DeleteFunc(slices.Clone(h.pods), inactive)
	}
	h.current = h.currentRevision()
	h.unversioned = h.current == "" && len(h.revisions) == 0 && w.Status.Observed
	h.running, h.runningRevision = w.Template.Spec, h.current
	if live := p.applied[w.Ref]; live != nil {
		h.previous, h.running = live.Template.Spec, live.Template.Spec
		h.runningRevision = (&history{Workload: live, revisions: h.revisions}).currentRevision()
	} else if w.Status.Observed && !w.Status.Progressing {
		h.previous = w.Template.Spec
	}
	return h
}

func (h *history) currentRevision() string {
	var current *cluster.Revision
	for _, r := range h.revisions {
		// Of ReplicaSets with equal templates the controller takes the oldest.
		if r.IsReplicaSet && r.Template == h.Template.ID && (current == nil || r.Created < current.Created) ||
			!r.IsReplicaSet && h.Status.Observed && (current == nil || r.Number > current.Number) {
			current = r
		}
	}
	switch {
	case h.Status.Observed && h.Status.UpdateRevision != "":
		return h.Status.UpdateRevision
	case current == nil:
		return ""
	}
	return nameOf(current)
}

func nameOf(r *cluster.Revision) string {
	if r.IsReplicaSet {
		return r.Name
	}
	return r.Hash
}

func (h *history) hashLabel() string {
	if h.GroupKind == cluster.Deployment {
		return appsv1.DefaultDeploymentUniqueLabelKey
	}
	return appsv1.ControllerRevisionHashLabelKey
}

// revisionOf names the revision that a pod was made from.
func (h *history) revisionOf(pod *cluster.Pod) string {
	if h.GroupKind == cluster.Deployment {
		return pod.Owner.Name
	}
	return pod.Labels.Get(h.hashLabel())
}

func (h *history) revision(name string) *cluster.Revision {
	if i := slices.IndexFunc(h.revisions, func(r *cluster.Revision) bool { return nameOf(r) == name }); i >= 0 {
		return h.revisions[i]
	}
	return nil
}

func (h *history) isCurrent(pod *cluster.Pod) bool {
	return h.unversioned || h.current != "" && h.revisionOf(pod) == h.current
}

// newest returns the pod that shows best what admission does today, or nil.
func (h *history) newest() *cluster.Pod {
	var newest *cluster.Pod
	for _, pods := range [...][]*cluster.Pod{h.pods, h.leaving} {
		for _, pod := range pods {
			if newest == nil || pod.Created > newest.Created {
				newest = pod
			}
		}
	}
	return newest
}

// blueprint is a pod of a revision to come if fresh, and else of the present template's.
func (h *history) blueprint(fresh bool) fit.Blueprint {
	b := fit.Blueprint{Namespace: h.Namespace, Template: h.Template.Spec, Claims: h.Template.Claims, Daemon: h.GroupKind == cluster.DaemonSet, Live: h.newest()}
	hash := freshHash
	if !fresh {
		if i := slices.IndexFunc(h.pods, h.isCurrent); i >= 0 {
			hash = h.pods[i].Labels.Get(h.hashLabel())
		}
	}
	b.Labels = h.Template.Labels.With(h.hashLabel(), hash)
	if b.Live == nil {
		return b
	}
	revision := h.revisionOf(b.Live)
	// A planned pod has been through the same webhooks as the pods that it was learned from.
	if revision != "" && revision == h.runningRevision || b.Live.Planned && h.unversioned {
		b.MadeFrom = h.running
	}
	if r := h.revision(revision); r != nil && r.Containers != nil {
		b.Declared = r.Containers
	} else if h.previous != nil {
		for i := range h.previous.Containers {
			b.Declared = append(b.Declared, h.previous.Containers[i].Name)
		}
	}
	return b
}
