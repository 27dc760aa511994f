package watch

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func TestOnce(t *testing.T) {
	simulate(t, func(f *fixture) {
		for i := range pageSize + 1 {
			pod := testPod(fmt.Sprint(i), "1")
			pod.Spec.NodeName = "n"
			f.put(cluster.Pods, pod)
		}
		f.addSamples("shop", "other")
		busy := 2
		f.setFault(func(r *http.Request) *reply {
			switch {
			case strings.HasSuffix(r.URL.Path, "/limitranges"):
				return answer(http.StatusForbidden, "")
			case strings.HasSuffix(r.URL.Path, "v1beta1/nodes"):
				return silence(r)
			case r.URL.Query().Has("continue") && busy > 0:
				busy--
				return answer(http.StatusTooManyRequests, "")
			}
			return nil
		})
		progress := 0
		s := must(Once(f.Context(), f.config(), Options{UsageOnNode: "n", Progress: func(n int) { progress = n }}))
		if len(s.Pods) != pageSize+1 || s.PodUsage.Len() != 1 || progress != pageSize {
			f.Errorf("%d pods, %d samples, progress %d", len(s.Pods), s.PodUsage.Len(), progress)
		}
		if !maps.Equal(s.Sources, map[cluster.Source]cluster.SourceState{
			cluster.LimitRanges: cluster.Denied, cluster.NodeMetrics: cluster.Failing, cluster.NodePools: cluster.Absent, cluster.ClusterAutoscaler: cluster.Absent,
		}) {
			f.Errorf("sources: %v", s.Sources)
		}
		if watches := f.takeRequests("watch="); len(watches) > 0 {
			f.Errorf("watched: %v", watches)
		}

		f.setFault(only("/api/v1/nodes", always(http.StatusInternalServerError, `{"message":"etcd is away"}`)))
		if _, err := Once(f.Context(), f.config(), Options{}); err == nil || !strings.Contains(err.Error(), "listing nodes") || !strings.Contains(err.Error(), "etcd is away") {
			f.Errorf("got %v", err)
		}
	})
}

func TestConfig(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	good := write("good", `
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}, {name: b, cluster: {server: "https://127.0.0.1:2"}}]
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}]
current-context: a`)
	empty, broken, missing := write("empty", ""), write("broken", "clusters: ["), filepath.Join(dir, "missing")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	for _, c := range []struct {
		env, flag, context string
		want               string // in the host or the error
		noCluster          bool
	}{
		{env: good, want: "127.0.0.1:1"},
		{env: missing + string(os.PathListSeparator) + good, context: "b", want: "127.0.0.1:2"},
		{env: broken, flag: good, want: "127.0.0.1:1"},
		{env: good, context: "c", want: "not found for specified context: c"},
		{env: good, flag: missing, want: "no such file"},
		{env: good, flag: empty, want: empty, noCluster: true},
		{env: broken, want: broken},
		{env: missing, want: missing, noCluster: true},
	} {
		t.Setenv("KUBECONFIG", c.env)
		config, err := Config(c.flag, c.context)
		got := fmt.Sprint(err)
		if err == nil {
			got = config.Host
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "\n") || errors.Is(err, ErrNoCluster) != c.noCluster {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
