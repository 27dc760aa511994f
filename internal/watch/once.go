package watch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Once lists the cluster. A source that is denied, and an optional one that fails, are marked so in the
// snapshot; any other failure is an error.
func Once(ctx context.Context, config *rest.Config, options Options) (*cluster.Snapshot, error) {
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	defer c.http.CloseIdleConnections()
	// An address that swallows packets should not keep a person waiting as long as a list may take.
	if _, err := getJSON[struct{}](ctx, c, "/version"); err != nil && codeOf(err) == 0 {
		return nil, fmt.Errorf("cannot reach the API server at %s: %w", c.base.Redacted(), err)
	}
	o := &oneShot{client: c, options: options, snapshot: &cluster.Snapshot{Sources: map[cluster.Source]cluster.SourceState{}}}

	lists, listCtx := errgroup.WithContext(ctx)
	for _, kind := range cluster.Kinds {
		if !isPolled(kind) {
			lists.Go(func() error { return o.read(listCtx, kind, usageScope{}) })
		}
	}
	if err := lists.Wait(); err != nil {
		return nil, err
	}

	scope := usageScope{namespacesOf(o.snapshot.HPAs), len(o.snapshot.Namespaces)}
	for _, pod := range o.snapshot.Pods {
		if pod.Node != "" && pod.Node == options.UsageOnNode {
			scope.namespaces.Insert(pod.Namespace)
		}
	}
	// None of these can fail the whole: what they cannot read is marked so, or has no entry.
	var optional sync.WaitGroup
	optional.Go(func() { _ = o.read(ctx, cluster.KindOf(cluster.NodeMetrics), scope) })
	optional.Go(func() { _ = o.read(ctx, cluster.KindOf(cluster.PodMetrics), scope) })
	optional.Go(func() { o.snapshot.Scales, _ = c.readScales(ctx, scaleTargets(o.snapshot.HPAs)) })
	// All of them, as a manifest to be previewed may use one that no live HPA does.
	optional.Go(func() { o.snapshot.MetricsAPIs = c.servedAPIs(ctx, sets.KeySet(metricsVersions)) })
	optional.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return o.snapshot, nil
}

type oneShot struct {
	*client
	options Options

	mu       sync.Mutex
	snapshot *cluster.Snapshot
	count    int
}

func (o *oneShot) read(ctx context.Context, kind *cluster.Kind, scope usageScope) error {
	listed := newListing(nil)
	var err error
	if r := newReader(o.client, kind); isPolled(kind) {
		_, err = r.listUsage(ctx, scope, listed)
	} else {
		_, err = r.listPages(ctx, "", func(object cluster.Object) {
			listed.add(object)
			o.progress()
		})
	}

	state := cluster.Read
	if err != nil {
		state = o.stateAfter(ctx, kind, err)
		if state == cluster.Failing && !kind.Optional {
			return fmt.Errorf("listing %s at %s: %w", kind.Source, o.base.Redacted(), err)
		}
		cmp.Or(o.options.Logger, slog.New(slog.DiscardHandler)).Debug("Source not read", "resource", kind.Source, "err", err)
	} else if kind.Only != nil && listed.objects.len() == 0 {
		state = cluster.Absent
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if state != cluster.Read {
		o.snapshot.Sources[kind.Source] = state
		return nil
	}
	for object := range listed.objects.all {
		addTo(o.snapshot, kind, object)
	}
	return nil
}

func (o *oneShot) progress() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.count++; o.count%pageSize == 0 && o.options.Progress != nil {
		o.options.Progress(o.count)
	}
}
