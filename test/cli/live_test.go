// Package cli tests the built program as a person or a pipeline runs it.
package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

func deployment(cpu string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %s}}}]}
`, cpu)
}

func expect(t *testing.T, got cp.Result, code int, says string) {
	t.Helper()
	if output := got.Stdout + got.Stderr; got.ExitCode != code || !strings.Contains(output, says) {
		t.Errorf("want exit %d with %q, got exit %d:\n%s", code, says, got.ExitCode, output)
	}
}

func TestLiveCluster(t *testing.T) {
	program, c := cp.Product(t), cp.Start(t, cp.Options{})
	c.AddNode(t, cp.Node("a", nil, cp.Resources("cpu", "1", "memory", "1Gi")))
	c.AddNamespace(t, "shop")
	c.Apply(t, deployment("600m"), "-n", "shop")
	rolledOut := func() { c.Kubectl(t, "rollout", "status", "deploy/web", "-n", "shop", "--timeout=2m") }
	rolledOut()

	// The current context leads nowhere, so only a command that carries --context can work.
	admin, err := os.ReadFile(c.Kubeconfig)
	cp.Must(t, err)
	kubeconfig, kubectl := cp.WriteFile(t, "kubeconfig", string(admin)), cp.Program(t, "kubectl")
	config := func(args ...string) string {
		return strings.TrimSpace(cp.MustRun(t, "", kubectl, append([]string{"--kubeconfig", kubeconfig, "config"}, args...)...))
	}
	config("set-context", "--current", "--namespace=shop")
	config("rename-context", config("current-context"), "Ann's shop")
	config("set-cluster", "elsewhere", "--server=https://"+cp.FreeAddress(t))
	config("set-context", "elsewhere", "--cluster=elsewhere")
	config("use-context", "elsewhere")
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("PATH", filepath.Dir(kubectl)+string(os.PathListSeparator)+os.Getenv("PATH"))
	run := func(t *testing.T, stdin string, args ...string) cp.Result {
		return cp.Run(t, stdin, program, append(args, "--context", "Ann's shop")...)
	}

	t.Run("an unreachable cluster is no clean one", func(t *testing.T) {
		expect(t, cp.Run(t, "", program, "check"), 2, "cannot reach")
	})
	t.Run("namespaces default as in kubectl", func(t *testing.T) {
		expect(t, run(t, "", "check"), 1, "400m free")
		expect(t, run(t, "", "check", "-n", "default"), 0, "Checked 0 workloads")
		expect(t, run(t, "", "explain", "deploy/web"), 0, "deployment/web in shop")
		expect(t, run(t, "", "explain", "deploy/web", "-n", "default"), 2, "did you mean deployment/web -n shop")
		expect(t, run(t, deployment("600m"), "check", "--apply", "-"), 0, "unchanged  deployment/web -n shop")
		expect(t, run(t, deployment("401m"), "check", "--apply", "-"), 1, "blocked")
	})
	t.Run("a reader of one namespace cannot tell", func(t *testing.T) {
		c.Kubectl(t, "create", "serviceaccount", "reader", "-n", "shop")
		c.Kubectl(t, "create", "rolebinding", "reader", "-n", "shop", "--clusterrole=view", "--serviceaccount=shop:reader")
		reader := c.KubeconfigFor(t, c.Address, c.Token(t, "shop", "reader"))
		expect(t, cp.Run(t, "", program, "check", "-n", "shop", "--kubeconfig", reader), 2, "denied: nodes, pods")
		expect(t, cp.Run(t, deployment("1m"), program, "check", "--apply", "-", "--kubeconfig", reader), 2, "Could not tell")
		expect(t, cp.Run(t, "", program, "explain", "deploy/web", "-n", "shop", "--kubeconfig", reader), 2, "denied: nodes, pods")
	})
	t.Run("the offered command works when pasted", func(t *testing.T) {
		explanation := run(t, "", "explain", "deploy/web").Stdout
		command := regexp.MustCompile(`kubectl .*"400m".*`).FindString(explanation)
		if command == "" {
			t.Fatalf("no command that lowers the request in:\n%s", explanation)
		}
		cp.MustRun(t, "", "sh", "-c", command)
		rolledOut()
		expect(t, run(t, "", "check"), 0, "No failing findings")
	})
}
