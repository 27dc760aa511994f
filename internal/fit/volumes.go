package fit

import (
	"cmp"
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Storage is what a set of claims asks of a pod's node.
type Storage struct {
	refused, doubt, blind *Cause

	selectors []*v1.NodeSelector
	nodes     NodeSet       // that the selectors allow; nil for all
	onePod    []cluster.Key // ReadWriteOncePod claims
	oneNode   []cluster.Key // claims on disks that attach to one node at a time
	attached  []attachment
}

// attachment is a claim that counts against a CSI driver's limit.
type attachment struct {
	claim  cluster.Key
	driver string
}

// Storage looks up claims and their volumes.
func (c *Cluster) Storage(namespace string, claims []string) Storage {
	var s Storage
	if len(claims) == 0 {
		return s
	}
	if s.blind = c.Unread(cluster.Claims, cluster.Volumes); s.blind != nil {
		return s
	}
	for _, name := range claims {
		c.addClaim(&s, cluster.Key{Namespace: namespace, Name: name})
	}
	if len(s.selectors) > 0 {
		s.nodes = c.selected(s.selectors)
	}
	if len(s.attached) > 0 {
		s.doubt = cmp.Or(s.doubt, c.Unread(cluster.CSINodes))
	}
	return s
}

// HasClaim reports whether a claim exists.
func (c *Cluster) HasClaim(key cluster.Key) bool { return c.claims[key] != nil || c.isMounted(key) }

// isMounted proves that a claim exists, as one that a running pod uses cannot be removed.
func (c *Cluster) isMounted(key cluster.Key) bool {
	return slices.ContainsFunc(c.claimUsers[key], func(r resident) bool { return r.Phase == v1.PodRunning })
}

func (c *Cluster) addClaim(s *Storage, key cluster.Key) {
	claim := c.claims[key]
	switch {
	case !c.HasClaim(key):
		s.refused = causef(Volume, "PersistentVolumeClaim %s does not exist", key.Name)
		return
	case claim == nil:
		s.doubt = causef(SourceUnread, "PersistentVolumeClaim %s is in use but was not read", key.Name)
		return
	case claim.Lost:
		s.refused = causef(Volume, "PersistentVolumeClaim %s is lost or being deleted", key.Name)
		return
	}
	if claim.OnePod {
		s.onePod = append(s.onePod, key)
	}
	volume := c.volumes[cluster.Key{Name: claim.Volume}]
	switch {
	case claim.Volume == "":
		s.doubt = causef(UnboundVolume, "PersistentVolumeClaim %s is not bound, and provisioning is not modelled", key.Name)
		return
	case volume == nil:
		s.doubt = causef(SourceUnread, "PersistentVolume %s of claim %s was not read", claim.Volume, key.Name)
		return
	}
	if volume.NodeAffinity != nil {
		s.selectors = append(s.selectors, volume.NodeAffinity)
	}
	s.selectors = append(s.selectors, zoneSelectors(volume)...)
	if volume.OneNode && !claim.OnePod {
		s.oneNode = append(s.oneNode, key)
	}
	if volume.Driver != "" {
		s.attached = append(s.attached, attachment{key, volume.Driver})
	}
}

// zoneSelectors writes the VolumeZone filter as node selectors.
func zoneSelectors(volume *cluster.Volume) []*v1.NodeSelector {
	lacks := func(key string) v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpDoesNotExist}
	}
	var selectors []*v1.NodeSelector
	for i, key := range cluster.ZoneLabels {
		list, ok := volume.Zones[key]
		if !ok {
			continue
		}
		values, stable := strings.Split(list, "__"), cluster.ZoneLabels[i&^1]
		var unzoned []v1.NodeSelectorRequirement
		for _, other := range cluster.ZoneLabels {
			unzoned = append(unzoned, lacks(other))
		}
		selectors = append(selectors, &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{
			{MatchExpressions: []v1.NodeSelectorRequirement{labelIn(key, values...)}},
			{MatchExpressions: []v1.NodeSelectorRequirement{lacks(key), labelIn(stable, values...)}},
			{MatchExpressions: unzoned},
		}})
	}
	return selectors
}

