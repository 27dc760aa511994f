package render

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

func TestThePageTakesKubectlsKinds(t *testing.T) {
	snapshot, err := files.Demo()
	if err != nil {
		t.Fatal(err)
	}
	site := NewSite(report.Build(snapshot, report.Options{}, snapshot.SavedAt))
	explain := func(kind string) Page {
		return site.Explain(url.Values{"kind": {kind}, "namespace": {"billing"}, "name": {"invoices"}})
	}
	for kind, title := range map[string]string{
		"hpa": "hpa/invoices", "HorizontalPodAutoscaler": "hpa/invoices", "deploy": "deployment/invoices", "deployments.apps": "deployment/invoices",
	} {
		if got := explain(kind).Title; got != title {
			t.Errorf("kind=%s shows %q, want %q", kind, got, title)
		}
	}
	if got := explain("sts").Status; got != http.StatusNotFound {
		t.Errorf("another kind gives status %d", got)
	}
}
