package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const (
	peerVersion = "v2.20.0"
	// The API server streams lists only from etcd 3.5.13 on, and conda-forge's is older.
	etcdVersion = "v3.6.18"
)

func cacheDir(b *testing.B) string {
	cache, err := os.UserCacheDir()
	controlplane.Must(b, err)
	return filepath.Join(cache, "kube-headroom", "bench")
}

// goProgram builds the main package at the top of a module, once, and returns the program's path.
// Unlike go install, it can build a module that has replace directives.
func goProgram(b *testing.B, name, module, version string) string {
	program := filepath.Join(cacheDir(b), name+"-"+version, name)
	if _, err := os.Stat(program); err != nil {
		progress("building %s %s", name, version)
		dir := b.TempDir()
		for _, args := range [][]string{{"mod", "init", "tool"}, {"get", module + "@" + version}, {"build", "-o", program, module}} {
			controlplane.MustRun(b, "", "go", append([]string{"-C", dir}, args...)...)
		}
	}
	return program
}

// useNewerEtcd puts it where the harness looks first.
func useNewerEtcd(b *testing.B) {
	etcd := goProgram(b, "etcd", "go.etcd.io/etcd/server/v3", etcdVersion)
	b.Setenv("PATH", filepath.Dir(etcd)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// waitUntilIdle returns once a process has used less than a share of one core for two seconds.
func waitUntilIdle(b *testing.B, p *controlplane.Process, share float64) {
	const window = 2 * time.Second
	controlplane.Within(b, 10*time.Minute, func() error {
		before := p.CPU(b)
		time.Sleep(window)
		if used := p.CPU(b) - before; used.Seconds() > share*window.Seconds() {
			return fmt.Errorf("%s used %v of CPU in %v", p.Cmd.Path, used, window)
		}
		return nil
	})
}
