package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

type fakeSource struct {
	mu       sync.Mutex
	snapshot *cluster.Snapshot
	version  uint64
	downAt   time.Time
}

func (f *fakeSource) set(snapshot *cluster.Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.snapshot = snapshot
	f.version++
}

func (f *fakeSource) goDown() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.downAt = time.Now()
}

func (f *fakeSource) Snapshot() (*cluster.Snapshot, uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snapshot, f.version
}

func (f *fakeSource) Up() map[cluster.Source]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return map[cluster.Source]bool{cluster.Pods: f.snapshot != nil && f.downAt.IsZero()}
}

func (f *fakeSource) CurrentAt() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.downAt.IsZero() {
		return time.Now()
	}
	return f.downAt
}

func build(snapshot *cluster.Snapshot) *report.Report {
	return report.Build(snapshot, report.Options{Tolerance: 0.1}, ct.Now)
}

func newServer(evaluate func(*cluster.Snapshot) *report.Report) (*Server, *fakeSource) {
	source := &fakeSource{}
	return New(Options{Source: source, Evaluate: evaluate, StaleAfter: time.Minute, Logger: slog.New(slog.DiscardHandler)}), source
}

func withNode(name string) *cluster.Snapshot {
	var w ct.World
	w.Node(name, "1")
	return w.Snapshot()
}

func request(t testing.TB, path, encoding string) *http.Request {
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	r.Header.Set("Accept-Encoding", encoding)
	return r
}

func get(t testing.TB, s *Server, path, encoding string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	s.Handler().ServeHTTP(response, request(t, path, encoding))
	return response
}

func serves(t *testing.T, s *Server, text string) bool {
	return strings.Contains(get(t, s, "/metrics", "").Body.String(), text)
}

func expectStatus(t *testing.T, s *Server, want int, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if got := get(t, s, path, "").Code; got != want {
			t.Errorf("%s answers %d, want %d", path, got, want)
		}
	}
}

func TestOnlyHealthBeforeTheFirstPicture(t *testing.T) {
	s, source := newServer(build)
	s.refresh()
	expectStatus(t, s, http.StatusOK, "/healthz", "/metrics")
	expectStatus(t, s, http.StatusServiceUnavailable, "/readyz", "/")
	if !serves(t, s, `headroom_source_up{source="pods"} 0`) || !serves(t, s, "headroom_build_info") || serves(t, s, "headroom_report_timestamp") {
		t.Errorf("before the first picture:\n%s", get(t, s, "/metrics", "").Body)
	}

	source.set(withNode("a"))
	s.refresh()
	expectStatus(t, s, http.StatusOK, "/readyz", "/", "/nodes?page=-1", "/workloads?page=99", "/hpas", "/explain?kind=Node&name=a")
	expectStatus(t, s, http.StatusNotFound, "/explain?kind=node&name=b", "/explain", "/debug/pprof/", "/other")
	s.Pprof = true
	expectStatus(t, s, http.StatusOK, "/debug/pprof/")
}

func TestGzipIsOneMemberWithTheSameText(t *testing.T) {
	s, source := newServer(build)
	ours := func(text []byte) (lines string) {
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, "headroom_") {
				lines += line
			}
		}
		return lines
	}
	for _, snapshot := range []*cluster.Snapshot{nil, ct.Large(ct.Shape{Nodes: 24})} {
		source.set(snapshot)
		s.refresh()
		compressed := bufio.NewReader(get(t, s, "/metrics", "zstd, gzip;q=0.5").Body)
		reader, err := gzip.NewReader(compressed)
		if err != nil {
			t.Fatal(err)
		}
		reader.Multistream(false)
		inflated, err := io.ReadAll(reader)
		if _, next := compressed.ReadByte(); err != nil || next == nil {
			t.Fatalf("error %v, or bytes after the first member", err)
		}
		if text := ours(get(t, s, "/metrics", "gzip;q=0").Body.Bytes()); text == "" || text != ours(inflated) {
			t.Errorf("text:\n%s\ngzip:\n%s", text, ours(inflated))
		}
	}
}

