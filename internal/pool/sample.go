package pool

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// mostAlternatives bounds the nodes in a sample or an offer, as each one is tried against each pod.
const mostAlternatives = 32

// transientTaints are the keys, or their beginnings, of taints that tell of a node's health, start or end.
var transientTaints = []string{
	"node.kubernetes.io/",
	"node.cloudprovider.kubernetes.io/",
	"readiness.k8s.io/",
	"ToBeDeletedByClusterAutoscaler",
	"ignore-taint.cluster-autoscaler.kubernetes.io/",
	"startup-taint.cluster-autoscaler.kubernetes.io/",
	"status-taint.cluster-autoscaler.kubernetes.io/",
	"karpenter.sh/",
	"cloud.google.com/impending-node-termination",
	"NodeWithImpairedVolumes",
}

func isTransient(t v1.Taint) bool {
	// Cilium and the AWS storage drivers hold a node with such a taint until their agent runs there.
	return strings.HasSuffix(t.Key, "/agent-not-ready") || hasAnyPrefix(t.Key, transientTaints)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// shape is what the nodes that one sample stands for have in common.
type shape struct {
	zone, instanceType, arch, os string
	sizeAndTaints                string
	labels                       cluster.Labels
}

// samplesOf returns an empty node for each zone and shape among some nodes, the commonest first.
func (s *Set) samplesOf(nodeIDs []int) []*cluster.Node {
	// A node that has not reported its size yet shows nothing.
	sized := slices.DeleteFunc(slices.Clone(nodeIDs), func(id int) bool { return s.x.Nodes[id].Virtual || len(s.x.Nodes[id].Allocatable) == 0 })
	classes := partition(sized, s.shapeOf)
	slices.SortStableFunc(classes, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	var samples []*cluster.Node
	for _, ids := range classes[:min(len(classes), mostAlternatives)] {
		first := s.x.Nodes[ids[0]]
		sample := &cluster.Node{
			Labels:      cluster.LabelsOf(s.commonLabels(ids)),
			Taints:      slices.DeleteFunc(slices.Clone(first.Taints), isTransient),
			Allocatable: slices.Clone(first.Allocatable),
			Capacity:    first.Capacity,
		}
		for _, id := range ids {
			for i, a := range s.x.Nodes[id].Allocatable {
				sample.Allocatable[i].Value = min(sample.Allocatable[i].Value, a.Value)
			}
		}
		samples = append(samples, sample)
	}
	return samples
}

func (s *Set) shapeOf(id int) shape {
	node, f := s.x.Nodes[id], &s.facts[id]
	text := make([]byte, 0, 256)
	for _, a := range node.Allocatable {
		if a.Name == v1.ResourceMemory || a.Name == v1.ResourceEphemeralStorage {
			a.Value /= gibibyte // like machines differ by a few pages
		}
		text = strconv.AppendInt(append(append(text, ' '), a.Name+"="...), a.Value, 10)
	}
	for _, t := range node.Taints {
		if !isTransient(t) {
			text = append(append(text, ' '), t.ToString()...)
		}
	}
	key := shape{zone: f.zone, instanceType: f.instanceType, arch: f.arch, os: f.os, sizeAndTaints: string(text)}
	if f.pool == Unlabelled {
		// Nothing says that these come from one template, so each set of labels is a kind of its own.
		key.labels = cluster.LabelsOf(s.commonLabels([]int{id}))
	}
	return key
}

// commonLabels returns what a new node would share with some nodes: the labels on all of them, less
// those that name one machine, as local volumes' labels do.
func (s *Set) commonLabels(nodeIDs []int) map[string]string {
	common := s.x.Nodes[nodeIDs[0]].Labels.Map()
	maps.DeleteFunc(common, func(key, value string) bool { return s.namesMachine(nodeIDs[0], key, value) })
	for _, id := range nodeIDs[1:] {
		labels, shared := s.x.Nodes[id].Labels, 0
		for key, value := range labels.All() {
			if want, ok := common[key]; ok && want == value {
				shared++
			}
		}
		if shared < len(common) {
			maps.DeleteFunc(common, func(key, want string) bool {
				value, ok := labels.Lookup(key)
				return !ok || value != want
			})
		}
	}
	return common
}

// namesMachine reports whether one of a node's labels repeats its name or its instance's.
func (s *Set) namesMachine(id int, key, value string) bool {
	node := s.x.Nodes[id]
	repeats := value != "" && (value == node.Name || value == s.facts[id].hostname || value == path.Base(node.ProviderID))
	return key == v1.LabelHostname || repeats && !slices.Contains(s.labels, key) && canonical(key) != v1.LabelTopologyZone
}

// movedTo returns the samples as they would be in another zone.
func movedTo(zone string, samples []*cluster.Node) []*cluster.Node {
	var moved []*cluster.Node
	for _, sample := range samples {
		labels := sample.Labels.Map()
		for key := range labels {
			if canonical(key) == v1.LabelTopologyZone {
				labels[key] = zone
			}
		}
		node := *sample
		node.Labels = cluster.LabelsOf(labels)
		moved = append(moved, &node)
	}
	return moved
}
