package cluster

import (
	"hash/maphash"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"
)

// recentStrings is a cache of fixed size. A collision only costs a copy that could have been shared.
var recentStrings [1 << 15]atomic.Pointer[string]

// intern lets the many objects that repeat a string share its bytes. The unique package would forget
// a string at each collection unless its handle were kept too.
func intern[S ~string](s S) S {
	if s == "" {
		return ""
	}
	slot := &recentStrings[maphash.String(digestSeeds[0], string(s))%uint64(len(recentStrings))]
	if known := slot.Load(); known != nil && *known == string(s) {
		return S(*known)
	}
	own := strings.Clone(string(s)) // s may be part of something larger
	slot.Store(&own)
	return S(own)
}

// digest stands for some bytes within this process. At 128 bits a collision is not a practical concern.
type digest [2]uint64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(data []byte) digest {
	return digest{maphash.Bytes(digestSeeds[0], data), maphash.Bytes(digestSeeds[1], data)}
}

// SharedValues hands out one value for each key, and forgets it once no object uses it.
type SharedValues[V any] struct {
	mu     sync.Mutex
	values map[digest]weak.Pointer[V]
}

// Get returns the value that is in use for a key, or else what build returns, which may be nil.
func (s *SharedValues[V]) Get(key []byte, build func() *V) *V {
	id := digestOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	value := s.values[id].Value()
	if value != nil {
		return value
	}
	if value = build(); value == nil {
		return nil
	}
	if s.values == nil {
		s.values = map[digest]weak.Pointer[V]{}
	}
	s.values[id] = weak.Make(value)
	runtime.AddCleanup(value, s.forget, id)
	return value
}

func (s *SharedValues[V]) forget(id digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The key may have been given a new value since the old one was collected.
	if s.values[id].Value() == nil {
		delete(s.values, id)
	}
}
