package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/common/version"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/server"
	"github.com/kube-headroom/kube-headroom/internal/watch"
)

func (p *program) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	logger := p.logger()
	source, err := p.follow(ctx, logger)
	if err != nil {
		return err
	}
	// Only now, so that a signal still ends a long read of files.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	logger.Info("Starting kube-headroom", "version", version.Info(), "build_context", version.BuildContext())

	listed := limitMemory(ctx)

	options := p.options
	options.SkipNodes, options.SkipContainers = !p.collect.nodes, !p.collect.containers
	options.SkipRollouts, options.SkipHPAs = !p.collect.rollouts, !p.collect.hpas
	return server.New(server.Options{
		Source: source, StaleAfter: p.staleAfter, Pprof: p.pprof, Logger: logger,
		Evaluate: func(snapshot *cluster.Snapshot) *report.Report {
			listed()
			return report.Build(snapshot, options, timeOf(snapshot))
		},
	}).Run(ctx, p.listen)
}

func (p *program) follow(ctx context.Context, logger *slog.Logger) (server.Source, error) {
	if !p.live() {
		snapshot, err := p.readSaved()
		return saved{snapshot}, err
	}
	config, err := p.config()
	if err != nil {
		return nil, err
	}
	return watch.Start(ctx, config, watch.Options{Logger: logger, StaleAfter: p.staleAfter})
}

// saved is a cluster that never changes.
type saved struct{ snapshot *cluster.Snapshot }

func (s saved) Snapshot() (*cluster.Snapshot, uint64) { return s.snapshot, 1 }

func (saved) CurrentAt() time.Time { return time.Now() }

// Up takes a kind that the files lack to have no objects, but no cluster is without nodes or pods.
func (s saved) Up() map[cluster.Source]bool {
	up := map[cluster.Source]bool{}
	for _, kind := range cluster.Kinds {
		read := s.snapshot.Sources[kind.Source] == cluster.Read
		if read || !kind.Optional {
			up[kind.Source] = read || kind.Source != cluster.Nodes && kind.Source != cluster.Pods
		}
	}
	return up
}
