package pool

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	// A GKE pool has one instance group a zone. Both the cluster's and the pool's name may be cut short
	// in the stem, so only the hash, which its instances repeat, is sure to tell pools apart.
	gkeName = regexp.MustCompile(`^(gk[e3]-.+)-[0-9a-f]{8}-[0-9a-z]+$`)
	gceZone = regexp.MustCompile(`/zones/([^/]+)/`)

	// These hold the pool's whole name: EKS managed, eksctl self-managed and AKS.
	namedAfterPool = regexp.MustCompile(`^(?:eks-(.+?)-[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?` +
		`|eksctl-.+?-nodegroup-(.+)-NodeGroup-\w+` +
		`|aks-([a-z0-9]+)-\d+-vmss)$`)
)

// group is a Cluster Autoscaler node group with the nodes found to be in it.
type group struct {
	cluster.NodeGroup
	short      string // the name without a URL's path
	stem, zone string // on GKE
	nodeIDs    []int
}

// matchGroups finds each node's group, and returns the nodes that have none too.
func (s *Set) matchGroups(status *cluster.AutoscalerStatus, nodeIDs []int) (groups []*group, unclaimed []int) {
	byInstance, byPool := map[string][]*group{}, map[string][]*group{}
	for _, nodeGroup := range status.Groups {
		g := &group{NodeGroup: nodeGroup, short: path.Base(nodeGroup.Name)}
		g.stem, g.zone = captured(gkeName, g.short), captured(gceZone, g.Name)
		instances, pool := strings.ToLower(strings.TrimSuffix(g.short, "-grp")), s.poolNamedBy(g)
		byInstance[instances], byPool[pool] = append(byInstance[instances], g), append(byPool[pool], g)
		groups = append(groups, g)
	}
	for _, id := range nodeIDs {
		node, f := s.x.Nodes[id], &s.facts[id]
		candidates := byInstance[instancePrefix(node)]
		if candidates == nil && !gkeName.MatchString(node.Name) {
			if candidates = byPool[f.cloudPool]; candidates == nil {
				candidates = byPool[f.pool]
			}
		}
		if candidates == nil {
			unclaimed = append(unclaimed, id)
			continue
		}
		g := candidates[max(0, slices.IndexFunc(candidates, func(g *group) bool { return g.zone == f.zone && g.Target > 0 }))]
		g.nodeIDs = append(g.nodeIDs, id)
	}
	return groups, unclaimed
}

// poolNamedBy returns the pool name that a group's name holds, or else the group's own.
func (s *Set) poolNamedBy(g *group) string {
	for rest := g.stem; rest != ""; {
		if _, rest, _ = strings.Cut(rest, "-"); s.byName[rest] != nil {
			return rest
		}
	}
	return cmp.Or(captured(namedAfterPool, g.short), g.short)
}

// instancePrefix returns the part of a machine's name that it takes from its group, in lower case.
func instancePrefix(node *cluster.Node) string {
	id := strings.ToLower(node.ProviderID)
	if _, rest, ok := strings.Cut(id, "/virtualmachinescalesets/"); ok {
		scaleSet, _, _ := strings.Cut(rest, "/")
		return scaleSet
	}
	name := node.Name
	if strings.HasPrefix(id, "gce://") {
		name = path.Base(id)
	}
	return name[:max(0, strings.LastIndexByte(name, '-'))]
}

// captured returns what the pattern's one matching group took, or "".
func captured(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// siblingOf returns a group of the same GKE pool in another zone, which shows what the nodes of a group
// with none would be like. It returns nil unless the stem points at one pool that lacks the zone.
func (s *Set) siblingOf(g *group, sameStem []*group) *group {
	var sibling *group
	for _, other := range sameStem {
		if len(other.nodeIDs) == 0 {
			continue
		}
		if other.zone == g.zone || sibling != nil && s.cloudPoolOf(other) != s.cloudPoolOf(sibling) {
			return nil
		}
		sibling = other
	}
	return sibling
}

func (s *Set) cloudPoolOf(g *group) string { return s.facts[g.nodeIDs[0]].cloudPool }
