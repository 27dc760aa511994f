package watch

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const pageSize = 500

var (
	errListed    = errors.New("the list is complete")
	errNoListEnd = errors.New("the streamed list did not reach its end")
)

// reader fetches the objects of one kind. It is not safe for concurrent use.
type reader struct {
	*client
	*decoder
}

func newReader(c *client, kind *cluster.Kind) reader { return reader{c, newDecoder(kind)} }

func (r reader) decodeTo(each func(cluster.Object)) func(encoded) error {
	return func(in encoded) error {
		object, err := r.decode(in)
		if err == nil {
			each(object)
		}
		return err
	}
}

// listPages lists a namespace, or all of them, and returns the resourceVersion to watch from.
func (r reader) listPages(ctx context.Context, namespace string, each func(cluster.Object)) (string, error) {
	path, query := collection(r.kind, namespace)
	patience := usagePatience
	if !isPolled(r.kind) { // the metrics API has no pages
		patience = listPatience
		query.Set("limit", strconv.Itoa(pageSize))
	}
	for failures := 0; ; {
		body, err := r.get(ctx, request{path, query, acceptEither, patience})
		if codeOf(err) == http.StatusTooManyRequests && failures < 3 {
			// Giving up would throw away the pages so far, and ask a busy server for them again.
			failures++
			sleep(ctx, retryDelay(failures, err), nil)
			continue
		}
		if err != nil {
			return "", err
		}
		meta, err := readList(body, r.decodeTo(each))
		body.close()
		if err != nil || meta.Continue == "" {
			return meta.ResourceVersion, err
		}
		failures = 0
		query.Set("continue", meta.Continue)
	}
}

// listStream lists through a watch, which the server feeds from its cache rather than from etcd.
func (r reader) listStream(ctx context.Context, each func(cluster.Object)) (version string, err error) {
	path, query := collection(r.kind, "")
	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	query.Set("sendInitialEvents", "true")
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchNotOlderThan))
	body, err := r.get(ctx, request{path, query, acceptEither, shortPatience})
	if err != nil {
		return "", err
	}
	defer body.close()
	add := r.decodeTo(each)
	err = readEvents(body, func(event apiwatch.EventType, in encoded) error {
		if event == apiwatch.Added {
			return add(in)
		}
		if event != apiwatch.Bookmark {
			return errNoListEnd // a server that ignores sendInitialEvents
		}
		meta, err := in.metadata()
		if err != nil || meta.Annotations[metav1.InitialEventsAnnotationKey] != "true" {
			return errNoListEnd
		}
		version = meta.ResourceVersion
		return errListed
	})
	switch {
	case errors.Is(err, errListed):
		return version, nil
	case err == nil:
		return "", errNoListEnd
	}
	return "", err
}

func isPolled(kind *cluster.Kind) bool {
	return kind.Source == cluster.NodeMetrics || kind.Source == cluster.PodMetrics
}

// stateAfter tells what an error in reading a kind says about it.
func (c *client) stateAfter(ctx context.Context, kind *cluster.Kind, err error) cluster.SourceState {
	switch code := codeOf(err); {
	case code == http.StatusNotFound && kind.Optional:
		return cluster.Absent
	case code != http.StatusForbidden:
		return cluster.Failing
	case kind.Optional && kind.Group != "":
		// The server checks permission before existence. Discovery is open to everyone.
		if _, err := getJSON[metav1.APIResourceList](ctx, c, versionPath(kind.GroupVersion())); codeOf(err) == http.StatusNotFound {
			return cluster.Absent
		}
	}
	return cluster.Denied
}

// serverAnswers tells a fault of one API from an outage of the whole server, in which whatever stands in
// front of it may answer anything, even that an API does not exist.
func (c *client) serverAnswers(ctx context.Context) bool {
	path, query := collection(cluster.KindOf(cluster.Namespaces), "")
	query.Set("limit", "1")
	body, err := c.get(ctx, request{path, query, acceptEither, shortPatience})
	if err != nil {
		return codeOf(err) == http.StatusForbidden
	}
	defer body.close()
	_, err = readList(body, func(encoded) error { return nil })
	return err == nil
}
