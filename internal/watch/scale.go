package watch

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// scaleTargets returns the targets whose replicas and selector no watched source holds.
func scaleTargets(hpas []*cluster.HPA) sets.Set[cluster.Ref] {
	targets := sets.New[cluster.Ref]()
	for _, hpa := range hpas {
		if kind := hpa.Target.GroupKind; kind != cluster.Deployment && kind != cluster.StatefulSet {
			targets.Insert(hpa.Target)
		}
	}
	return targets
}

// scaleReader reads scale subresources. It remembers discovery, so use one for a single round.
type scaleReader struct {
	*client
	located map[cluster.GroupKind]location
}

// location is where a kind's objects are served. The zero location says that the cluster has no such kind.
type location struct {
	versionPath, resource string
	err                   error
}

// readScales reads the targets one after another, at a bounded rate. It returns the errors of those left out.
func (c *client) readScales(ctx context.Context, targets sets.Set[cluster.Ref]) (map[cluster.Ref]cluster.Scale, map[cluster.Ref]error) {
	r := scaleReader{c, map[cluster.GroupKind]location{}}
	scales, failures := map[cluster.Ref]cluster.Scale{}, map[cluster.Ref]error{}
	for target := range targets {
		if scale, err := r.read(ctx, target); err != nil {
			failures[target] = err
		} else {
			scales[target] = scale
		}
	}
	return scales, failures
}

func (r scaleReader) read(ctx context.Context, target cluster.Ref) (cluster.Scale, error) {
	// These are an HPA author's words, about to become part of a path.
	if target.Name == "" || len(content.IsPathSegmentName(target.Name))+len(content.IsPathSegmentName(target.Group)) > 0 {
		return cluster.Scale{Missing: true}, nil
	}
	at, known := r.located[target.GroupKind]
	if !known {
		at = r.locate(ctx, target.GroupKind)
		r.located[target.GroupKind] = at
	}
	if at.resource == "" {
		return cluster.Scale{Missing: true}, at.err
	}
	sleep(ctx, scaleInterval, nil)
	path := strings.Join([]string{at.versionPath, "namespaces", target.Namespace, at.resource, url.PathEscape(target.Name), "scale"}, "/")
	scale, err := getJSON[autoscalingv1.Scale](ctx, r.client, path)
	switch {
	case codeOf(err) == http.StatusNotFound:
		return cluster.Scale{Missing: true}, nil
	case err != nil:
		if code := codeOf(err); code == 0 || code == http.StatusTooManyRequests {
			r.located[target.GroupKind] = location{err: err} // the rest would only wait as long
		}
		return cluster.Scale{}, err
	}
	return cluster.Scale{Replicas: scale.Spec.Replicas, Selector: scale.Status.Selector}, nil
}

// locate tries every version of the group, as the HPA controller does.
func (r scaleReader) locate(ctx context.Context, kind cluster.GroupKind) location {
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if kind.Group != "" {
		sleep(ctx, scaleInterval, nil)
		group, err := getJSON[metav1.APIGroup](ctx, r.client, "/apis/"+url.PathEscape(kind.Group))
		if codeOf(err) == http.StatusNotFound {
			return location{}
		}
		if err != nil {
			return location{err: err}
		}
		versions = group.Versions
	}
	for _, version := range versions {
		path := versionPath(schema.GroupVersion{Group: kind.Group, Version: version.Version})
		list, err := getJSON[metav1.APIResourceList](ctx, r.client, path)
		if err != nil {
			return location{err: err}
		}
		if i := slices.IndexFunc(list.APIResources, func(resource metav1.APIResource) bool {
			return resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/")
		}); i >= 0 {
			return location{versionPath: path, resource: list.APIResources[i].Name}
		}
	}
	return location{}
}
