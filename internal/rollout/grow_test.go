package rollout_test

import (
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

func TestANewNodeCuresAntiAffinityByHost(t *testing.T) {
	w := &World{}
	w.Node("a", "8", "pool", "elastic")
	d := w.Deployment("web", 1, "1")
	apart(&d.Spec.Template.Spec, v1.LabelHostname)
	w.Run(d, "a")
	equal(t, "nodes", expect(t, w, NeedsNode, fit.PodAntiAffinity).Explain().NewNodes[0].Count, 1)
}

func TestDaemonSetsTakeTheirShareOfANewNode(t *testing.T) {
	for share, state := range map[string]State{"1": NeedsNode, "1001m": Blocked} {
		w := &World{}
		w.Node("a", "4", "pool", "elastic")
		w.Run(w.DaemonSet("agent", share), "a")
		w.Run(w.Deployment("web", 1, "3"), "a")
		equal(t, "pool", expect(t, w, state, fit.InsufficientCPU).Pool, "elastic")
	}
}

func TestNewNodesGoToTheZonesThatNeedThem(t *testing.T) {
	w := &World{}
	w.Node("small", "1", zone, "a", "pool", "elastic")
	w.Node("large", "8", zone, "b", "pool", "elastic")
	d := w.Deployment("web", 6, "1")
	spread(&d.Spec.Template.Spec, zone)
	v := find(t, verdicts(w.Snapshot()), "web")
	equal(t, "state", v.State, NeedsNode)
	added := v.Explain().NewNodes
	equal(t, "kinds of node", len(added), 1)
	equal(t, "zone", added[0].Like.Labels.Get(zone), "a")
	equal(t, "nodes", added[0].Count, 2)
}

func TestVirtualNodes(t *testing.T) {
	w := &World{}
	w.Node("a", "1")
	w.Node("fargate", "1", "eks.amazonaws.com/compute-type", "fargate")
	w.Node("spare", "8", "eks.amazonaws.com/compute-type", "fargate")
	w.Run(w.Deployment("ordinary", 1, "1"), "a")
	w.Run(w.Deployment("serverless", 1, "1"), "fargate")
	all := verdicts(w.Snapshot())
	check(t, find(t, all, "ordinary"), Blocked, fit.InsufficientCPU)
	check(t, find(t, all, "serverless"), OK, "")
}

func TestUnplaceableReplicas(t *testing.T) {
	for name, c := range map[string]struct {
		pool        string
		extra, want int64
	}{
		"some fit":          {"fixed", 10, 7},
		"all fit":           {"fixed", 3, 0},
		"the pool grows":    {"elastic", 100, 0},
		"the largest int32": {"fixed", math.MaxInt32 - 1, math.MaxInt32 - 4},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", "4", "pool", c.pool)
			w.Run(w.Deployment("web", 1, "1"), "a")
			snapshot := w.Snapshot()
			for _, target := range []cluster.Ref{snapshot.Workloads[0].Ref, {GroupKind: cluster.GroupKind{Kind: "Custom"}}} {
				got, _, known := plan(snapshot).Unplaceable(target, snapshot.Pods[0], c.extra)
				equal(t, "known", known, true)
				equal(t, "unplaceable for a "+target.Kind, got, c.want)
			}
		})
	}
}

func TestAWaitingOldPodTakesTheFirstNewNode(t *testing.T) {
	w := &World{}
	w.Node("a", "8", "pool", "elastic")
	w.Node("b", "8", "pool", "elastic")
	d := w.Deployment("web", 3, "1")
	apart(&d.Spec.Template.Spec, v1.LabelHostname)
	w.Run(d, "a", "b", "")
	equal(t, "nodes", expect(t, w, NeedsNode, fit.PodAntiAffinity).Explain().NewNodes[0].Count, 2)
}

func TestAStatefulSetWaitingForANodeIsNotBlocked(t *testing.T) {
	w := &World{}
	w.Node("a", "1", "pool", "elastic")
	w.Run(w.StatefulSet("web", 2, "1"), "a", "")
	expect(t, w, NeedsNode, fit.InsufficientCPU)
}
