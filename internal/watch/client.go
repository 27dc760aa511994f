package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	acceptJSON = runtime.ContentTypeJSON
	// Custom resources and some metrics servers have only JSON.
	acceptEither = runtime.ContentTypeProtobuf + ", " + runtime.ContentTypeJSON

	maxObjectBytes = 32 << 20 // etcd's default limit is 1.5 MiB
	maxStatusBytes = 64 << 10
)

// errSilent ends a request on which nothing has arrived for too long.
var errSilent = errors.New("the server sent nothing in time")

// client makes GET requests to the API server. It hands out bodies as streams, which client-go's typed
// clients cannot: they decode every field of every object of a response before returning any.
type client struct {
	http *http.Client
	base *url.URL
}

func newClient(config *rest.Config) (*client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, "kube-headroom")
	config.Timeout = 0 // it would cut watches short
	// HTTP/2 would pass every event between goroutines, and let one dead connection stall every source.
	config.NextProtos = []string{"http/1.1"}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("address of the API server: %w", err)
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("credentials for %s: %w", base.Redacted(), err)
	}
	return &client{httpClient, base}, nil
}

type request struct {
	path     string
	query    url.Values
	accept   string
	patience time.Duration // the longest silence, before or within the response
}

// response is the body of a successful request.
type response struct {
	protobuf bool
	gather   *gatherer // nil but for a watch
	body     io.ReadCloser
	ctx      context.Context //nolint:containedctx // Read has no other way to learn why it was cut off.
	cancel   context.CancelCauseFunc
	silence  *time.Timer
	patience time.Duration
}

func (c *client) get(ctx context.Context, r request) (*response, error) {
	target := c.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	ctx, cancel := context.WithCancelCause(ctx)
	out := &response{body: http.NoBody, ctx: ctx, cancel: cancel, patience: r.patience}
	out.silence = time.AfterFunc(r.patience, func() { cancel(errSilent) })

	in, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		out.close()
		return nil, err
	}
	in.Header.Set("Accept", r.accept)
	answer, err := c.http.Do(in) //nolint:bodyclose // response.close does.
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the query only obscures the cause
		}
		defer out.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	out.body, out.protobuf = answer.Body, strings.HasPrefix(answer.Header.Get("Content-Type"), runtime.ContentTypeProtobuf)
	if answer.StatusCode != http.StatusOK {
		defer out.close()
		body, _ := io.ReadAll(io.LimitReader(out, maxStatusBytes)) // the code says enough without it
		refusal := refusalIn(body, out.protobuf)
		refusal.code = answer.StatusCode
		if seconds, err := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 16); err == nil {
			refusal.retryAfter = time.Duration(seconds) * time.Second
		}
		return nil, refusal
	}
	return out, nil
}

func (r *response) Read(p []byte) (int, error) {
	r.silence.Reset(r.patience)
	asked := time.Now()
	n, err := r.body.Read(p)
	if r.gather != nil {
		now := time.Now()
		time.Sleep(r.gather.after(n, now.Sub(asked), now))
	}
	if err != nil {
		err = cmp.Or(context.Cause(r.ctx), err)
	}
	return n, err
}

func (r *response) close() {
	r.silence.Stop()
	_ = r.body.Close() // nothing was written, so nothing can be lost
	r.cancel(nil)
}

// getJSON fetches one small object.
func getJSON[T any](ctx context.Context, c *client, path string) (*T, error) {
	body, err := c.get(ctx, request{path: path, accept: acceptJSON, patience: shortPatience})
	if err != nil {
		return nil, err
	}
	defer body.close()
	object := new(T)
	return object, json.NewDecoder(io.LimitReader(body, maxObjectBytes)).Decode(object)
}

func versionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// collection addresses a kind's objects in one namespace, or in all.
func collection(kind *cluster.Kind, namespace string) (string, url.Values) {
	path, query := versionPath(kind.GroupVersion()), url.Values{}
	if kind.Only != nil {
		// RBAC can grant a list or a watch of one name only with this selector.
		namespace = kind.Only.Namespace
		query.Set("fieldSelector", "metadata.name="+kind.Only.Name)
	}
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	return path + "/" + kind.Resource, query
}

// refusalError is an answer of the API server other than success.
type refusalError struct {
	code       int
	message    string
	retryAfter time.Duration
}

func (e *refusalError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.code, http.StatusText(e.code), e.message), ": ")
}

// refusalIn reads a Status. A proxy's error page is none, and leaves the result empty.
func refusalIn(body []byte, protobuf bool) *refusalError {
	var status metav1.Status
	if protobuf {
		_ = status.Unmarshal(unwrap(body))
	} else {
		_ = json.Unmarshal(body, &status)
	}
	return &refusalError{code: int(status.Code), message: status.Message}
}

// codeOf returns the HTTP status behind an error, or 0 if the server gave none.
func codeOf(err error) int {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal.code
	}
	return 0
}
