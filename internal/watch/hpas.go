package watch

import (
	"context"
	"maps"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// This file holds the loops that read only what the cluster's HPAs call for.

func namespacesOf(hpas []*cluster.HPA) sets.Set[string] {
	namespaces := sets.New[string]()
	for _, hpa := range hpas {
		namespaces.Insert(hpa.Namespace)
	}
	return namespaces
}

// followHPAs calls round with the HPAs as soon as they are known, then after each wait that it returns, or
// sooner if an HPA asks for something that the last round did not cover.
func followHPAs[T comparable](ctx context.Context, w *Watcher, wake <-chan struct{}, needs func([]*cluster.HPA) sets.Set[T], round func(sets.Set[T]) time.Duration) {
	var covered sets.Set[T]
	var due time.Time
	for wait := time.Hour; sleep(ctx, wait, wake); wait = time.Until(due) {
		var hpas []*cluster.HPA
		w.stores[cluster.HPAs].each(func(object cluster.Object) { hpas = append(hpas, object.(*cluster.HPA)) })
		if needed := needs(hpas); !time.Now().Before(due) || !covered.IsSuperset(needed) {
			wait := round(needed)
			covered, due = needed, time.Now().Add(wait)
		}
		sleep(ctx, 2*firstRetry, nil) // HPAs change all the time
	}
}

func (w *Watcher) pollPodUsage(ctx context.Context, p *poller, wake <-chan struct{}) {
	followHPAs(ctx, w, wake, namespacesOf, func(namespaces sets.Set[string]) time.Duration {
		return p.poll(ctx, usageScope{namespaces, w.stores[cluster.Namespaces].size()})
	})
}

func (w *Watcher) pollScales(ctx context.Context, c *client, wake <-chan struct{}) {
	denied := sets.New[cluster.GroupKind]()
	followHPAs(ctx, w, wake, scaleTargets, func(targets sets.Set[cluster.Ref]) time.Duration {
		scales, failures := c.readScales(ctx, targets)
		publish(ctx, w, c, &w.scales, scales)
		for target, err := range failures {
			if codeOf(err) == http.StatusForbidden && !denied.Has(target.GroupKind) {
				denied.Insert(target.GroupKind)
				w.log.Warn("Permission denied; HPAs over this kind are judged by their status alone",
					"needs", "get on the scale subresource", "group", target.Group, "kind", target.Kind, "err", err)
			}
		}
		// Resting as long again as the requests took halves their rate.
		return pollInterval + time.Duration(len(targets))*scaleInterval
	})
}

func (w *Watcher) pollMetricsAPIs(ctx context.Context, c *client, wake <-chan struct{}) {
	followHPAs(ctx, w, wake, metricsAPIsOf, func(apis sets.Set[cluster.MetricsAPI]) time.Duration {
		publish(ctx, w, c, &w.apis, c.servedAPIs(ctx, apis))
		return pollInterval
	})
}

// publish sets a field of w that only its caller writes. In an outage the old value stays, like the HPAs it is about.
func publish[K, V comparable](ctx context.Context, w *Watcher, c *client, field *map[K]V, value map[K]V) {
	if *field != nil && (maps.Equal(*field, value) || !c.serverAnswers(ctx)) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	*field, w.snapshot = value, nil
}
