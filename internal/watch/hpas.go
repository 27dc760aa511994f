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
		sleep(ctx, 2*w.pace.firstRetry, nil) // HPAs change all the time
	}
}

func (w *Watcher) pollPodUsage(ctx context.Context, p *poller, wake <-chan struct{}) {
	followHPAs(ctx, w, wake, namespacesOf, func(namespaces sets.Set[string]) time.Duration {
		scope := usageScope{namespaces: namespaces}
		w.stores[cluster.Namespaces].each(func(cluster.Object) { scope.total++ })
		wait := p.poll(ctx, scope)
		w.mu.Lock()
		defer w.mu.Unlock()
		if p.failures == 0 && (w.sampled == nil || !w.sampled.Equal(namespaces)) {
			w.sampled, w.snapshot = namespaces, nil
		}
		return wait
	})
}

func (w *Watcher) pollScales(ctx context.Context, c *client, wake <-chan struct{}) {
	denied := sets.New[cluster.GroupKind]()
	readAt := map[cluster.Ref]time.Time{}
	followHPAs(ctx, w, wake, scaleTargets, func(targets sets.Set[cluster.Ref]) time.Duration {
		scales, failures := c.readScales(ctx, targets)
		maps.DeleteFunc(readAt, func(target cluster.Ref, _ time.Time) bool { return !targets.Has(target) })
		for target := range scales {
			readAt[target] = time.Now()
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		for target, err := range failures {
			if old, ok := w.scales[target]; ok && time.Since(readAt[target]) < w.pace.silenceLimit+w.staleAfter {
				scales[target] = old
			}
			if codeOf(err) == http.StatusForbidden && !denied.Has(target.GroupKind) {
				denied.Insert(target.GroupKind)
				w.log.Warn("Permission denied; HPAs over this kind are judged by their status alone",
					"needs", "get on the scale subresource", "group", target.Group, "kind", target.Kind, "err", err)
			}
		}
		if w.scales == nil || !maps.Equal(w.scales, scales) {
			w.scales, w.snapshot = scales, nil
		}
		// Resting as long again as the requests took halves their rate.
		return w.pace.poll + time.Duration(len(targets))*w.pace.scaleRequest
	})
}

func (w *Watcher) pollMetricsAPIs(ctx context.Context, c *client, wake <-chan struct{}) {
	followHPAs(ctx, w, wake, metricsAPIsOf, func(apis sets.Set[cluster.MetricsAPI]) time.Duration {
		served := c.servedAPIs(ctx, apis)
		w.mu.Lock()
		same := w.apis != nil && maps.Equal(w.apis, served)
		w.mu.Unlock()
		// An outage of the whole API server says nothing about the APIs behind it.
		if !same && (len(apis) == 0 || c.serverAnswers(ctx)) {
			w.mu.Lock()
			w.apis, w.snapshot = served, nil
			w.mu.Unlock()
		}
		return w.pace.poll
	})
}