// Mount takes on what keeps a pod from using the storage, or us from telling.
func (p *Pod) Mount(s Storage) {
	p.Refused, p.Doubt, p.Blind = cmp.Or(p.Refused, s.refused), cmp.Or(p.Doubt, s.doubt), cmp.Or(p.Blind, s.blind)
}

// SameNodes reports whether two sets of claims allow the same nodes.
func (s *Storage) SameNodes(other *Storage) bool { return slices.Equal(s.nodes, other.nodes) }

// addOnePodRule keeps a ReadWriteOncePod claim to one pod in the whole cluster.
func (b *Board) addOnePodRule() {
	var users []resident
	for _, key := range b.Pod.storage.onePod {
		users = append(users, b.c.claimUsers[key]...)
	}
	if len(b.Pod.storage.onePod) > 0 {
		b.exclude(Volume, b.c.whole, users, true)
	}
}

// findDiskHolders notes who has the pod's ReadWriteOnce disks. The scheduler ignores these, but a
// pod on another node waits for the disk for as long as they keep it.
func (b *Board) findDiskHolders() {
	for _, key := range b.Pod.storage.oneNode {
		holders := slices.DeleteFunc(slices.Clone(b.c.claimUsers[key]), func(r resident) bool { return r.Phase != v1.PodRunning || b.view.gone(r.Pod) })
		// Pods running on two nodes show that its driver does not mind.
		if slices.ContainsFunc(holders, func(r resident) bool { return r.node != holders[0].node }) {
			continue
		}
		b.oneNodeDisk, b.diskHolders = key.Name, append(b.diskHolders, holders...)
	}
}

// attachRoomOn returns how many more volumes a driver can attach to each node.
func (c *Cluster) attachRoomOn(driver string) []int64 {
	if room := c.attachRoom[driver]; room != nil {
		return room
	}
	room := slices.Repeat([]int64{math.MaxInt32}, len(c.Nodes))
	for _, node := range c.CSINodes {
		for _, limit := range node.Limits {
			if id, ok := c.NodeID(node.Name); ok && limit.Driver == driver {
				room[id] = int64(limit.Count)
			}
		}
	}
	for key, users := range c.claimUsers {
		if claim := c.claims[key]; claim == nil || c.volumes[cluster.Key{Name: claim.Volume}] == nil || c.volumes[cluster.Key{Name: claim.Volume}].Driver != driver {
			continue
		}
		for i, user := range users {
			if i == 0 || user.node != users[i-1].node { // users are in node order
				room[user.node]--
			}
		}
	}
	c.attachRoom[driver] = room
	return room
}

// attachCap is a cautious figure for how many new pods a node can attach volumes for, given how many
// old ones it holds. It counts every volume of the pod against each of their drivers.
func (b *Board) attachCap(node, olds int) int64 {
	limit := int64(unlimited)
	shared, own := b.Pod.storage.attached, b.Variants[0].attached
	if b.IgnoreAttachLimits || len(shared)+len(own) == 0 {
		return limit
	}
	var absent int64
	for _, a := range shared {
		if !slices.ContainsFunc(b.c.claimUsers[a.claim], func(r resident) bool { return r.node == node }) {
			absent++
		}
	}
	for _, a := range slices.Concat(shared, own) {
		switch room := b.c.attachRoomOn(a.driver)[node] - absent; {
		case room < 0 && (absent > 0 || len(own) > 0):
			limit = 0
		case len(own) > 0:
			limit = min(limit, room/int64(len(own))+int64(olds))
		}
	}
	b.AttachLimited = b.AttachLimited || limit < b.Want
	return limit
}
