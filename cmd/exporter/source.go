package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/common/promslog"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/internal/report"
	"github.com/kube-headroom/kube-headroom/internal/watch"
)

func (p *program) live() bool { return !p.demo && len(p.files) == 0 }

func (p *program) logger() *slog.Logger {
	p.log.Writer = p.stderr
	return promslog.New(&p.log)
}

func (p *program) config() (*rest.Config, error) {
	config, err := watch.Config(p.kubeconfig, p.context)
	if errors.Is(err, watch.ErrNoCluster) {
		return nil, fmt.Errorf("%w; name one with --kubeconfig, read a saved one with -f, or try --demo", err)
	}
	return config, err
}

// namespace is that of an object that names none, as kubectl has it. Saved clusters have no kubeconfig.
func (p *program) namespace() string {
	if p.options.Namespace != "" {
		return p.options.Namespace
	}
	if p.live() {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = p.kubeconfig, nil, false
		loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: p.context})
		if namespace, _, err := loader.Namespace(); err == nil { // config reports what is wrong with a kubeconfig
			return namespace
		}
	}
	return metav1.NamespaceDefault
}

func (p *program) readSaved() (*cluster.Snapshot, error) {
	if p.demo {
		return files.Demo()
	}
	return files.Read(p.files, p.stdin)
}

// readOnce reads the cluster for check and explain, with the pods' usage on one node if that is named.
func (p *program) readOnce(ctx context.Context, usageOnNode string) (*cluster.Snapshot, error) {
	progress := progressOn(p.stderr)
	progress("Reading the cluster")
	defer progress("")
	if !p.live() {
		return p.readSaved()
	}
	config, err := p.config()
	if err != nil {
		return nil, err
	}
	return watch.Once(ctx, config, watch.Options{
		Logger: p.logger(), UsageOnNode: usageOnNode,
		Progress: func(objects int) { progress(fmt.Sprintf("Reading the cluster: %d objects", objects)) },
	})
}

// evaluation is what check and explain work from.
type evaluation struct {
	*report.Report
	snapshot *cluster.Snapshot
	applied  *cluster.Snapshot // nil without --apply
}

func (p *program) evaluate(ctx context.Context, options report.Options, usageOnNode string) (e evaluation, err error) {
	if len(p.apply) > 0 { // first, as a bad manifest is quicker to find than a cluster is to read
		if e.applied, err = files.ReadManifests(p.apply, p.stdin, p.namespace()); err != nil {
			return e, err
		}
	}
	if e.snapshot, err = p.readOnce(ctx, usageOnNode); err != nil {
		return e, err
	}
	if e.applied == nil {
		e.Report = report.Build(e.snapshot, options, timeOf(e.snapshot))
		return e, nil
	}
	if err := files.ValidateOver(e.snapshot, e.applied); err != nil {
		return e, err
	}
	e.Report = report.Preview(e.snapshot, e.applied, options, timeOf(e.snapshot))
	return e, nil
}

// timeOf is the moment at which to judge a snapshot.
func timeOf(snapshot *cluster.Snapshot) time.Time {
	if snapshot.SavedAt.IsZero() {
		return time.Now()
	}
	return snapshot.SavedAt
}
