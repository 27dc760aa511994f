package watch

import (
	"reflect"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// objectSet holds objects in order of key. A map would take five times the memory, and an insertion
// among 150,000 moves about a megabyte.
type objectSet []cluster.Object

func (s objectSet) find(key cluster.Key) (int, bool) {
	return slices.BinarySearchFunc(s, key, func(object cluster.Object, key cluster.Key) int { return object.ObjectKey().Compare(key) })
}

// listing gathers a list apart from the store, which goes on serving the one before.
type listing struct {
	old, objects objectSet
	next         int // where in old the next object is likely to be
}

// add keeps the old object where it can, so that listing again does not double the memory.
func (l *listing) add(object cluster.Object) {
	if cluster.Implied(object) {
		return
	}
	key := object.ObjectKey()
	i, found := l.next, l.next < len(l.old) && l.old[l.next].ObjectKey() == key
	if !found {
		i, found = l.old.find(key)
	}
	if found && reflect.DeepEqual(l.old[i], object) {
		object = l.old[i]
	}
	l.objects, l.next = append(l.objects, object), i+1
}

func (l *listing) sorted() objectSet {
	slices.SortFunc(l.objects, func(a, b cluster.Object) int { return a.ObjectKey().Compare(b.ObjectKey()) })
	return slices.CompactFunc(l.objects, func(a, b cluster.Object) bool { return a.ObjectKey() == b.ObjectKey() })
}
