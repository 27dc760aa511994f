package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/render"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

var exitCodes = map[report.Result]int{report.Clean: exitClean, report.Failed: exitFindings, report.CouldNotTell: exitCouldNotTell}

func (p *program) check(ctx context.Context) (int, error) {
	e, err := p.evaluate(ctx, p.options, "")
	if err != nil {
		return exitCouldNotTell, err
	}
	if namespace := p.options.Namespace; namespace != "" && e.applied == nil && lacksNamespace(e.snapshot, namespace) {
		return exitCouldNotTell, fmt.Errorf("there is no namespace %q", namespace)
	}
	check := e.Check(p.failOn, e.applied)
	write := terminalOf(p.stdout).Check
	if p.output == "json" {
		write = render.CheckJSON
	}
	return exitCodes[check.Result], write(p.stdout, check)
}

// lacksNamespace keeps a misspelt -n from passing as a clean check. Saved files may leave out Namespace objects.
func lacksNamespace(s *cluster.Snapshot, name string) bool {
	return s.Unread(cluster.Namespaces) == "" &&
		!slices.ContainsFunc(s.Namespaces, func(n *cluster.Namespace) bool { return n.Name == name }) &&
		!anyIn(s.Pods, name) && !anyIn(s.Workloads, name) && !anyIn(s.HPAs, name)
}

func anyIn[T cluster.Object](objects []T, namespace string) bool {
	return slices.ContainsFunc(objects, func(object T) bool { return object.ObjectKey().Namespace == namespace })
}