func TestPace(t *testing.T) {
	for cost, want := range map[time.Duration]struct{ shows, busy time.Duration }{
		time.Millisecond: {500 * time.Millisecond, 200 * time.Millisecond},
		time.Second:      {15 * time.Second, 3 * time.Second},
		3 * time.Second:  {15 * time.Second, 9 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var evaluations atomic.Int64
			started := make(chan struct{}, 1)
			s, source := newServer(func(snapshot *cluster.Snapshot) *report.Report {
				evaluations.Add(1)
				select {
				case started <- struct{}{}:
				default:
				}
				time.Sleep(cost)
				return build(snapshot)
			})
			source.set(withNode("first"))
			go s.Refresh(t.Context())

			<-started // the worst moment for a change
			source.set(withNode("second"))
			time.Sleep(want.shows)
			if !serves(t, s, `node="second"`) {
				t.Errorf("at %v an evaluation, a change does not show within %v", cost, want.shows)
			}

			evaluations.Store(0)
			for range 3000 {
				source.set(source.snapshot)
				time.Sleep(100 * time.Millisecond)
			}
			if busy := time.Duration(evaluations.Load()) * cost / 10; busy > want.busy {
				t.Errorf("at %v an evaluation, churn costs %v in 30 s, want at most %v", cost, busy, want.busy)
			}
			t.Cleanup(func() { time.Sleep(cost) }) // lets the last evaluation end
		})
	}
}

func TestTimestampFollowsTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var evaluations atomic.Int64
		s, source := newServer(func(snapshot *cluster.Snapshot) *report.Report {
			evaluations.Add(1)
			return build(snapshot)
		})
		source.set(withNode("a"))
		go s.Refresh(t.Context())
		time.Sleep(time.Minute)
		if age, count := time.Since(s.health().Current), evaluations.Load(); age > time.Second || count < 2 || count > 20 {
			t.Errorf("after a quiet minute the answers are %v old and took %d evaluations", age, count)
		}
		source.goDown()
		time.Sleep(time.Minute)
		if age := time.Since(s.health().Current); age != time.Minute || !serves(t, s, `node="a"`) {
			t.Errorf("a minute after the source went down the answers are %v old, or gone", age)
		}
		if !strings.Contains(get(t, s, "/", "").Body.String(), "Not readable now:</b> pods") {
			t.Error("the page does not say that pods are down")
		}
	})
}

func TestPanicAgesThenWithdrawsTheAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := newServer(func(snapshot *cluster.Snapshot) *report.Report {
			if snapshot.Nodes[0].Name == "poison" {
				panic("a bug")
			}
			return build(snapshot)
		})
		source.set(withNode("a"))
		go s.Refresh(t.Context())
		synctest.Wait()

		source.set(withNode("poison"))
		time.Sleep(30 * time.Second)
		if health := s.health(); !serves(t, s, `node="a"`) || time.Since(health.Current) < 30*time.Second || health.Failures == 0 {
			t.Errorf("half way through --stale-after: %+v", health)
		}
		time.Sleep(40 * time.Second)
		expectStatus(t, s, http.StatusServiceUnavailable, "/readyz")
		if serves(t, s, "headroom_node") || serves(t, s, "headroom_report_timestamp") {
			t.Error("the answers outlive --stale-after")
		}
		source.set(withNode("b"))
		time.Sleep(10 * time.Second)
		if !serves(t, s, `node="b"`) {
			t.Error("it does not recover")
		}
	})
}

// stalledClient reads nothing until it is released.
type stalledClient struct {
	*httptest.ResponseRecorder
	release chan struct{}
}

func (c stalledClient) Write(data []byte) (int, error) {
	<-c.release
	return c.ResponseRecorder.Write(data)
}

func TestStalledReadersHoldNoReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var first weak.Pointer[report.Report]
		s, source := newServer(func(snapshot *cluster.Snapshot) *report.Report {
			r := build(snapshot)
			if snapshot.Nodes[0].Name == "first" {
				first = weak.Make(r)
			}
			return r
		})
		source.set(withNode("first"))
		s.refresh()

		var clients []stalledClient
		release := make(chan struct{})
		for i := range 50 {
			client := stalledClient{httptest.NewRecorder(), release}
			clients = append(clients, client)
			go s.Handler().ServeHTTP(client, request(t, []string{"/metrics", "/nodes"}[i%2], ""))
		}
		synctest.Wait()
		source.set(withNode("second"))
		s.refresh()
		runtime.GC()
		if first.Value() != nil {
			t.Error("stalled readers keep the old Report alive")
		}
		if !serves(t, s, `node="second"`) || get(t, s, "/", "").Code != http.StatusOK {
			t.Error("stalled readers keep others waiting")
		}
		close(release)
		synctest.Wait()
		for _, client := range clients {
			if !bytes.Contains(client.Body.Bytes(), []byte("first")) {
				t.Fatalf("a slow reader got:\n%s", client.Body)
			}
		}
	})
}
