package controlplane

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Process is a child that runs until it is stopped or its test ends.
type Process struct {
	// Cmd gives the process id and, once Done is closed, the exit status and resource use.
	Cmd *exec.Cmd
	// Done is closed when the process has exited.
	Done <-chan struct{}
	log  string
}

// Spawn starts a program in the background. A failed test shows the end of its output.
func Spawn(t testing.TB, path string, args ...string) *Process {
	t.Helper()
	return SpawnEnv(t, nil, path, args...)
}

// SpawnEnv is Spawn with more environment variables, each as NAME=value.
func SpawnEnv(t testing.TB, env []string, path string, args ...string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	Must(t, err)
	cmd := exec.Command(path, args...) //nolint:noctx // t.Context ends before the cleanups that may still need the process.
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = dieWithParent()

	started, done := make(chan error), make(chan struct{})
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(done)
		started <- cmd.Start()
		_ = cmd.Wait() // The status stays in cmd.ProcessState.
	}()
	Must(t, errors.Join(<-started, log.Close()))

	p := &Process{Cmd: cmd, Done: done, log: log.Name()}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			lines := strings.Split(p.Output(), "\n")
			t.Logf("last output of %s:\n%s", filepath.Base(path), strings.Join(lines[max(0, len(lines)-12):], "\n"))
		}
	})
	return p
}

// Kill ends the process at once and waits for it.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // Fails only when it has already exited.
	<-p.Done
}

// Output is all that the process has written so far, on both streams.
func (p *Process) Output() string {
	out, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(out)
}

// WaitUntil is Eventually for a server that is starting: it fails at once if the process exits.
func (p *Process) WaitUntil(t testing.TB, ready func() error) {
	t.Helper()
	Eventually(t, func() error {
		select {
		case <-p.Done:
			t.Fatalf("%s ended early: %v", p.Cmd.Path, p.Cmd.ProcessState)
		default:
		}
		return ready()
	})
}

// Result is what a finished command left behind.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a program to its end. A non-zero exit is a result, not a failure.
func Run(t testing.TB, stdin, path string, args ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.SysProcAttr = dieWithParent()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("running %s: %v", path, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// MustRun is Run for a command that has to succeed; it returns the standard output.
func MustRun(t testing.TB, stdin, path string, args ...string) string {
	t.Helper()
	result := Run(t, stdin, path, args...)
	if result.ExitCode != 0 {
		t.Fatalf("%s %s: exit %d\n%s%s", filepath.Base(path), strings.Join(args, " "), result.ExitCode, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

var portsGiven sync.Map

// FreeAddress returns an unused loopback host:port. It lies below the kernel's
// ephemeral range, so no outgoing connection takes it while a server restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := "127.0.0.1:" + strconv.Itoa(12000+rand.IntN(20000))
		if _, given := portsGiven.LoadOrStore(address, true); given {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address); err == nil {
			Must(t, listener.Close())
			return address
		}
	}
	t.Fatal("no free port on loopback")
	return ""
}
