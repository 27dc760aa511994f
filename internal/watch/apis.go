package watch

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// metricsVersions are the versions that the HPA controller can read.
var metricsVersions = map[cluster.MetricsAPI][]string{
	cluster.ResourceMetricsAPI: {"v1beta1"},
	cluster.CustomMetricsAPI:   {"v1beta2", "v1beta1"},
	cluster.ExternalMetricsAPI: {"v1beta1"},
}

func metricsAPIsOf(hpas []*cluster.HPA) sets.Set[cluster.MetricsAPI] {
	apis := sets.New[cluster.MetricsAPI]()
	for _, hpa := range hpas {
		for i := range hpa.Metrics {
			apis.Insert(cluster.MetricsAPIOf(hpa.Metrics[i].Type))
		}
	}
	return apis
}

// servedAPIs asks for each API's discovery document, which takes no permission. An unclear answer leaves no entry.
func (c *client) servedAPIs(ctx context.Context, apis sets.Set[cluster.MetricsAPI]) map[cluster.MetricsAPI]bool {
	served := map[cluster.MetricsAPI]bool{}
	for api := range apis {
		var err error
		for _, version := range metricsVersions[api] {
			if _, err = getJSON[struct{}](ctx, c, "/apis/"+string(api)+"/"+version); codeOf(err) != http.StatusNotFound {
				break
			}
		}
		if code := codeOf(err); err == nil || code == http.StatusNotFound || code == http.StatusServiceUnavailable {
			served[api] = err == nil
		}
	}
	return served
}
