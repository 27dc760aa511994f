package fit

import (
	"math/bits"
	"slices"
)

// NodeSet is a set of positions in the index's node list. Filtering 5,000 nodes is then 79 word operations.
// The methods that return a set change their receiver, so clone what is shared first.
type NodeSet []uint64

// NewNodeSet returns a set of the given members, for a cluster of so many nodes.
func NewNodeSet(nodes int, members ...int) NodeSet {
	s := make(NodeSet, (nodes+63)/64)
	for _, id := range members {
		s.add(id)
	}
	return s
}

func (s NodeSet) add(id int)     { s[id/64] |= 1 << (id % 64) }
func (s NodeSet) remove(id int)  { s[id/64] &^= 1 << (id % 64) }
func (s NodeSet) clone() NodeSet { return slices.Clone(s) }
func (s NodeSet) isEmpty() bool  { return !s.meets(s) }

// Has reports whether a node is in the set.
func (s NodeSet) Has(id int) bool { return s[id/64]&(1<<(id%64)) != 0 }

func (s NodeSet) put(id int, member bool) {
	if member {
		s.add(id)
	} else {
		s.remove(id)
	}
}

func (s NodeSet) and(other NodeSet) NodeSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

func (s NodeSet) or(other NodeSet) NodeSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s NodeSet) minus(other NodeSet) NodeSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

func (s NodeSet) meets(other NodeSet) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Len counts the members.
func (s NodeSet) Len() int { return s.Shared(s) }

// Shared counts the members that are in both sets.
func (s NodeSet) Shared(other NodeSet) int {
	n := 0
	for i := range s {
		n += bits.OnesCount64(s[i] & other[i])
	}
	return n
}

// All yields the members in order.
func (s NodeSet) All(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}
