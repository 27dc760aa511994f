package fit

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// holding is a host port or an in-line disk: something that pods on one node may clash over.
type holding struct {
	port     int32
	protocol v1.Protocol
	disk     string
}

func holdingsOf(spec *cluster.Spec) iter.Seq[holding] {
	return func(yield func(holding) bool) {
		for port := range hostPorts(spec) {
			if !yield(holding{port: port.Port, protocol: port.Protocol}) {
				return
			}
		}
		for _, disk := range spec.Disks {
			if !yield(holding{disk: disk.ID}) {
				return
			}
		}
	}
}

func hostPorts(spec *cluster.Spec) iter.Seq[cluster.HostPort] {
	return func(yield func(cluster.HostPort) bool) {
		for i := range spec.Containers {
			for _, port := range spec.Containers[i].HostPorts {
				if spec.Containers[i].Role != cluster.Init && !yield(port) {
					return
				}
			}
		}
	}
}

func portsClash(a, b *cluster.Spec) bool {
	for p := range hostPorts(a) {
		for q := range hostPorts(b) {
			if p.Port == q.Port && p.Protocol == q.Protocol && (p.IP == q.IP || p.IP == "" || q.IP == "") {
				return true
			}
		}
	}
	return false
}

func disksClash(a, b *cluster.Spec) bool {
	return slices.ContainsFunc(a.Disks, func(d cluster.Disk) bool {
		return slices.ContainsFunc(b.Disks, func(e cluster.Disk) bool { return d.ID == e.ID && (!d.ReadOnly || !e.ReadOnly) })
	})
}

// addClashRule keeps the pod off the nodes where another holds what it needs.
func (b *Board) addClashRule(reason Reason, clash func(a, b *cluster.Spec) bool) {
	spec := b.Pod.Spec
	var rivals []resident
	for held := range holdingsOf(spec) {
		for _, holder := range b.c.holders[held] {
			if clash(spec, holder.Spec) {
				rivals = append(rivals, holder)
			}
		}
	}
	b.exclude(reason, b.c.byNode, rivals, clash(spec, spec))
}
