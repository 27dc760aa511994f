package pool

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const capacityTypeLabel = "karpenter.sh/capacity-type"

// providerLabels begin the labels that Karpenter's providers set and know of, beside the traits.
var providerLabels = []string{
	"karpenter.k8s.aws/", "topology.k8s.aws/", "eks.amazonaws.com/nodeclass", "karpenter.azure.com/", "kubernetes.azure.com/", v1.LabelWindowsBuild,
}

// layout is the labels of the nodes that would satisfy both a NodePool and one way of a pod's selectors.
type layout struct {
	wanted constraints          // by both
	traits map[trait]constraint // the part of wanted that falls on the machine
	asked  map[trait]constraint // the part of traits that is the pod's own
	places []map[string]string  // the other labels: one set for each zone or other domain
	spelt  []string             // aliases that the pod or the present nodes use
	sure   bool
}

// layOut chooses the labels of new nodes, or returns nil if the pod and the NodePool cannot agree.
func (b *builder) layOut(asked constraints, topologyKeys []string) *layout {
	if b.refuses(asked) {
		return nil
	}
	l := &layout{
		wanted: b.required.with(slices.Concat(slices.Collect(maps.Values(asked))...)...),
		traits: map[trait]constraint{}, asked: map[trait]constraint{}, places: []map[string]string{{}}, sure: true,
	}
	l.spelt = slices.Concat(topologyKeys, slices.Collect(maps.Keys(b.inherited)))
	for _, c := range l.wanted {
		for _, r := range c {
			l.spelt = append(l.spelt, r.Key)
		}
	}
	keys := []string{v1.LabelTopologyZone, v1.LabelTopologyRegion, v1.LabelOSStable, capacityTypeLabel}
	for _, key := range l.spelt {
		keys = append(keys, canonical(key))
	}
	l.spelt = slices.DeleteFunc(l.spelt, func(key string) bool { return canonical(key) == key })
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		c := l.wanted[key]
		if t := traitOf(key); t != "" {
			l.traits[t] = append(l.traits[t], c...)
			if asked[key] != nil {
				l.asked[t] = append(l.asked[t], asked[key]...)
			}
			continue
		}
		if key == v1.LabelHostname || key == zoneIDLabel {
			continue
		}
		values, sure := b.valuesFor(key, c, asked[key])
		if len(values) == 0 && !c.allowsAbsence() {
			return nil
		}
		// Other pods' rules may tell zones apart even when this one's do not.
		if key != v1.LabelTopologyZone && !slices.Contains(topologyKeys, key) {
			values = values[:min(1, len(values))]
		}
		l.spread(key, values)
		l.sure = l.sure && (sure || len(values) == 0)
	}
	if l.nameZones(b.set.survey().zoneIDs, !b.required[zoneIDLabel].allowsAbsence()); len(l.places) == 0 {
		return nil
	}
	return l
}

// nameZones gives each place its zone's ID, and drops those whose ID is not wanted. If that leaves none,
// a wanted ID that no node has stands for a zone whose name is not known.
func (l *layout) nameZones(zoneIDs map[string]string, listedByNodePool bool) {
	wanted, elsewhere := l.wanted[zoneIDLabel], maps.Clone(l.places[0])
	l.places = slices.DeleteFunc(l.places, func(place map[string]string) bool {
		id, known := zoneIDs[place[v1.LabelTopologyZone]]
		if !known {
			return !wanted.allowsAbsence()
		}
		place[zoneIDLabel] = id
		return !wanted.allows(id)
	})
	if len(l.places) > 0 {
		return
	}
	taken := slices.Collect(maps.Values(zoneIDs))
	if free := slices.DeleteFunc(wanted.examples(), func(id string) bool { return slices.Contains(taken, id) }); len(free) > 0 && !wanted.allowsAbsence() {
		if l.wanted[v1.LabelTopologyZone] == nil {
			delete(elsewhere, v1.LabelTopologyZone)
		}
		elsewhere[zoneIDLabel] = free[0]
		l.places, l.sure = append(l.places, elsewhere), l.sure && listedByNodePool && l.wanted[v1.LabelTopologyZone] == nil
	}
}

// refuses is the quick answer for the many pods that are meant for somewhere else.
func (b *builder) refuses(asked constraints) bool {
	for key, c := range asked {
		if b.pinsToNode(key, c) {
			return true
		}
		if c.allowsAbsence() || traitOf(key) != "" || key == v1.LabelHostname {
			continue
		}
		if values, _ := b.valuesFor(key, slices.Concat(b.required[key], c), c); len(values) == 0 {
			return true
		}
	}
	return false
}

