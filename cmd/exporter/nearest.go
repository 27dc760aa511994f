package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/render"
)

const (
	suggestions = 3
	// longestName is the API's limit; comparing longer ones would take quadratic time for nothing.
	longestName = 253
)

// nearest spells the few objects whose names are closest to the wanted one.
func nearest(wanted cluster.Ref, objects []cluster.Ref) []string {
	distances := map[string]int{}
	for _, ref := range objects {
		if max(len(ref.Name), len(wanted.Name)) > longestName {
			continue
		}
		distance, allowed := editDistance(strings.ToLower(wanted.Name), ref.Name), 1+len(wanted.Name)/4
		// A part of the name, or the name of one of its pods.
		if strings.Contains(ref.Name, wanted.Name) || strings.HasPrefix(wanted.Name, ref.Name+"-") {
			distance = min(distance, allowed)
		}
		if distance > allowed {
			continue
		}
		distance *= 3 // so that kind and namespace only break ties
		for _, differs := range []bool{ref.Type() != wanted.Type(), ref.Namespace != wanted.Namespace} {
			if differs {
				distance++
			}
		}
		distances[render.Arguments(ref)] = distance
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	return near[:min(len(near), suggestions)]
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		before, previous, row = previous, row, before
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
