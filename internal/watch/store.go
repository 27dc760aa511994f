package watch

import (
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// store holds the objects of one source, and how far they can be trusted. One goroutine writes to it,
// and may read objects without the lock.
type store struct {
	kind       *cluster.Kind
	log        *slog.Logger
	staleAfter time.Duration
	onChange   func()

	mu        sync.Mutex
	objects   *objectSet // nil until listed, and while the source is absent
	changes   uint64
	confirmed time.Time           // when the objects were last known to be current
	fault     cluster.SourceState // Read while there is none
	withdraw  time.Time           // when a fault ends the trust in the objects
	tried     bool                // it has been listed, or has failed
	exists    bool                // the cluster is known to have it
	logged    cluster.SourceState
}

// status is a store as a Snapshot and headroom_source_up see it.
type status struct {
	state     cluster.SourceState
	changes   uint64
	confirmed time.Time
	up        bool
	tried     bool
	exists    bool
}

func (s *store) status(now time.Time) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := status{changes: s.changes, confirmed: s.confirmed, tried: s.tried, exists: s.exists || !s.kind.Optional}
	silentFrom := s.confirmed.Add(silenceLimit)
	stale := now.After(silentFrom.Add(s.staleAfter)) || s.fault != cluster.Read && !now.Before(s.withdraw)
	switch {
	case s.objects != nil && !stale && s.kind.Only != nil && s.objects.len() == 0:
		out.state, out.exists = cluster.Absent, false
	case s.objects != nil && !stale:
		out.up = s.fault == cluster.Read && now.Before(silentFrom)
	case s.fault != cluster.Read:
		out.state = s.fault
	default:
		out.state = cluster.Failing
	}
	return out
}

func (s *store) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects.len()
}

func (s *store) each(visit func(cluster.Object)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for object := range s.objects.all {
		visit(object)
	}
}

func (s *store) replace(l *listing) {
	s.update(l.changed(), func() { s.objects, s.tried = l.objects, true })
}

func (s *store) put(object cluster.Object) {
	switch {
	case cluster.Implied(object):
		s.remove(object)
	case reflect.DeepEqual(s.objects.find(object), object):
		s.confirm()
	default:
		s.update(true, func() { s.objects.tree().ReplaceOrInsert(object) })
	}
}

func (s *store) remove(object cluster.Object) {
	s.update(s.objects.find(object) != nil, func() { s.objects.tree().Delete(object) })
}

// confirm records that the objects are current.
func (s *store) confirm() { s.update(false, func() {}) }

func (s *store) update(changed bool, change func()) {
	s.mu.Lock()
	change()
	if changed {
		s.changes++
	}
	s.confirmed, s.fault, s.exists = time.Now(), cluster.Read, s.kind.Only == nil || s.objects.len() > 0
	s.mu.Unlock()
	if s.onChange != nil {
		s.onChange()
	}
}

// fail records a fault. The objects stay in use for the grace period, counted from the first of a run.
func (s *store) fail(fault cluster.SourceState, err error, grace time.Duration) {
	now := time.Now()
	s.mu.Lock()
	if s.fault == cluster.Read || grace == 0 {
		s.withdraw = now.Add(grace)
	}
	switch {
	case fault == cluster.Absent:
		s.objects, s.exists = nil, false
	case fault == cluster.Denied:
		s.exists = s.exists || s.kind.Only == nil // whether one named object exists stays unknown
	case grace == 0:
		s.exists = true // the server answers, and only this part of it does not
	case s.fault == cluster.Absent:
		fault = cluster.Absent // an outage installs nothing
	}
	s.fault, s.tried = fault, true
	exists := s.exists
	s.mu.Unlock()
	s.logOnce(fault, err, exists || !s.kind.Optional)
	if s.onChange != nil {
		s.onChange()
	}
}

// recovered lets the next fault be logged.
func (s *store) recovered() { s.logOnce(cluster.Read, nil, true) }

func (s *store) logOnce(state cluster.SourceState, err error, exists bool) {
	if state == s.logged {
		return
	}
	s.logged = state
	switch {
	case state == cluster.Read:
		s.log.Info("Source is readable")
	case state == cluster.Denied && exists:
		s.log.Warn("Permission denied; the answers that need this source are left out until it is granted", "needs", permission(s.kind), "err", err)
	case state == cluster.Denied:
		s.log.Info("Not allowed to look for an optional source", "needs", permission(s.kind))
	case state == cluster.Failing && exists:
		s.log.Warn("Cannot read source; retrying", "err", err)
	default:
		s.log.Debug("Optional source not found", "err", err)
	}
}

// permission words the RBAC rule that reading a kind takes.
func permission(kind *cluster.Kind) string {
	resource := strings.TrimSuffix(kind.Resource+"."+kind.Group, ".")
	switch {
	case kind.Only != nil:
		return "list and watch on " + resource + "/" + kind.Only.Name + " in namespace " + kind.Only.Namespace
	case isPolled(kind):
		return "list on " + resource + ", cluster-wide"
	}
	return "list and watch on " + resource + ", cluster-wide"
}
