package controlplane

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	// VersionEnv names the variable that picks the Kubernetes version, such as 1.30.3.
	VersionEnv = "KUBERNETES_VERSION"
	// skipLogEnv names a file that collects skipped tests. go test hides the
	// output of a passing package, so make prints this file at the end.
	skipLogEnv     = "SKIPPED_TESTS_LOG"
	defaultVersion = "1.34.3"
)

// condaPrograms are the programs that install provides.
var condaPrograms = []string{"etcd", "etcdctl", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl", "helm"}

// Program returns the path of an outside program. Kubernetes' programs, etcd
// and helm are installed with micromamba when PATH lacks them, or when
// VersionEnv asks for a version. Without the program the test is skipped.
func Program(t testing.TB, name string) string {
	t.Helper()
	fromConda := slices.Contains(condaPrograms, name)
	if !fromConda || os.Getenv(VersionEnv) == "" {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if !fromConda {
		Skip(t, "%s is not on PATH: install it (.ci/install lists the Debian packages)", name)
	}
	dir, err := install(t, cmp.Or(os.Getenv(VersionEnv), defaultVersion))
	if err != nil {
		Skip(t, "no %s: put etcd, kube-apiserver, kube-scheduler, kube-controller-manager, kubectl and helm on PATH, "+
			"or put micromamba there and they are installed from conda-forge (%v)", name, err)
	}
	return filepath.Join(dir, "bin", name)
}

// Skip ends a test that lacks something outside the repository. The reason is
// shown at the end of make test; under CI=true the test fails instead.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI=true allows no skipped test: %s", reason)
	}
	if path := os.Getenv(skipLogEnv); path != "" {
		log, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		Must(t, err)
		_, err = fmt.Fprintf(log, "%s\t%s\n", strings.Join(strings.Fields(reason), " "), t.Name())
		Must(t, errors.Join(err, log.Close()))
	}
	t.Skipf("SKIPPED: %s", reason)
}

// install returns the directory that holds the given Kubernetes version,
// creating it on first use.
func install(t testing.TB, version string) (string, error) {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kube-headroom", "kubernetes-"+version)
	defer lock(t, dir+".lock")()
	if !slices.ContainsFunc(condaPrograms, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, "bin", name))
		return err != nil
	}) {
		return dir, nil
	}
	out, err := exec.CommandContext(t.Context(), "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+version, "kubernetes-client="+version, "etcd", "kubernetes-helm").CombinedOutput()
	if err != nil {
		return "", errors.Join(fmt.Errorf("%w %s", err, out), os.RemoveAll(dir))
	}
	return dir, nil
}

// lock keeps test processes that run side by side from writing the same files.
func lock(t testing.TB, path string) (unlock func()) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	file, err := os.Create(path)
	Must(t, err)
	Must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { Must(t, file.Close()) }
}
