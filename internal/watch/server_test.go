package watch

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// fakeServer speaks the list and watch protocol with no network, so that synctest can run minutes in an
// instant. test/faults puts the same faults to a real API server.
type fakeServer struct {
	protobuf, streams bool

	mu       sync.Mutex
	log      []change // a change's resourceVersion is its position, from 1
	changed  chan struct{}
	fault    fault // nil, or a nil result, is no fault
	requests []string
	cut      chan struct{}
}

type apiObject interface {
	protobufObject
	metav1.Object
}

type change struct {
	source cluster.Source
	event  apiwatch.EventType
	object apiObject
}

func newFakeServer() *fakeServer {
	return &fakeServer{protobuf: true, streams: true, changed: make(chan struct{}), cut: make(chan struct{})}
}

func (s *fakeServer) config() *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1:1", Transport: s}
}

func (s *fakeServer) record(source cluster.Source, event apiwatch.EventType, object apiObject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	object.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.log = append(s.log, change{source, event, object})
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *fakeServer) put(source cluster.Source, object apiObject) {
	s.record(source, apiwatch.Modified, object)
}

// setFault also breaks the open watches.
func (s *fakeServer) setFault(fault fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
	close(s.cut)
	s.cut = make(chan struct{})
}

// takeRequests returns those since the last call that contain part.
func (s *fakeServer) takeRequests(part string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := slices.DeleteFunc(s.requests, func(r string) bool { return !strings.Contains(r, part) })
	s.requests = nil
	return requests
}

// reply is a response that a fault makes up.
type reply http.Response

type fault func(*http.Request) *reply

func answer(code int, body string) *reply {
	return &reply{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

// silence sends the headers and then nothing.
func silence(r *http.Request) *reply {
	body, w := io.Pipe()
	go func() {
		<-r.Context().Done()
		w.CloseWithError(r.Context().Err())
	}()
	return &reply{StatusCode: http.StatusOK, Body: body}
}

func (s *fakeServer) RoundTrip(r *http.Request) (*http.Response, error) {
	return (*http.Response)(s.serve(r)), nil
}

func (s *fakeServer) serve(r *http.Request) *reply {
	s.mu.Lock()
	s.requests = append(s.requests, r.URL.RequestURI())
	fault, log, cut := s.fault, s.log, s.cut
	s.mu.Unlock()
	if fault != nil {
		if response := fault(r); response != nil {
			return response
		}
	}
	kind, namespace := route(r.URL.Path)
	query := r.URL.Query()
	switch {
	case r.URL.Path == "/version", r.URL.Path == "/apis/metrics.k8s.io/v1beta1":
		return answer(http.StatusOK, "{}")
	case kind == nil, kind.Source == cluster.NodePools:
		return answer(http.StatusNotFound, "404 page not found")
	case query.Has("sendInitialEvents") && !s.streams:
		return answer(http.StatusUnprocessableEntity, `{"message":"sendInitialEvents is forbidden"}`)
	}
	body, w := io.Pipe()
	go func() {
		if query.Has("watch") {
			w.CloseWithError(s.watch(w, r, kind, log, cut))
		} else {
			w.CloseWithError(s.list(w, r, objectsIn(log, kind, namespace), len(log)))
		}
	}()
	response := &reply{StatusCode: http.StatusOK, Header: http.Header{}, Body: body}
	if s.protobuf {
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf)
	}
	return response
}

func route(path string) (*cluster.Kind, string) {
	namespace := ""
	if before, after, found := strings.Cut(path, "/namespaces/"); found {
		namespace, after, _ = strings.Cut(after, "/")
		path = before + "/" + after
	}
	for _, kind := range cluster.Kinds {
		if path == versionPath(kind.GroupVersion())+"/"+kind.Resource {
			return kind, namespace
		}
	}
	return nil, ""
}

func objectsIn(log []change, kind *cluster.Kind, namespace string) (objects []apiObject) {
	byKey := map[string]apiObject{}
	for _, c := range log {
		if key := c.object.GetNamespace() + "/" + c.object.GetName(); c.source == kind.Source && c.event == apiwatch.Deleted {
			delete(byKey, key)
		} else if c.source == kind.Source && (namespace == "" || namespace == c.object.GetNamespace()) {
			byKey[key] = c.object
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		objects = append(objects, byKey[key])
	}
	return objects
}

func envelope(message []byte) []byte {
	return append([]byte("k8s\x00"), must((&runtime.Unknown{Raw: message}).Marshal())...)
}

func (s *fakeServer) list(w io.Writer, r *http.Request, objects []apiObject, version int) error {
	meta := metav1.ListMeta{ResourceVersion: strconv.Itoa(version)}
	from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	objects = objects[from:]
	if limit, _ := strconv.Atoi(r.URL.Query().Get("limit")); limit > 0 && len(objects) > limit {
		objects, meta.Continue = objects[:limit], strconv.Itoa(from+limit)
	}
	if !s.protobuf {
		_, err := fmt.Fprintf(w, `{"items":%s,"kind":"List","metadata":%s}`, must(json.Marshal(objects)), must(json.Marshal(meta)))
		return err
	}
	list := protowire.AppendBytes([]byte{1<<3 | 2}, must(meta.Marshal()))
	for _, object := range objects {
		list = protowire.AppendBytes(append(list, 2<<3|2), must(object.Marshal()))
	}
	_, err := w.Write(envelope(list))
	return err
}

func (s *fakeServer) send(w io.Writer, event apiwatch.EventType, object protobufObject) {
	frame := must(json.Marshal(metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Object: object}}))
	if s.protobuf {
		frame = must((&metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: envelope(must(object.Marshal()))}}).Marshal())
		frame = append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
	}
	_, _ = io.Copy(w, bytes.NewReader(frame)) // the watch notices a client that has gone
}

// watch sends no bookmarks but the one that ends a streamed list: a server need not.
func (s *fakeServer) watch(w io.Writer, r *http.Request, kind *cluster.Kind, log []change, cut <-chan struct{}) error {
	sent, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	if r.URL.Query().Has("sendInitialEvents") {
		for _, object := range objectsIn(log, kind, "") {
			s.send(w, apiwatch.Added, object)
		}
		sent = len(log)
		s.send(w, apiwatch.Bookmark, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			ResourceVersion: strconv.Itoa(sent), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
		}})
	}
	var timeout <-chan time.Time
	if seconds, err := strconv.Atoi(r.URL.Query().Get("timeoutSeconds")); err == nil {
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	for {
		s.mu.Lock()
		log, changed := s.log, s.changed
		s.mu.Unlock()
		select {
		case <-cut:
			return io.ErrUnexpectedEOF
		default:
		}
		for ; sent < len(log); sent++ {
			if c := log[sent]; c.source == kind.Source {
				s.send(w, c.event, c.object)
			}
		}
		select {
		case <-changed:
		case <-cut:
		case <-timeout:
			return nil
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
}
