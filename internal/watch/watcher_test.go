package watch

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const testStaleAfter = 2 * time.Minute

func testPod(name, cpu string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec: v1.PodSpec{Containers: []v1.Container{{
			Name: "app", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu)}},
		}}},
	}
}

// fixture is a Watcher on a fakeServer, in simulated time.
type fixture struct {
	*testing.T
	*fakeServer
	w *Watcher

	logMu  sync.Mutex
	logged bytes.Buffer
}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(&fixture{T: t, fakeServer: newFakeServer()}) })
}

func (f *fixture) Write(line []byte) (int, error) {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return f.logged.Write(line)
}

func (f *fixture) logCount(part string) int {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return strings.Count(f.logged.String(), part)
}

func (f *fixture) start() {
	ctx, cancel := context.WithCancel(f.Context())
	f.w = must(Start(ctx, f.config(), Options{StaleAfter: testStaleAfter, Logger: slog.New(slog.NewTextHandler(f, nil))}))
	f.Cleanup(func() {
		cancel()
		<-f.w.Done()
	})
	synctest.Wait()
}

func (f *fixture) snapshot() *cluster.Snapshot {
	synctest.Wait()
	s, _ := f.w.Snapshot()
	return s
}

// within checks once a second.
func (f *fixture) within(limit time.Duration, what string, done func() bool) {
	f.Helper()
	start := time.Now()
	for synctest.Wait(); !done(); time.Sleep(time.Second) {
		if time.Since(start) >= limit {
			f.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func (f *fixture) throughout(length time.Duration, what string, holds func() bool) {
	f.Helper()
	for start := time.Now(); time.Since(start) < length; time.Sleep(time.Second) {
		if !holds() {
			f.Fatalf("no longer after %v: %s", time.Since(start), what)
		}
	}
}

func (f *fixture) podsUp() bool { return f.w.Up()[cluster.Pods] }

func (f *fixture) hasPods(want ...string) func() bool {
	return func() bool {
		s := f.snapshot()
		if s == nil {
			return false
		}
		var names []string
		for _, pod := range cluster.SortedByKey(s.Pods) {
			names = append(names, pod.Name)
		}
		return s.Sources[cluster.Pods] == cluster.Read && slices.Equal(names, want)
	}
}

// only applies a fault to the requests whose address contains part.
func only(part string, fault fault) fault {
	return func(r *http.Request) *reply {
		if strings.Contains(r.URL.RequestURI(), part) {
			return fault(r)
		}
		return nil
	}
}

func always(code int, body string) fault {
	return func(*http.Request) *reply { return answer(code, body) }
}

func TestListsThenFollows(t *testing.T) {
	for _, protobuf := range []bool{true, false} {
		for _, streams := range []bool{true, false} {
			t.Run(fmt.Sprintf("protobuf=%v,streams=%v", protobuf, streams), func(t *testing.T) {
				simulate(t, func(f *fixture) {
					f.protobuf, f.streams = protobuf, streams
					var names []string
					for i := range 2*pageSize + 1 {
						names = append(names, fmt.Sprintf("p%04d", i))
						f.put(cluster.Pods, testPod(names[i], "1"))
					}
					large := testPod("q", "2")
					large.Annotations = map[string]string{"large": strings.Repeat("x", 3*readBufferBytes)}
					f.put(cluster.Pods, large)
					f.start()
					f.within(time.Second, "the first list", f.hasPods(append(names, "q")...))
					if pages := len(f.takeRequests("/v1/pods?continue")); streams && pages != 0 || !streams && pages != 2 {
						f.Errorf("%d further pages", pages)
					}

					f.record(cluster.Pods, apiwatch.Deleted, testPod("q", "2"))
					f.put(cluster.Pods, testPod("r", "3"))
					f.within(time.Second, "the changes", f.hasPods(append(names, "r")...))
				})
			})
		}
	}
}

func TestVersionMovesOnlyWithWhatIsKept(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.put(cluster.Pods, testPod("a", "1"))
		f.start()
		first, version := f.w.Snapshot()

		pod := testPod("a", "1")
		pod.Status.PodIP = "10.0.0.1"
		f.put(cluster.Pods, pod)
		f.throughout(10*time.Minute, "up on a quiet cluster", f.podsUp)
		if lists := f.takeRequests("/pods?allowWatchBookmarks=true&resourceVersionMatch"); len(lists) != 1 {
			f.Errorf("a quiet cluster was listed %d times", len(lists))
		}
		f.setFault(only("timeoutSeconds", always(http.StatusOK, `{"type":"ERROR","object":{"code":410}}`)))
		f.throughout(5*time.Second, "up while it lists again", func() bool { return f.hasPods("a")() && f.podsUp() })
		f.setFault(nil)
		time.Sleep(time.Minute)
		if _, now := f.w.Snapshot(); now != version {
			f.Errorf("version went from %d to %d", version, now)
		}

		f.put(cluster.Pods, testPod("b", "1"))
		time.Sleep(time.Second)
		if after := f.snapshot(); !slices.Contains(after.Pods, first.Pods[0]) || len(first.Pods) != 1 || len(after.Pods) != 2 {
			f.Errorf("an unchanged pod was not shared, or an old snapshot changed: %v, then %v", first.Pods, after.Pods)
		}
	})
}

func TestNoSnapshotWhileASourceLoads(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.put(cluster.Pods, testPod("a", "1"))
		f.streams = false
		f.setFault(only("/api/v1/pods?limit", func(*http.Request) *reply {
			time.Sleep(30 * time.Second)
			return nil
		}))
		f.start()
		f.throughout(30*time.Second, "no snapshot", func() bool { return f.snapshot() == nil && !f.podsUp() && f.w.Up()[cluster.Nodes] })
		f.within(2*time.Second, "a snapshot", f.hasPods("a"))
	})
}

