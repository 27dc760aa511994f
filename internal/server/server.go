// Package server is the daemon: it keeps one Report current and serves it as metrics and as a page.
package server

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/kube-headroom/kube-headroom/collector"
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// Source is a cluster as it changes.
type Source interface {
	// Snapshot is nil until there is a full picture. Its version moves with every change.
	Snapshot() (snapshot *cluster.Snapshot, version uint64)
	// Up says which sources are readable and current.
	Up() map[cluster.Source]bool
	// CurrentAt is when the snapshot's objects were last known to be current.
	CurrentAt() time.Time
}

// Options are what a Server is made of.
type Options struct {
	Source     Source
	Evaluate   func(*cluster.Snapshot) *report.Report
	StaleAfter time.Duration // how long the last answers outlive failing evaluations
	Pprof      bool
	Logger     *slog.Logger
}

// Server answers requests from the latest Report. Only one that breaks the rhythm of scrapes waits for an evaluation.
type Server struct {
	Options
	state     atomic.Pointer[state]
	demand    demand
	registry  *prometheus.Registry
	pageSlots chan struct{}
}

const (
	// writeTimeout frees what a client that has stopped reading holds on to.
	writeTimeout    = time.Minute
	shutdownTimeout = 5 * time.Second
)

// New returns a Server with no answers yet.
func New(options Options) *Server {
	s := &Server{Options: options, registry: prometheus.NewRegistry(), pageSlots: make(chan struct{}, pagesAtOnce)}
	s.state.Store(&state{})
	s.registry.MustRegister(
		collector.HealthCollector(s.health),
		version.NewCollector("headroom"),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return s
}

// Handler routes the requests.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReady)
	s.routePages(mux)
	if s.Pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}

func (s *Server) serveReady(w http.ResponseWriter, _ *http.Request) {
	if s.state.Load().answers == nil {
		http.Error(w, "no full picture of the cluster yet", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	s.Logger.Error("Could not answer a request", "path", r.URL.Path, "err", err)
	http.Error(w, "internal error; the log has the cause", http.StatusInternalServerError)
}

// errorLog takes net/http's complaints. A TCP probe of a TLS port causes one every few seconds, which is no fault.
type errorLog struct{ logger *slog.Logger }

func (l errorLog) Write(line []byte) (int, error) {
	text, write := strings.TrimSpace(string(line)), l.logger.Warn
	if strings.HasPrefix(text, "http: TLS handshake error") && (strings.HasSuffix(text, "EOF") || strings.HasSuffix(text, "connection reset by peer")) {
		write = l.logger.Debug
	}
	write("HTTP server error", "err", text)
	return len(line), nil
}

// Run refreshes and serves until the context ends, then lets the requests under way finish.
func (s *Server) Run(ctx context.Context, listen *web.FlagConfig) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.Refresh(ctx)

	server := &http.Server{
		Handler: s.Handler(), MaxHeaderBytes: 64 << 10, ErrorLog: log.New(errorLog{s.Logger}, "", 0),
		ReadTimeout: 30 * time.Second, WriteTimeout: writeTimeout, IdleTimeout: 5 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe(server, listen, s.Logger) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Logger.Info("Shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
