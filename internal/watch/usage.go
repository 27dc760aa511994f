package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// usageScope is the namespaces whose pods' usage is needed.
type usageScope struct {
	namespaces sets.Set[string]
	total      int // of namespaces in the cluster
}

// requests returns the namespaces to list; "" is all of them at once.
func (s usageScope) requests() []string {
	const few, many = 4, 200
	switch n := len(s.namespaces); {
	case n == 0:
		return []string{metav1.NamespaceDefault} // only to learn whether the API works
	case n > many || n > few && n > s.total/2:
		return []string{""}
	}
	return slices.Sorted(maps.Keys(s.namespaces))
}

// listUsage reads the usage of all nodes, or of the pods in scope.
func (r reader) listUsage(ctx context.Context, scope usageScope, each func(cluster.Object)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*usagePatience, errSilent)
	defer cancel()
	if !r.kind.Namespaced {
		_, err := r.listPages(ctx, "", each)
		return err
	}
	for _, namespace := range scope.requests() {
		_, err := r.listPages(ctx, namespace, func(object cluster.Object) {
			if scope.namespaces.Has(object.ObjectKey().Namespace) {
				each(object)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// poller keeps a store of usage current. The metrics API has no watch.
type poller struct {
	reader
	store    *store
	pods     *store // whose names the samples share; nil for nodes
	failures int
}

// run is for nodes, whose usage does not depend on the HPAs.
func (p *poller) run(ctx context.Context) {
	for ctx.Err() == nil {
		sleep(ctx, p.poll(ctx, usageScope{}), nil)
	}
}

// poll reads once, and returns how long to wait.
func (p *poller) poll(ctx context.Context, scope usageScope) time.Duration {
	started, listing := time.Now(), p.store.newListing()
	err := p.listUsage(ctx, scope, func(object cluster.Object) {
		if usage, ok := object.(*cluster.PodUsage); ok {
			usage.Key = p.pods.shared(usage.Key)
		}
		listing.add(object)
	})
	if err == nil {
		p.failures = 0
		p.store.replace(listing)
		p.store.recovered()
		// The next read will take about as long, and must end well within the silence limit.
		return max(pollInterval, min(pollInterval+time.Duration(len(listing.objects))*pollPerObject, silenceLimit*2/3-time.Since(started)))
	}
	p.failures++
	state := p.stateAfter(ctx, p.kind, err)
	if ctx.Err() == nil && (p.failures > 1 || state != cluster.Failing || p.store.objects == nil) {
		// HPAs go blind as soon as the metrics API fails, so old samples would hide it. When the whole API
		// server is away, though, they must last as long as the other sources, or HPAs would get the blame.
		var grace time.Duration
		if (state == cluster.Failing || p.store.objects != nil) && !p.serverAnswers(ctx) {
			state, grace = cluster.Failing, silenceLimit+p.store.staleAfter
		}
		p.store.fail(state, err, grace)
	}
	return min(retryDelay(p.failures, err), pollInterval)
}
