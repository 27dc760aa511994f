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

// podUsage is the one object of its source: the samples of all pods.
type podUsage struct {
	cluster.Key
	table cluster.UsageTable
}

// addTo files an object of a kind, as it was listed, in a snapshot.
func addTo(snapshot *cluster.Snapshot, kind *cluster.Kind, object cluster.Object) {
	if all, ok := object.(*podUsage); ok {
		snapshot.PodUsage = all.table
	} else {
		kind.Add(snapshot, object)
	}
}

// listUsage reads the usage of all nodes, or of the pods in scope, and counts the samples.
func (r reader) listUsage(ctx context.Context, scope usageScope, into *listing) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*usagePatience, errSilent)
	defer cancel()
	if !r.kind.Namespaced {
		_, err := r.listPages(ctx, "", into.add)
		return into.objects.len(), err
	}
	all := &podUsage{}
	if old, ok := into.old.find(all).(*podUsage); ok {
		all.table = old.table.Successor()
	}
	for _, namespace := range scope.requests() {
		_, err := r.listPages(ctx, namespace, func(object cluster.Object) {
			if usage := object.(*cluster.PodUsage); scope.namespaces.Has(usage.Namespace) {
				all.table.Add(usage)
			}
		})
		if err != nil {
			return 0, err
		}
	}
	if all.table.Len() > 0 {
		into.add(all)
	}
	return all.table.Len(), nil
}

// poller keeps a store of usage current. The metrics API has no watch.
type poller struct {
	reader
	store    *store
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
	started, listing := time.Now(), newListing(p.store.objects)
	samples, err := p.listUsage(ctx, scope, listing)
	if err == nil {
		p.failures = 0
		p.store.replace(listing)
		p.store.recovered()
		// The next read will take about as long, and must end well within the silence limit.
		return max(pollInterval, min(pollInterval+time.Duration(samples)*pollPerObject, silenceLimit*2/3-time.Since(started)))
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
