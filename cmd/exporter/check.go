package main

import (
	"context"
	"fmt"

	"github.com/kube-headroom/kube-headroom/internal/render"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

var exitCodes = map[report.Result]int{report.Clean: exitClean, report.Failed: exitFindings, report.CouldNotTell: exitCouldNotTell}

func (p *program) check(ctx context.Context) (int, error) {
	e, err := p.evaluate(ctx, p.options, "")
	if err != nil {
		return exitCouldNotTell, err
	}
	// A misspelt -n must not pass as a clean check.
	if namespace := p.options.Namespace; namespace != "" && e.applied == nil && e.snapshot.LacksNamespace(namespace) {
		return exitCouldNotTell, fmt.Errorf("there is no namespace %q", namespace)
	}
	check := e.Check(p.failOn, e.applied)
	write := terminalOf(p.stdout).Check
	if p.output == "json" {
		write = render.CheckJSON
	}
	return exitCodes[check.Result], write(p.stdout, check)
}
