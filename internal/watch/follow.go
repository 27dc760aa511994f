package watch

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// errEndedEarly is a watch that neither failed nor showed that the server was following it.
var errEndedEarly = errors.New("the watch ended early")

// follower keeps a store current by listing and then watching.
type follower struct {
	reader
	store *store

	listed   bool   // the store is complete as of version
	version  string // the last resourceVersion seen
	failures int    // in a row, since the last good watch
}

func (f *follower) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := f.step(ctx)
		if err != nil && ctx.Err() == nil {
			sleep(ctx, f.failed(ctx, err), nil)
		}
	}
}

func (f *follower) step(ctx context.Context) error {
	length := wait.Jitter(watchLength, 1.0/3)
	switch {
	case !f.listed:
		if err := f.list(ctx); err != nil {
			return err
		}
	case f.failures > 0:
		length = probeLength
	}
	return f.watch(ctx, length.Truncate(time.Second))
}

// failed records an error, and returns how long to wait. One failure is routine: API servers restart,
// and load balancers drop connections.
func (f *follower) failed(ctx context.Context, err error) time.Duration {
	f.failures++
	f.store.log.Debug("Request failed", "err", err, "failures", f.failures)
	code, state := codeOf(err), f.stateAfter(ctx, f.kind, err)
	if state == cluster.Absent && f.store.objects != nil && !f.serverAnswers(ctx) {
		state = cluster.Failing
	}
	// These say nothing about lists. If lists fail too, they or the silence limit will show it.
	onlyTheWatch := f.listed && (code == http.StatusGone || errors.Is(err, errSilent) || errors.Is(err, errEndedEarly))
	if !onlyTheWatch && (f.failures > 1 || state != cluster.Failing) {
		f.store.fail(state, err, f.store.staleAfter)
	}
	// After an outage the server may have been restored from a backup, which no watch would tell us.
	// A server that is only busy is spared the list.
	if code == http.StatusGone || state == cluster.Absent || f.failures > 1 && code != http.StatusTooManyRequests {
		f.listed = false
	}
	if errors.Is(err, errSilent) {
		return retryDelay(1, err) // the silence was wait enough
	}
	return retryDelay(f.failures, err)
}

func (f *follower) list(ctx context.Context) error {
	listing := newListing(f.store.objects)
	version, err := f.listStream(ctx, listing.add)
	if err != nil && codeOf(err) != http.StatusTooManyRequests {
		// Servers that cannot stream a list say so in several ways, and one behind the same address may.
		f.store.log.Debug("Listing in pages", "err", err)
		listing = newListing(f.store.objects)
		version, err = f.listPages(ctx, "", listing.add)
	}
	if err != nil {
		return err
	}
	f.listed, f.version = true, version
	f.store.replace(listing)
	f.store.log.Debug("Listed", "objects", listing.objects.len())
	return nil
}

// watch applies events until the server ends the watch, which it is asked to do after length.
func (f *follower) watch(ctx context.Context, length time.Duration) error {
	path, query := collection(f.kind, "")
	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	query.Set("resourceVersion", f.version)
	query.Set("timeoutSeconds", strconv.Itoa(int(length.Seconds())))
	started := time.Now()
	body, err := f.get(ctx, request{path, query, acceptEither, length + shortPatience})
	if err == nil {
		defer body.close()
		err = readEvents(body, f.apply)
	}
	switch {
	case err == nil && time.Since(started) < length*9/10:
		return errEndedEarly
	case err == nil:
		f.store.confirm()
		f.succeeded()
	}
	return err
}

func (f *follower) succeeded() {
	f.failures = 0
	f.store.recovered()
}

func (f *follower) apply(event apiwatch.EventType, in encoded) error {
	version, err := in.resourceVersion()
	if err != nil {
		return err
	}
	if event == apiwatch.Bookmark {
		f.store.confirm()
	} else {
		object, err := f.decode(in)
		if err != nil {
			return err
		}
		if event == apiwatch.Deleted {
			f.store.remove(object)
		} else {
			f.store.put(object)
		}
	}
	f.version = version
	f.succeeded()
	return nil
}
