package render

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

const (
	// nearlyFull is the request ratio from which a node is called full.
	nearlyFull = 0.85
	// mostlyIdle is the part of its requests under which it is called idle.
	mostlyIdle = 0.5
)

// gauge is one resource of a node or a pool: requested against used.
type gauge struct {
	report.Share
	Used *report.Share
}

func gaugeOf(name v1.ResourceName, requested, usage, allocatable cluster.Resources) gauge {
	whole := cluster.Amount{Name: name, Value: allocatable.Get(name)}
	g := gauge{Share: report.Share{Part: cluster.Amount{Name: name, Value: requested.Get(name)}, Whole: whole}}
	if used, ok := usage.Lookup(name); ok {
		g.Used = &report.Share{Part: cluster.Amount{Name: name, Value: used}, Whole: whole}
	}
	return g
}

func mainGauges(requested, usage, allocatable cluster.Resources) []gauge {
	var gauges []gauge
	for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourcePods} {
		gauges = append(gauges, gaugeOf(name, requested, usage, allocatable))
	}
	return gauges
}

// Full reports whether little is left to request.
func (g gauge) Full() bool { return g.Ratio() >= nearlyFull }

func nodeState(n *report.Node) cell {
	switch {
	case n.TakesPods():
		return cell{Text: "takes pods", Tone: good}
	case n.Virtual:
		return cell{Text: "virtual", Tone: info}
	case n.Cordoned:
		return cell{Text: "cordoned", Tone: warning}
	default:
		return cell{Text: "not ready", Tone: warning}
	}
}

func explainNode(subject *report.Subject) *section {
	n := subject.Node
	s := &section{Title: "Node", State: nodeState(n)}
	if p := subject.Pool; p != nil {
		s.say(fmt.Sprintf("It is in pool %s, whose state is %s: %s", p.Name, p.State, p.Detail))
	}
	if n.Virtual {
		s.say("A virtual node is made for its pods, so it is never full and never spare room")
		return s
	}
	s.Blocks = append(s.Blocks, block{Gauges: mainGauges(n.Requested, n.Usage, n.Allocatable)})
	t := s.table("Resource", "Allocatable", "Requested", "Free", "Used", "Limits")
	for share := range report.Shares(n.Requested, n.Allocatable) {
		name := share.Part.Name
		g, used := gaugeOf(name, n.Requested, n.Usage, n.Allocatable), none
		if g.Used != nil {
			used = withPercent(*g.Used)
		}
		free := cluster.Amount{Name: name, Value: max(share.Whole.Value-share.Part.Value, 0)}
		limits := amountIn(n.Limits, name)
		if unlimited := n.Unlimited.Get(name); unlimited > 0 {
			limits += fmt.Sprintf(" + %d unlimited", unlimited)
		}
		t.add(string(name), amount(share.Whole), withPercent(share), amount(free), used, limits)
		if g.Full() && g.Used != nil && float64(g.Used.Part.Value) < mostlyIdle*float64(share.Part.Value) {
			s.say(fmt.Sprintf("Full but idle: %s of its %s is requested and %s is used", percent(share), name, percent(*g.Used)),
				"The scheduler counts requests, so lowering them makes room")
		}
	}
	if leaving := amounts(n.Terminating); leaving != "" {
		s.say("Pods being deleted are about to free " + leaving)
	}
	if initOnly := amounts(n.InitOnly); initOnly != "" {
		s.say("Init containers alone account for " + initOnly + ", which stays reserved after they finish")
	}
	var taints []string
	for _, taint := range n.Taints {
		taints = append(taints, taint.ToString())
	}
	if len(taints) > 0 {
		s.say("It takes only pods that tolerate " + english.List(taints))
	}
	return s
}

func withPercent(share report.Share) string { return amount(share.Part) + " (" + percent(share) + ")" }

func explainTenants(subject *report.Subject) *section {
	s := &section{Title: "Who requests what"}
	if len(subject.Tenants) == 0 {
		s.say("No pod runs here")
		return s
	}
	t := s.table("Namespace", "Workload", "Pods", "CPU requested", "CPU used", "Memory requested", "Memory used")
	var extended []v1.ResourceName
	for _, a := range subject.Node.Requested {
		if a.Value > 0 && a.Name != v1.ResourceCPU && a.Name != v1.ResourceMemory && a.Name != v1.ResourcePods {
			extended, t.Head = append(extended, a.Name), append(t.Head, string(a.Name))
		}
	}
	unsampled := int64(0)
	for _, tenant := range subject.Tenants {
		texts := []string{
			tenant.Workload.Namespace, Name(tenant.Workload), amountIn(tenant.Requested, v1.ResourcePods),
			amountIn(tenant.Requested, v1.ResourceCPU), amountIn(tenant.Usage, v1.ResourceCPU),
			amountIn(tenant.Requested, v1.ResourceMemory), amountIn(tenant.Usage, v1.ResourceMemory),
		}
		for _, name := range extended {
			texts = append(texts, amountIn(tenant.Requested, name))
		}
		row := t.add(texts...)
		if kind := tenant.Workload.GroupKind; kind == cluster.Deployment || kind == cluster.StatefulSet || kind == cluster.DaemonSet {
			row[1].Link = &tenant.Workload
		}
		unsampled += tenant.Requested.Get(v1.ResourcePods) - int64(tenant.Sampled)
	}
	if unsampled > 0 {
		s.say("The used columns leave out " + english.Count(unsampled, "pod") + " with no sample")
	}
	return s
}
