package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Unmatched has a sentence for each flag that names nothing in the cluster. It may be misspelt, or its pool may be at zero.
func (s *Set) Unmatched() []string { return s.unmatched }

// findUnmatched comes before declare, which makes up the elastic pools that it does not find.
func (s *Set) findUnmatched(opts Options) []string {
	var sentences []string
	if opts.Label != "" && !slices.ContainsFunc(s.x.Nodes, func(n *cluster.Node) bool { return n.Labels.Get(opts.Label) != "" }) &&
		!slices.ContainsFunc(s.x.NodePools, func(p *cluster.NodePool) bool { return p.Labels.Get(opts.Label) != "" }) {
		sentences = append(sentences, fmt.Sprintf("No node has the label %q, which --pool.label names", opts.Label))
	}
	check := func(flag string, names []string) {
		for _, name := range names {
			if s.byName[name] == nil && name != Unseen {
				sentences = append(sentences, fmt.Sprintf("No node is in the pool %q, which %s names. The pools are: %s",
					name, flag, strings.Join(slices.Sorted(maps.Keys(s.byName)), ", ")))
			}
		}
	}
	check("--pool.elastic", opts.Elastic)
	check("--pool.fixed", opts.Fixed)
	return sentences
}
