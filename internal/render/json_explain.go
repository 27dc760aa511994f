package render

import (
	"encoding/json"
	"io"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

type explainJSON struct {
	Object  cluster.Ref      `json:"object"`
	Rollout *rolloutJSON     `json:"rollout,omitempty"`
	HPAs    []*hpa.Diagnosis `json:"hpas,omitempty"`
	Missing []missingJSON    `json:"missingResources,omitempty"`
	Node    *nodeJSON        `json:"node,omitempty"`
}

// quantitiesJSON holds exact amounts, as Kubernetes writes them.
type quantitiesJSON map[v1.ResourceName]string

type rolloutJSON struct {
	verdictJSON
	Cause        string         `json:"cause,omitempty"`
	NextPod      quantitiesJSON `json:"nextPod,omitempty"`
	Parts        []partJSON     `json:"parts"`
	TemplateOnly bool           `json:"templateOnly,omitempty"`
	Updated      int64          `json:"updated"`
	Refusals     []refusalJSON  `json:"refusals"`
	Shortfall    *shortfallJSON `json:"shortfall,omitempty"`
	NewNodes     []newNodesJSON `json:"newNodes,omitempty"`
	Fixes        []fixJSON      `json:"fixes"`
	Notes        []string       `json:"notes,omitempty"`
	Next         *rolloutJSON   `json:"next,omitempty"`
}

type partJSON struct {
	Container string          `json:"container,omitempty"`
	Role      string          `json:"role,omitempty"`
	Origin    fit.Origin      `json:"origin"`
	Resource  v1.ResourceName `json:"resource"`
	Request   string          `json:"request"`
}

type refusalJSON struct {
	Reason   fit.Reason      `json:"reason"`
	Resource v1.ResourceName `json:"resource,omitempty"`
	Nodes    int             `json:"nodes"`
}

type shortfallJSON struct {
	Node     string          `json:"node"`
	Resource v1.ResourceName `json:"resource"`
	Need     string          `json:"need"`
	Free     string          `json:"free"`
}

type newNodesJSON struct {
	Pool        string            `json:"pool"`
	Count       int               `json:"count"`
	Labels      map[string]string `json:"labels,omitempty"`
	Taints      []v1.Taint        `json:"taints,omitempty"`
	Allocatable quantitiesJSON    `json:"allocatable,omitempty"`
}

type fixJSON struct {
	Kind     rollout.FixKind `json:"kind"`
	Summary  string          `json:"summary"`
	Downtime bool            `json:"downtime"`
	Patches  []patchJSON     `json:"patches,omitempty"`
	Nodes    []newNodesJSON  `json:"nodes,omitempty"`
}

type patchJSON struct {
	Target  cluster.Ref     `json:"target"`
	Patch   json.RawMessage `json:"patch"`
	Command string          `json:"command"`
}

type missingJSON struct {
	Container string          `json:"container"`
	Resource  v1.ResourceName `json:"resource"`
	Setting   report.Setting  `json:"setting"`
	Count     int             `json:"count"`
}

type nodeJSON struct {
	Pool        string         `json:"pool"`
	Schedulable bool           `json:"schedulable"`
	Virtual     bool           `json:"virtual,omitempty"`
	Allocatable quantitiesJSON `json:"allocatable"`
	Requested   quantitiesJSON `json:"requested"`
	Terminating quantitiesJSON `json:"terminating,omitempty"`
	InitOnly    quantitiesJSON `json:"initOnly,omitempty"`
	Limits      quantitiesJSON `json:"limits,omitempty"`
	Usage       quantitiesJSON `json:"usage,omitempty"`
	Workloads   []tenantJSON   `json:"workloads"`
}

type tenantJSON struct {
	Object      cluster.Ref    `json:"object"`
	Requested   quantitiesJSON `json:"requested"`
	Usage       quantitiesJSON `json:"usage,omitempty"`
	SampledPods int            `json:"sampledPods"`
}

// ExplainJSON writes an explanation for programs.
func ExplainJSON(w io.Writer, s *report.Subject, offer Offer) error {
	out := explainJSON{
		Object: s.Ref, Rollout: offer.rolloutOf(s.Rollout), HPAs: s.HPAs,
		Missing: each(s.Missing, func(m report.Missing) missingJSON { return missingJSON{m.Container, m.Resource, m.Setting, m.Count} }),
	}
	if n := s.Node; n != nil {
		out.Node = &nodeJSON{
			Pool: n.Pool, Schedulable: n.TakesPods(), Virtual: n.Virtual,
			Allocatable: quantitiesOf(n.Allocatable), Requested: quantitiesOf(n.Requested), Terminating: quantitiesOf(n.Terminating),
			InitOnly: quantitiesOf(n.InitOnly), Limits: quantitiesOf(n.Limits), Usage: quantitiesOf(n.Usage),
			Workloads: each(s.Tenants, func(t report.Tenant) tenantJSON {
				return tenantJSON{t.Workload, quantitiesOf(t.Requested), quantitiesOf(t.Usage), t.Sampled}
			}),
		}
	}
	return writeJSON(w, out)
}

func (o Offer) rolloutOf(v *rollout.Verdict) *rolloutJSON {
	if v == nil {
		return nil
	}
	e := v.Explain()
	out := &rolloutJSON{
		verdictJSON: verdictOf(v), Cause: e.Cause, NextPod: quantitiesOf(e.NextPod), Parts: each(e.Parts, partOf),
		TemplateOnly: e.TemplateOnly, Updated: e.Updated,
		Refusals: each(e.Refusals, func(r fit.Refusal) refusalJSON { return refusalJSON{r.Reason, r.Resource, r.Nodes} }),
		NewNodes: each(e.NewNodes, newNodesOf), Fixes: each(e.Fixes, o.fixOf), Notes: e.Notes, Next: o.rolloutOf(v.Next),
	}
	if s := e.Shortfall; s != nil {
		exact := func(value int64) string { return cluster.Amount{Name: s.Resource, Value: value}.String() }
		out.Shortfall = &shortfallJSON{s.Node, s.Resource, exact(s.Need), exact(s.Free)}
	}
	return out
}

func partOf(p fit.Part) partJSON {
	out := partJSON{Container: p.Container, Origin: p.Origin, Resource: p.Name, Request: p.String()}
	if p.Container != "" {
		out.Role = roles[p.Role]
	}
	return out
}

func (o Offer) fixOf(fix rollout.Fix) fixJSON {
	patches := each(fix.Patches, func(p rollout.Patch) patchJSON { return patchJSON{p.Target, json.RawMessage(p.JSON), o.command(p)} })
	return fixJSON{fix.Kind, fix.Summary, fix.Downtime, patches, each(fix.Nodes, newNodesOf)}
}

func newNodesOf(n rollout.NewNodes) newNodesJSON {
	return newNodesJSON{n.Pool, n.Count, n.Like.Labels.Map(), n.Like.Taints, quantitiesOf(n.Like.Allocatable)}
}

func quantitiesOf(resources cluster.Resources) quantitiesJSON {
	out := make(quantitiesJSON, len(resources))
	for _, a := range resources {
		out[a.Name] = a.String()
	}
	return out
}
