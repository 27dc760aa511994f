package files

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// identity is what a repeated object has in common with its other copies.
type identity struct {
	kind *cluster.Kind
	key  cluster.Key
}

// entry is an object, with its position in the input so that the result does not depend on which
// goroutine is faster.
type entry[T any] struct {
	position int
	value    T
}

// keepLast files an entry, unless a later copy is there already.
func keepLast[K comparable, T any](entries map[K]entry[T], key K, position int, value T) {
	if old, ok := entries[key]; !ok || old.position <= position {
		entries[key] = entry[T]{position, value}
	}
}

// gathered is what the decoding goroutines have found.
type gathered struct {
	mu       sync.Mutex
	objects  map[identity]entry[cluster.Object]
	scales   map[cluster.Ref]entry[cluster.Scale]
	unranked []*cluster.Pod // see resolvePriorities
	savedAt  time.Time
	failure  entry[error] // the first in the input
	failed   atomic.Bool
}

var errStopped = errors.New("stopped by an earlier error")

func load(as purpose, split func(*splitter) error) (*cluster.Snapshot, error) {
	all := gathered{objects: map[identity]entry[cluster.Object]{}, scales: map[cluster.Ref]entry[cluster.Scale]{}}
	queue := make(chan *batch, 8)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) { // one splitter keeps no more busy
		workers.Go(func() {
			d := decoder{purpose: as}
			for b := range queue {
				all.decode(&d, b)
			}
		})
	}
	count, next := 0, batches.Get().(*batch)
	err := split(&splitter{purpose: as, emit: func(object rawObject) error {
		if count++; count > maxObjects {
			return errTooMany
		}
		if !next.hasRoomFor(object) {
			queue <- next
			next = batches.Get().(*batch)
		}
		next.add(count, object)
		if all.failed.Load() {
			return errStopped
		}
		return nil
	}})
	queue <- next
	close(queue)
	workers.Wait()
	if err := cmp.Or(all.failure.value, err); err != nil {
		return nil, err
	}
	return all.snapshot(as.manifests), nil
}

func (g *gathered) decode(d *decoder, b *batch) {
	defer b.release()
	for _, object := range b.objects {
		if err := d.decode(object.value, 0, func(found decoded) { g.add(object.position, found) }); err != nil {
			g.fail(object.position, &inputError{object.value.place, err})
			return
		}
	}
}

func (g *gathered) add(position int, found decoded) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if found.object != nil {
		keepLast(g.objects, identity{found.kind, found.object.ObjectKey()}, position, found.object)
	}
	if found.needsPriority {
		g.unranked = append(g.unranked, found.object.(*cluster.Pod))
	}
	if found.scale != nil {
		keepLast(g.scales, found.scaled, position, *found.scale)
	}
	if found.seenAt.After(g.savedAt) {
		g.savedAt = found.seenAt
	}
}

func (g *gathered) fail(position int, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failed.Store(true)
	if g.failure.value == nil || position < g.failure.position {
		g.failure = entry[error]{position, err}
	}
}

func (g *gathered) snapshot(manifests bool) *cluster.Snapshot {
	snapshot := &cluster.Snapshot{Sources: map[cluster.Source]cluster.SourceState{}, Scales: map[cluster.Ref]cluster.Scale{}}
	if !manifests {
		snapshot.SavedAt = g.savedAt.UTC()
		for _, kind := range cluster.Kinds {
			snapshot.Sources[kind.Source] = cluster.NotSaved
		}
	}
	ordered := make([]entry[identity], 0, len(g.objects))
	for id, object := range g.objects {
		ordered = append(ordered, entry[identity]{object.position, id})
	}
	slices.SortFunc(ordered, func(a, b entry[identity]) int {
		if a.position != b.position {
			return a.position - b.position
		}
		return cmp.Or(a.value.key.Compare(b.value.key), cmp.Compare(a.value.kind.Source, b.value.kind.Source))
	})
	for _, e := range ordered {
		e.value.kind.Add(snapshot, g.objects[e.value].value)
		delete(snapshot.Sources, e.value.kind.Source)
	}
	for ref, scale := range g.scales {
		snapshot.Scales[ref] = scale.value
	}
	resolvePriorities(g.unranked, snapshot.PriorityClasses)
	return snapshot
}
