// Command exporter is kube-headroom: it tells, before it happens, that a rollout will hang or that an
// autoscaler cannot do its job.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/kube-headroom/kube-headroom/internal/render"
)

// The exit codes.
const (
	exitClean        = 0
	exitFindings     = 1
	exitCouldNotTell = 2 // also bad usage, bad input, and a daemon that cannot start
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// program is one run's flags and streams.
type program struct {
	flags
	stdin          io.Reader
	stdout, stderr io.Writer
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	p := &program{stdin: stdin, stdout: stdout, stderr: stderr}
	code, err := p.run(ctx, args)
	if err != nil {
		fmt.Fprintf(stderr, "%s: %s\n", programName, render.Printable(err.Error()))
		return exitCouldNotTell
	}
	return code
}

func (p *program) run(ctx context.Context, args []string) (int, error) {
	command, err := p.parse(args, p.stdout)
	if err != nil {
		return exitCouldNotTell, fmt.Errorf("%w; see %s --help", err, programName)
	}
	switch command {
	case "serve":
		return exitClean, p.serve(ctx)
	case "check":
		return p.check(ctx)
	case "explain":
		return exitClean, p.explain(ctx)
	default: // parse has printed what was asked for
		return exitClean, nil
	}
}
