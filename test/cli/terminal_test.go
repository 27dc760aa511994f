package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

func putProductOnPath(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(cp.Product(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestColourAndProgressOnlyOnATerminal(t *testing.T) {
	if runtime.GOOS != "linux" {
		cp.Skip(t, "needs util-linux's script")
	}
	script := cp.Program(t, "script") // runs a command on a pseudo-terminal
	putProductOnPath(t)
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("NO_COLOR", "")
	for command, coloured := range map[string]bool{
		"TERM=xterm kube-headroom check --demo":            true,
		"TERM=xterm kube-headroom check --demo 2>&1 | cat": false,
		"TERM=xterm kube-headroom check --demo -o json":    false,
		"TERM=xterm NO_COLOR=1 kube-headroom check --demo": false,
		"TERM=dumb kube-headroom check --demo":             false,
	} {
		output := cp.Run(t, "", script, "--quiet", "--command", command, os.DevNull).Stdout
		if !strings.Contains(output, "blocked") || strings.Contains(output, "\x1b[") != coloured {
			t.Errorf("%s: want colour %v, got:\n%q", command, coloured, output)
		}
		if want := !strings.Contains(command, "cat") && !strings.Contains(command, "dumb"); strings.Contains(output, "Reading the cluster") != want {
			t.Errorf("%s: want a progress line %v, got:\n%q", command, want, output)
		}
	}
}

func TestBashCompletion(t *testing.T) {
	bash := cp.Program(t, "bash")
	putProductOnPath(t)
	for line, want := range map[string]string{"ex": "explain", "check --fa": "--fail-on", "check --fail-on missing_r": "missing_requests"} {
		got := cp.MustRun(t, fmt.Sprintf(`source <(kube-headroom completion bash)
			COMP_WORDS=(kube-headroom %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			$(complete -p kube-headroom | sed 's/.*-F \([^ ]*\).*/\1/'); echo "${COMPREPLY[@]}"`, line), bash)
		if strings.TrimSpace(got) != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}