// pinsToNode reports whether a pod asks for particular machines, as a local volume does.
func (b *builder) pinsToNode(key string, c constraint) bool {
	values, closed := c.listed()
	return closed && (key == v1.LabelHostname || b.required[key] == nil && !slices.ContainsFunc(values, func(value string) bool {
		_, isNode := b.set.x.NodeID(value)
		return !isNode
	}))
}

// valuesFor returns the values that a new node could have for a label, and whether that is certain.
func (b *builder) valuesFor(key string, wanted, asked constraint) (values []string, sure bool) {
	if _, closed := b.required[key].listed(); closed {
		return wanted.examples(), true
	}
	inherited, inherits := b.inherited[key]
	var usual []string
	if inherits {
		usual = []string{inherited}
	}
	switch {
	case key == v1.LabelTopologyZone:
		usual = b.set.survey().zones
	case key == capacityTypeLabel && !b.anyLabel:
		return wanted.among("on-demand", "spot"), true
	case key == v1.LabelTopologyRegion && b.set.survey().regions != nil:
		return wanted.among(b.set.survey().regions...), true
	case key == v1.LabelOSStable && !inherits:
		if usual = []string{"linux"}; !b.anyLabel {
			return wanted.among(usual...), true
		}
	case key == v1.LabelTopologyRegion || b.anyLabel:
	case b.required[key] != nil: // defined, and open to any value
		if values = wanted.among(usual...); len(values) == 0 && !wanted.allowsAbsence() {
			values = wanted.examples()
		}
		return values, true
	case key == v1.LabelOSStable:
		return wanted.among(usual...), true
	case !hasAnyPrefix(key, providerLabels) || slices.Contains(poolLabels, key):
		// Karpenter launches nothing for a label that it does not know, even one that its nodes acquire.
		// It may know more than we do.
		return wanted.among(usual...), asked.allowsAbsence()
	}
	if values = wanted.among(usual...); len(values) > 0 || wanted.allowsAbsence() {
		return values, true
	}
	return wanted.examples(), false
}

// spread multiplies the places by a label's values.
func (l *layout) spread(key string, values []string) {
	if len(values) == 0 {
		return
	}
	var places []map[string]string
	for _, place := range l.places {
		for i, value := range values[:min(len(values), max(1, mostAlternatives/len(l.places)))] {
			if i > 0 {
				place = maps.Clone(place)
			}
			place[key] = value
			places = append(places, place)
		}
	}
	l.places = places
}

// suits reports whether a machine could have the wanted traits, and whether it surely does. One that the
// NodePool runs already is taken to meet the NodePool's requirements where its labels do not say.
func (l *layout) suits(m *machine, running bool) (suits, surely bool) {
	surely = true
	for t, c := range l.traits {
		value, known := m.traits[t]
		switch {
		case known && !c.allows(value):
			return false, false
		case known || c.allowsAbsence():
		case len(c.examples()) == 0:
			return false, false
		case strings.HasPrefix(string(t), "gpu-") && m.traits[traitCategory] != "":
			return false, false
		case running && l.asked[t] == nil:
		case m.seen != nil || !slices.Contains(sizeNeutral, t):
			surely = false
		}
	}
	return true, surely
}

// labelsOf returns the labels of a machine that suits, in each place.
func (l *layout) labelsOf(m *machine) []cluster.Labels {
	traits := map[string]string{}
	if m.seen != nil {
		for key, value := range m.seen.Labels.All() {
			if traitOf(canonical(key)) != "" {
				traits[key] = value
			}
		}
	}
	for _, key := range slices.AppendSeq([]string{v1.LabelInstanceTypeStable, v1.LabelArchStable}, maps.Keys(l.wanted)) {
		t := traitOf(key)
		if value, known := m.traits[t]; known {
			traits[key] = value
		} else if usual := l.traits[t].among("amd64", "arm64"); t == traitArch && len(usual) > 0 {
			traits[key] = usual[0]
		} else if !l.traits[t].allowsAbsence() {
			traits[key] = l.traits[t].examples()[0]
		}
	}
	sets := make([]cluster.Labels, len(l.places))
	for i, place := range l.places {
		labels := maps.Clone(place)
		maps.Copy(labels, traits)
		for _, alias := range l.spelt {
			if value, ok := labels[canonical(alias)]; ok {
				labels[alias] = value
			}
		}
		sets[i] = cluster.LabelsOf(labels)
	}
	return sets
}
