package watch

import (
	"reflect"

	"k8s.io/utils/third_party/forked/golang/btree"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// objectSet holds objects in order of key, which spares each evaluation a sort. A nil one is empty.
type objectSet btree.BTree[cluster.Object]

func newObjectSet() *objectSet {
	const degree = 32
	return (*objectSet)(btree.New(degree, func(a, b cluster.Object) bool { return a.ObjectKey().Compare(b.ObjectKey()) < 0 }))
}

func (s *objectSet) tree() *btree.BTree[cluster.Object] { return (*btree.BTree[cluster.Object])(s) }

func (s *objectSet) len() int {
	if s == nil {
		return 0
	}
	return s.tree().Len()
}

// find returns the object with the same key as another, or nil.
func (s *objectSet) find(like cluster.Object) cluster.Object {
	if s == nil {
		return nil
	}
	object, _ := s.tree().Get(like)
	return object
}

func (s *objectSet) all(yield func(cluster.Object) bool) {
	if s != nil {
		s.tree().Ascend(yield)
	}
}

// listing gathers a list apart from the store, which goes on serving the one before.
type listing struct {
	old, objects *objectSet
	hasNew       bool // an object is not in old, or differs from it
}

func newListing(old *objectSet) *listing { return &listing{old: old, objects: newObjectSet()} }

// add keeps the old object where it can, so that listing again does not double the memory.
func (l *listing) add(object cluster.Object) {
	if cluster.Implied(object) {
		return
	}
	if old := l.old.find(object); reflect.DeepEqual(old, object) {
		object = old
	} else {
		l.hasNew = true
	}
	l.objects.tree().ReplaceOrInsert(object)
}

func (l *listing) changed() bool { return l.hasNew || l.objects.len() != l.old.len() }
