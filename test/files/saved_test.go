package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

func TestTheDemoOnARealControlPlane(t *testing.T) {
	c := startDemo(t)
	t.Run("its statuses are the real ones", func(t *testing.T) { testDemoStatuses(t, c) })
	c.Apply(t, `---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a, overhead: {podFixed: {cpu: 250m}}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: tools-1}, spec: {drivers: [{name: a, nodeID: a, allocatable: {count: 3}}]}}`)
	// With these stopped, the cluster stays the same between one reading and the next.
	c.ControllerManager.Kill()
	c.Scheduler.Kill()
	for _, format := range []string{"json", "yaml"} {
		t.Run("saved as the docs say, in "+format, func(t *testing.T) { testSaved(t, c, format) })
		t.Run("cluster-info dump in "+format, func(t *testing.T) { testClusterInfo(t, c, format) })
	}
}

// save runs the commands in the docs, and returns the path of what they wrote.
func save(t *testing.T, c *controlplane.Cluster, format string) string {
	docs, err := os.ReadFile(filepath.Join(controlplane.Root(t), "docs/files.md"))
	controlplane.Must(t, err)
	var saved []string
	for _, command := range regexp.MustCompile(`(?m)^kubectl (get .*) -o json >>? cluster.json$`).FindAllStringSubmatch(string(docs), -1) {
		saved = append(saved, c.TryKubectl(t, append(strings.Fields(command[1]), "-o", format)...).Stdout)
	}
	return controlplane.WriteFile(t, "cluster."+format, strings.Join(saved, map[string]string{"yaml": "---\n"}[format]))
}

func testSaved(t *testing.T, c *controlplane.Cluster, format string) {
	var path string
	// The stand-in kubelet may have one last write to make.
	controlplane.Eventually(t, func() error {
		path = save(t, c, format)
		got, err := files.Read([]string{path}, nil)
		controlplane.Must(t, err)
		want := list(t, c)
		for _, pod := range want.Pods {
			// The live reader fetches only the samples that it needs.
			saved, _ := got.PodUsage.Of(pod)
			if live, _ := want.PodUsage.Of(pod); want.PodUsage.Covers(pod.Namespace) && !reflect.DeepEqual(saved, live) {
				return fmt.Errorf("pod %s has the sample %v, want %v", pod.Name, saved, live)
			}
		}
		if len(got.Sources) != 1 || got.Sources[cluster.NodePools] != cluster.NotSaved {
			t.Fatalf("the commands leave out %v", got.Sources)
		}
		return errors.Join(
			same(got.Nodes, want.Nodes), same(got.Pods, want.Pods), same(got.Namespaces, want.Namespaces), same(got.Workloads, want.Workloads),
			same(slices.DeleteFunc(got.Revisions, func(r *cluster.Revision) bool { return cluster.Implied(r) }), want.Revisions),
			same(got.Jobs, want.Jobs), same(got.HPAs, want.HPAs), same(got.LimitRanges, want.LimitRanges),
			same(got.Quotas, want.Quotas), same(got.PriorityClasses, want.PriorityClasses), same(got.RuntimeClasses, want.RuntimeClasses),
			same(got.Claims, want.Claims), same(got.Volumes, want.Volumes), same(got.CSINodes, want.CSINodes), same(got.NodeUsage, want.NodeUsage),
			same(got.AutoscalerStatus, want.AutoscalerStatus))
	})
	for _, command := range []string{"check --fail-on missing_limits", "explain deploy/web -n shop", "explain hpa/sessions -n accounts", "explain node/tools-1"} {
		run := func(source ...string) controlplane.Result {
			return controlplane.Run(t, "", controlplane.Product(t), append(strings.Fields(command), source...)...)
		}
		if got, want := run("-f", path), run("--kubeconfig", c.Kubeconfig); got != want || want.Stdout == "" {
			t.Errorf("%s\n got %+v\nwant %+v", command, got, want)
		}
	}
}

func testClusterInfo(t *testing.T, c *controlplane.Cluster, format string) {
	t.Parallel() // kubectl spends the time waiting on its own rate limit
	dir := t.TempDir()
	c.Kubectl(t, "cluster-info", "dump", "--all-namespaces", "--output-directory", dir, "-o", format)
	raw := controlplane.WriteFile(t, "nodes.json", c.Kubectl(t, "get", "--raw", "/apis/metrics.k8s.io/v1beta1/nodes"))
	got, err := files.Read([]string{dir, raw}, nil)
	controlplane.Must(t, err)
	want := list(t, c)
	expectSame(t, got.Nodes, want.Nodes)
	expectSame(t, got.Pods, want.Pods)
	expectSame(t, got.NodeUsage, want.NodeUsage)
	expectSame(t, got.Workloads, slices.DeleteFunc(want.Workloads, func(w *cluster.Workload) bool { return w.GroupKind == cluster.StatefulSet }))
}
