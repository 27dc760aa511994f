package report

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

// Subject is all that a Report says of one workload, HPA or node.
type Subject struct {
	cluster.Ref
	Workload *cluster.Workload // nil for other kinds than Deployment, StatefulSet and DaemonSet
	Rollout  *rollout.Verdict
	HPAs     []*hpa.Diagnosis // the HPA itself, or those that scale the workload
	Missing  []Missing

	Node    *Node
	Pool    *Pool
	Tenants []Tenant
}

// Objects lists everything that has a Subject, some of it more than once.
func (r *Report) Objects() []cluster.Ref {
	refs := make([]cluster.Ref, 0, len(r.Rollouts)+2*len(r.HPAs)+len(r.Nodes))
	for _, v := range r.Rollouts {
		refs = append(refs, v.Ref)
	}
	for _, d := range r.HPAs {
		refs = append(refs, cluster.Ref{GroupKind: HPAKind, Key: d.Key}, d.Target)
	}
	for _, n := range r.Nodes {
		refs = append(refs, cluster.Ref{GroupKind: NodeKind, Key: n.Key})
	}
	for i, m := range r.Missing {
		if i == 0 || m.Workload != r.Missing[i-1].Workload {
			refs = append(refs, m.Workload)
		}
	}
	return refs
}

// Subject finds an object by its kind in lower case and its key. It is nil if the Report says nothing of it.
func (r *Report) Subject(kind string, key cluster.Key) *Subject {
	s := &Subject{}
	is := func(ref cluster.Ref) bool {
		if ref.Key != key || ref.Type() != kind {
			return false
		}
		s.Ref = cmp.Or(s.Ref, ref)
		return true
	}
	for _, v := range r.Rollouts {
		if is(v.Ref) {
			s.Rollout, s.Workload = v, r.index.Workload(v.Ref)
		}
	}
	for _, d := range r.HPAs {
		if is(cluster.Ref{GroupKind: HPAKind, Key: d.Key}) || is(d.Target) {
			s.HPAs = append(s.HPAs, d)
		}
	}
	for _, m := range r.Missing {
		if is(m.Workload) {
			s.Missing = append(s.Missing, m)
		}
	}
	for _, n := range r.Nodes {
		if is(cluster.Ref{GroupKind: NodeKind, Key: n.Key}) {
			s.Node, s.Tenants = n, r.tenants(n)
		}
	}
	for _, p := range r.Pools {
		if s.Node != nil && p.Name == s.Node.Pool {
			s.Pool = p
		}
	}
	if s.Ref == (cluster.Ref{}) {
		return nil
	}
	return s
}

// Tenant is one workload's pods on a node.
type Tenant struct {
	Workload  cluster.Ref
	Requested cluster.Resources
	Usage     cluster.Resources // of the pods that have a sample
	Sampled   int
}

// tenants are in order of the largest share of the node that they request.
func (r *Report) tenants(n *Node) []Tenant {
	byWorkload := map[cluster.Ref]Tenant{}
	own, _ := r.index.NodeID(n.Name)
	for pod, id := range r.index.Placed {
		if id != own {
			continue
		}
		workload := rollUp(r.index.TopOwner(r.index.Controller(pod)), pod)
		t := byWorkload[workload]
		t.Workload = workload
		t.Requested.Add(pod.Spec.Requests...)
		if usage, sampled := r.index.PodUsage.Of(pod); sampled {
			t.Sampled++
			for _, c := range usage.Containers {
				t.Usage.Add(cluster.Amount{Name: v1.ResourceCPU, Value: max(c.CPU, 0)}, cluster.Amount{Name: v1.ResourceMemory, Value: max(c.Memory, 0)})
			}
		}
		byWorkload[workload] = t
	}
	return slices.SortedFunc(maps.Values(byWorkload), func(a, b Tenant) int {
		return cmp.Or(cmp.Compare(Fullest(b.Requested, n.Allocatable), Fullest(a.Requested, n.Allocatable)), a.Workload.Compare(b.Workload))
	})
}