func TestNoSnapshotFromAServerThatNeverAnswered(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.setFault(always(http.StatusUnauthorized, ""))
		f.start()
		f.throughout(5*time.Minute, "no snapshot", func() bool { return f.snapshot() == nil })
		if _, listed := f.w.Up()[cluster.NodePools]; listed {
			f.Error("an optional source that was never seen counts as down")
		}
	})
}

func TestOutage(t *testing.T) {
	for name, fault := range map[string]fault{
		"silence":         silence,
		"401":             always(http.StatusUnauthorized, ""),
		"404":             always(http.StatusNotFound, ""),
		"410":             always(http.StatusGone, ""),
		"429":             always(http.StatusTooManyRequests, ""),
		"500":             always(http.StatusInternalServerError, ""),
		"503":             always(http.StatusServiceUnavailable, ""),
		"empty answers":   always(http.StatusOK, ""),
		"a login page":    always(http.StatusOK, "<html>"),
		"another service": always(http.StatusOK, `{"status":"ok"}`),
		"half a list":     always(http.StatusOK, `{"items":[{"metadata":{"name":"x"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.put(cluster.Pods, testPod("a", "1"))
				f.start()
				time.Sleep(time.Minute)
				f.setFault(fault)
				began := time.Now()
				f.record(cluster.Pods, apiwatch.Deleted, testPod("a", "1"))
				f.put(cluster.Pods, testPod("b", "1"))

				f.within(90*time.Second, "down", func() bool { return !f.podsUp() })
				f.throughout(testStaleAfter-2*time.Second, "the last answers", func() bool {
					return f.hasPods("a")() && !f.podsUp() && f.snapshot().Sources[cluster.PodMetrics] == cluster.Read && !f.w.CurrentAt().After(began)
				})
				f.within(3*time.Second, "withdrawn", func() bool { return f.snapshot().Unread(cluster.Pods) != "" && f.snapshot().Pods == nil })
				f.takeRequests("")
				time.Sleep(5 * time.Minute)
				if n := len(f.takeRequests("/api/v1/pods")); n == 0 || n > 45 {
					f.Errorf("%d requests for pods in 5 minutes", n)
				}
				if n := f.logCount(`level=WARN msg="Cannot read source; retrying" resource=pods `); n != 1 {
					f.Errorf("logged %d times", n)
				}

				f.setFault(nil)
				f.within(2*time.Minute, "recovery", func() bool { return f.hasPods("b")() && f.podsUp() })
			})
		})
	}
}

func TestOneBrokenWatchIsNoOutage(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.start()
		f.takeRequests("")
		f.setFault(nil)
		f.put(cluster.Pods, testPod("a", "1"))
		f.throughout(time.Minute, "up", f.podsUp)
		f.within(time.Second, "the missed change", f.hasPods("a"))
		if lists := f.takeRequests("sendInitialEvents"); slices.ContainsFunc(lists, func(r string) bool { return strings.Contains(r, "/pods") }) {
			f.Errorf("listed again: %v", lists)
		}
	})
}

func TestWatchesThatStaySilentAreMadeUpForByLists(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.setFault(only("watch=true", silence))
		f.start()
		f.within(15*time.Second, "the first list", f.hasPods())
		f.put(cluster.Pods, testPod("a", "1"))
		f.throughout(90*time.Second, "up", f.podsUp)
		f.within(time.Second, "the change", f.hasPods("a"))
		f.throughout(10*time.Minute, "up", f.podsUp)
	})
}

func TestDenial(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.setFault(func(r *http.Request) *reply {
			if path := r.URL.Path; strings.HasSuffix(path, "/resourcequotas") || strings.HasSuffix(path, "/nodepools") || strings.HasSuffix(path, "/configmaps") {
				return answer(http.StatusForbidden, "")
			}
			return nil
		})
		f.start()
		time.Sleep(10 * time.Minute)
		sources, up := f.snapshot().Sources, f.w.Up()
		if len(sources) != 3 || sources[cluster.Quotas] != cluster.Denied || sources[cluster.NodePools] != cluster.Absent || sources[cluster.ClusterAutoscaler] != cluster.Denied {
			f.Errorf("sources: %v", sources)
		}
		if quotasUp, listed := up[cluster.Quotas]; quotasUp || !listed || len(up) != len(cluster.Kinds)-2 {
			f.Errorf("up: %v", up)
		}
		if f.logCount("level=WARN") != 1 || f.logCount("list and watch on resourcequotas") != 1 {
			f.Errorf("log:\n%s", &f.logged)
		}
		f.setFault(nil)
		f.within(31*time.Second, "granted", func() bool { return f.w.Up()[cluster.Quotas] && f.snapshot().Unread(cluster.Quotas) == "" })
	})
}

func TestAutoscalerStatusComesAndGoes(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.start()
		absent := func() bool {
			_, listed := f.w.Up()[cluster.ClusterAutoscaler]
			return !listed && f.snapshot().Sources[cluster.ClusterAutoscaler] == cluster.Absent
		}
		f.within(time.Second, "absent", absent)
		status := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cluster-autoscaler-status"}}
		f.put(cluster.ClusterAutoscaler, status)
		f.within(time.Second, "present", func() bool { return len(f.snapshot().AutoscalerStatus) == 1 && f.w.Up()[cluster.ClusterAutoscaler] })
		f.record(cluster.ClusterAutoscaler, apiwatch.Deleted, status.DeepCopy())
		f.within(time.Second, "absent again", absent)
		time.Sleep(time.Minute)
		if f.logCount("\n") > 0 {
			f.Errorf("log:\n%s", &f.logged)
		}
	})
}
