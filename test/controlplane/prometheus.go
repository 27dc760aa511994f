package controlplane

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"github.com/prometheus/common/model"
)

// Prometheus is a running Prometheus server.
type Prometheus struct {
	*Process
	URL string
}

// StartPrometheus runs Prometheus with the given configuration, and waits until
// it answers queries. Its first scrape comes some five seconds later.
func StartPrometheus(t testing.TB, config string) *Prometheus {
	t.Helper()
	address := FreeAddress(t)
	p := &Prometheus{URL: "http://" + address}
	p.Process = Spawn(t, Program(t, "prometheus"), "--web.listen-address="+address,
		"--config.file="+WriteFile(t, "prometheus.yaml", config), "--storage.tsdb.path="+t.TempDir())
	p.WaitUntil(t, func() error {
		_, err := Get(t, p.URL+"/-/ready")
		return err
	})
	return p
}

// API calls a path under /api/v1/, and decodes the data of the answer into the given pointer.
func (p *Prometheus) API(t testing.TB, path string, parameters url.Values, data any) {
	t.Helper()
	body, err := Get(t, p.URL+"/api/v1/"+path+"?"+parameters.Encode())
	Must(t, err)
	Must(t, json.Unmarshal([]byte(body), &struct{ Data any }{data}))
}

// Query evaluates an instant vector now.
func (p *Prometheus) Query(t testing.TB, expr string) model.Vector {
	t.Helper()
	var data struct{ Result model.Vector }
	p.API(t, "query", url.Values{"query": {expr}}, &data)
	return data.Result
}

// WaitFor waits until a query has a result, and returns it.
func (p *Prometheus) WaitFor(t testing.TB, expr string) (result model.Vector) {
	t.Helper()
	p.WaitUntil(t, func() error {
		if result = p.Query(t, expr); len(result) == 0 {
			return fmt.Errorf("no result for %s", expr)
		}
		return nil
	})
	return result
}
