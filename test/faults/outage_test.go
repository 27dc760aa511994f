package faults

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	defaultStaleAfter = 2 * time.Minute
	shortStaleAfter   = 20 * time.Second
)

var shortStale = "--stale-after=" + shortStaleAfter.String()

// rideOut follows an outage that has just begun, during which pod two is deleted behind the API server's back.
func (s *scene) rideOut(staleAfter time.Duration, mend func()) {
	s.Helper()
	// A frozen server could still be sending an event, so wait until the fault has surely taken hold.
	s.within(90*time.Second, up(0, "pods"))
	dropped := time.Now()
	controlplane.MustRun(s, "", controlplane.Program(s, "etcdctl"), "--endpoints="+s.c.EtcdURL, "del", "/registry/pods/"+s.name+"/two")

	// Each source has its own clock, and the first to be withdrawn takes the answer with it.
	s.throughout(time.Until(dropped.Add(staleAfter-15*time.Second)), s.requested(3), up(0, "pods"))
	s.within(time.Until(dropped.Add(staleAfter+20*time.Second)), absent("headroom_node_request_ratio"), absent("headroom_rollout_state"))

	mend()
	s.eventually(allUp, s.requested(1))
	s.wantLogged(1, `msg="Cannot read source; retrying" resource=pods `)
}

func testKilled(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "killed")
	s.serve(c.Kubeconfig)
	s.eventually(s.requested(3))
	c.StopAPIServer()
	s.rideOut(defaultStaleAfter, c.StartAPIServer)
}

func testFrozen(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "frozen")
	s.serve(c.Kubeconfig, shortStale)
	s.eventually(s.requested(3))
	must(t, c.APIServer.Cmd.Process.Signal(syscall.SIGSTOP))
	s.rideOut(shortStaleAfter, func() { must(t, c.APIServer.Cmd.Process.Signal(syscall.SIGCONT)) })
}

func refuse(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d}`, code)
	}
}

var proxyFaults = map[string]http.HandlerFunc{
	"answers-410": refuse(http.StatusGone),
	"answers-429": refuse(http.StatusTooManyRequests),
	"answers-500": refuse(http.StatusInternalServerError),
	"answers-only-headers": func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	},
}

func testBehindProxy(t *testing.T, c *controlplane.Cluster, name string, fault http.HandlerFunc) {
	s, p := newScene(t, c, name), startProxy(t, c)
	s.serve(c.KubeconfigFor(t, p.address, c.Config.BearerToken), shortStale)
	s.eventually(s.requested(3))
	p.setFault(fault)
	s.rideOut(shortStaleAfter, func() {
		// Back-off doubles from half a second, and an attempt to list is at most two requests.
		if n := p.faultyPodRequests.Load(); n < 2 || n > 20 {
			t.Errorf("%d requests for pods during the fault", n)
		}
		p.setFault(nil)
	})
}

// proxy stands between the exporter and the API server.
type proxy struct {
	address           string
	faultyPodRequests atomic.Int64

	mu    sync.Mutex
	fault http.HandlerFunc
	era   context.Context //nolint:containedctx // It ends the requests that began before the fault changed.
	end   context.CancelFunc
}

func startProxy(t *testing.T, c *controlplane.Cluster) *proxy {
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: c.Address})
	upstream.Transport, upstream.FlushInterval, upstream.ErrorLog = transport, -1, log.New(io.Discard, "", 0)

	p := &proxy{end: func() {}}
	p.setFault(nil)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		handler, era := p.fault, p.era
		p.mu.Unlock()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(era, cancel)()
		if handler == nil {
			handler = upstream.ServeHTTP
		} else if r.URL.Path == "/api/v1/pods" {
			p.faultyPodRequests.Add(1)
		}
		handler(w, r.WithContext(ctx))
	}))
	certificate, err := tls.LoadX509KeyPair(c.Serving.CertFile, c.Serving.KeyFile)
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	p.address = server.Listener.Addr().String()
	return p
}

// setFault has the handler answer every request, or with nil the API server again.
func (p *proxy) setFault(fault http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
	p.fault = fault
	p.era, p.end = context.WithCancel(context.Background())
}

// Most sources never change here, and the cluster has no optional ones.
func testQuiet(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "quiet")
	s.serve(c.Kubeconfig, "--stale-after=1s")
	s.eventually(s.requested(3))
	s.throughout(130*time.Second, allUp, s.requested(3),
		absent("headroom_source_up", "source", "nodemetrics"), absent("headroom_source_up", "source", "podmetrics"),
		absent("headroom_source_up", "source", "nodepools"), absent("headroom_source_up", "source", "cluster-autoscaler-status"))
	s.wantLogged(0, "level=WARN")
	s.wantLogged(0, "level=ERROR")
}
