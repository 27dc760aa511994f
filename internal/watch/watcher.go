// Package watch turns a live cluster into snapshots. It is the only package that talks to the API server,
// and it only reads.
package watch

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Options adjust Start and Once.
type Options struct {
	Logger *slog.Logger // nil logs nothing

	// StaleAfter is how long a source's objects stay in Start's snapshots after it has gone down.
	StaleAfter time.Duration

	// Progress is told, now and then, how many objects Once has read. Calls do not overlap.
	Progress func(objects int)
	// UsageOnNode makes Once also read the usage of the pods on this node.
	UsageOnNode string
}

// Watcher follows a cluster. Its methods are safe for concurrent use and never wait for the API server.
type Watcher struct {
	log        *slog.Logger
	staleAfter time.Duration
	stores     map[cluster.Source]*store
	done       chan struct{}

	mu       sync.Mutex
	scales   map[cluster.Ref]cluster.Scale // nil until first read
	apis     map[cluster.MetricsAPI]bool   // nil until first read
	required time.Time                     // when every required source had been tried
	marks    []mark                        // of snapshot
	snapshot *cluster.Snapshot             // nil when it has to be built again
	version  uint64
}

// mark is all that a source contributes to the identity of a snapshot.
type mark struct {
	state   cluster.SourceState
	changes uint64
}

// Start follows the cluster until ctx ends. It fails only on a bad config: a server that is away is retried.
func Start(ctx context.Context, config *rest.Config, options Options) (*Watcher, error) {
	w := &Watcher{
		log:        cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		staleAfter: options.StaleAfter,
		stores:     map[cluster.Source]*store{},
		done:       make(chan struct{}),
	}
	config = rest.CopyConfig(config)
	config.DisableCompression = true // inflating a list would cost more than all else that is done with it
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	for _, kind := range cluster.Kinds {
		w.stores[kind.Source] = &store{kind: kind, log: w.log.With("resource", kind.Source), staleAfter: w.staleAfter}
	}
	wakeUsage, wakeScales, wakeAPIs := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	w.stores[cluster.HPAs].onChange = func() {
		for _, wake := range []chan struct{}{wakeUsage, wakeScales, wakeAPIs} {
			select {
			case wake <- struct{}{}:
			default:
			}
		}
	}

	var loops sync.WaitGroup
	for source, s := range w.stores {
		r := newReader(c, s.kind)
		switch source {
		case cluster.NodeMetrics:
			loops.Go(func() { (&poller{reader: r, store: s}).run(ctx) })
		case cluster.PodMetrics:
			loops.Go(func() { w.pollPodUsage(ctx, &poller{reader: r, store: s}, wakeUsage) })
		default:
			loops.Go(func() { (&follower{reader: r, store: s}).run(ctx) })
		}
	}
	loops.Go(func() { w.pollScales(ctx, c, wakeScales) })
	loops.Go(func() { w.pollMetricsAPIs(ctx, c, wakeAPIs) })
	go func() {
		loops.Wait()
		c.http.CloseIdleConnections()
		close(w.done)
	}()
	return w, nil
}

// Done is closed once the context has ended and every request with it.
func (w *Watcher) Done() <-chan struct{} { return w.done }

// Up tells for each source whether it is readable and current. An optional source has an entry only
// if the cluster is known to have it.
func (w *Watcher) Up() map[cluster.Source]bool {
	up, now := map[cluster.Source]bool{}, time.Now()
	for source, s := range w.stores {
		if status := s.status(now); status.exists {
			up[source] = status.up
		}
	}
	return up
}

// CurrentAt returns when the snapshot's objects were last known to be current: now, unless a required
// source is down and its objects are still in use.
func (w *Watcher) CurrentAt() time.Time {
	now := time.Now()
	oldest := now
	for _, s := range w.stores {
		if status := s.status(now); !s.kind.Optional && !status.up && !status.confirmed.IsZero() && status.state != cluster.Denied && status.confirmed.Before(oldest) {
			oldest = status.confirmed
		}
	}
	return oldest
}

// Snapshot returns the cluster as last seen, and a version that moves only when the snapshot differs from
// the one before. It is nil until every source has been listed, denied or has failed, and one at least
// has been listed or denied.
func (w *Watcher) Snapshot() (*cluster.Snapshot, uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.version == 0 && !w.hasFirstPicture(now) {
		return nil, 0
	}
	marks := make([]mark, len(cluster.Kinds))
	for i, kind := range cluster.Kinds {
		status := w.stores[kind.Source].status(now)
		marks[i] = mark{status.state, status.changes}
	}
	if w.snapshot == nil || !slices.Equal(marks, w.marks) {
		w.snapshot, w.marks = w.build(marks), marks
		w.version++
	}
	return w.snapshot, w.version
}

func (w *Watcher) hasFirstPicture(now time.Time) bool {
	reached, optionalTried := false, w.scales != nil && w.apis != nil
	for _, s := range w.stores {
		status := s.status(now)
		switch {
		case s.kind.Optional:
			optionalTried = optionalTried && status.tried
		case !status.tried:
			return false
		default:
			reached = reached || status.state != cluster.Failing
		}
	}
	if !reached {
		return false
	}
	w.required = cmp.Or(w.required, now)
	return optionalTried || now.Sub(w.required) >= optionalWait
}

func (w *Watcher) build(marks []mark) *cluster.Snapshot {
	snapshot := &cluster.Snapshot{Scales: w.scales, MetricsAPIs: w.apis, Sources: map[cluster.Source]cluster.SourceState{}}
	for i, kind := range cluster.Kinds {
		if state := marks[i].state; state != cluster.Read {
			snapshot.Sources[kind.Source] = state
			continue
		}
		if kind.Source == cluster.Pods {
			snapshot.Pods = slices.Grow(snapshot.Pods, w.stores[kind.Source].size())
		}
		w.stores[kind.Source].each(func(object cluster.Object) { addTo(snapshot, kind, object) })
	}
	return snapshot
}
