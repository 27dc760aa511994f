package controlplane

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// CPU returns the processor time that a running process has used. It needs Linux.
func (p *Process) CPU(t testing.TB) time.Duration {
	t.Helper()
	// Unlike stat, schedstat does not count in ticks of 10 ms; but it is kept for each thread.
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Cmd.Process.Pid))
	Must(t, err)
	if len(threads) == 0 {
		t.Fatalf("no CPU time for %s: it has ended, or this is not Linux", p.Cmd.Path)
	}
	var total time.Duration
	for _, thread := range threads {
		var used time.Duration
		if text, err := os.ReadFile(thread); err == nil { // the thread may just have ended
			_, err = fmt.Sscan(string(text), &used)
			Must(t, err)
		}
		total += used
	}
	return total
}

// PeakMemory returns the most resident memory that a running process has held, in MiB. It needs Linux.
func (p *Process) PeakMemory(t testing.TB) float64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	Must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	Must(t, err)
	return kibibytes / 1024
}
