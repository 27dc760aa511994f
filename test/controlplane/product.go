package controlplane

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Root returns the directory of the product's module, which is the top of the repository.
func Root(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(MustRun(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/kube-headroom/kube-headroom"))
}

var product struct {
	sync.Mutex
	path string
}

// Product builds kube-headroom once and returns its path. All test packages
// share the file, so it is linked again only after the code has changed.
func Product(t testing.TB) string {
	t.Helper()
	product.Lock()
	defer product.Unlock()
	if product.path == "" {
		root := Root(t)
		path := filepath.Join(root, "bin", "test", "kube-headroom")
		defer lock(t, path+".lock")()
		MustRun(t, "", "go", "build", "-C", root, "-buildvcs=false", "-o", path, "./cmd/exporter")
		product.path = path
	}
	return product.path
}

// Exporter is a running kube-headroom daemon.
type Exporter struct {
	*Process
	// Address is its host:port, and URL the same with http:// in front.
	Address, URL string
}

// Serve starts the daemon on a free port with the given flags, which must name
// its source, and waits for /healthz. It may not be ready yet: see WaitReady.
func Serve(t testing.TB, flags ...string) *Exporter {
	t.Helper()
	path, address := Product(t), FreeAddress(t)
	e := &Exporter{Address: address, URL: "http://" + address}
	e.Process = Spawn(t, path, append([]string{"serve", "--web.listen-address=" + address}, flags...)...)
	e.waitFor(t, "/healthz")
	return e
}

// Serve starts the daemon as an administrator of the cluster, and waits until it is ready.
func (c *Cluster) Serve(t testing.TB, flags ...string) *Exporter {
	t.Helper()
	e := Serve(t, append([]string{"--kubeconfig=" + c.Kubeconfig}, flags...)...)
	e.WaitReady(t)
	return e
}

// WaitReady waits until /readyz succeeds.
func (e *Exporter) WaitReady(t testing.TB) {
	t.Helper()
	e.waitFor(t, "/readyz")
}

func (e *Exporter) waitFor(t testing.TB, path string) {
	t.Helper()
	e.WaitUntil(t, func() error {
		_, err := Get(t, e.URL+path)
		return err
	})
}

// Scrape fetches and parses /metrics.
func (e *Exporter) Scrape(t testing.TB) Metrics {
	t.Helper()
	text, err := Get(t, e.URL+"/metrics")
	Must(t, err)
	return ParseMetrics(t, text)
}

// WaitFor scrapes until exactly one series matches and has the wanted value; see Metrics.Select.
func (e *Exporter) WaitFor(t testing.TB, want float64, name string, labels ...string) {
	t.Helper()
	Eventually(t, func() error { return e.Scrape(t).Expect(want, name, labels...) })
}
