package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func runLine(t testing.TB, line, stdin string) outcome {
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func deployment(name, namespace, cpu string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]q}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %[3]s}}}]}
`, name, namespace, cpu)
}

const (
	oneNode = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: "1", memory: 1Gi, pods: "9"}}}
`
	// unreported is an HPA whose controller has said nothing, with a pod that has no sample.
	unreported = `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop},
 spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-0, namespace: shop, labels: {app: web}},
 spec: {nodeName: a, containers: [{name: app, image: app, resources: {requests: {cpu: 1m}}}]}, status: {phase: Running}}
`
	// smallCluster has 900m free.
	smallCluster = oneNode + `---
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {nodeName: a, containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}}
`
)

func TestCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	if err := os.WriteFile("small.yaml", []byte(smallCluster), 0o600); err != nil {
		t.Fatal(err)
	}
	ignored := strings.Replace(deployment("web", "shop", "2"), "metadata: {", `metadata: {annotations: {kube-headroom/ignore: "true"}, `, 1)
	for _, c := range []struct {
		line, stdin string
		code        int
		says, lacks string
	}{
		{line: "--help", says: "--web.listen-address"},
		{line: "check -h", says: "--fail-on", lacks: "--web.listen-address"},
		{line: "--version", says: "kube-headroom, version"},

		{line: "check --demo", code: 1, says: "deployment/wiki", lacks: "deployment/coredns"},
		{line: "-n=billing check --demo", code: 1, says: "db-proxy", lacks: "wiki"},
		{line: "check --demo --ignore-namespace tools", code: 1, says: "db-proxy", lacks: "wiki"},
		{line: "check --demo -n analytics", says: "needs_node"},
		{line: "check --demo -n analytics --pool.fixed batch", code: 1, says: "blocked"},
		{line: "check --demo -n analytics --fail-on degraded,needs-node --fail-on held", code: 1, says: "1 failing finding"},
		{line: "check --demo -n analytics --pool.elastic bacth", says: `No node is in the pool "bacth", which --pool.elastic names. The pools are: batch,`},
		{line: "check --demo -n analytics --pool.fixed bacth", says: `"bacth", which --pool.fixed names`},
		{line: "check --demo -n analytics --pool.label tema", says: `No node has the label "tema"`},
		{line: "check --demo -n analytics --pool.elastic batch --pool.fixed (unseen)", lacks: "No node"},
		{line: "check -f small.yaml --pool.label team -f -", stdin: "{apiVersion: v1, kind: Node, metadata: {name: b, labels: {team: x}}}", lacks: "--pool.label"},
		{line: "check -f small.yaml", says: "No node autoscaler was saved (nodepools, cluster-autoscaler-status)"},
		{line: "check -f small.yaml -f -", stdin: "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: k}}", lacks: "No node autoscaler"},
		{line: "check -f small.yaml", says: "requests are missing in 1 workload", lacks: "no memory request"},
		{line: "check -f small.yaml --fail-on missing_requests", code: 1, says: "app has no memory request"},
		{line: "check -f -", stdin: oneNode, code: 2, says: "The files hold no pods"},
		{line: "check -f small.yaml -f -", stdin: ignored, says: "Checked 0 workloads"},

		{line: "check -f small.yaml --apply -", stdin: deployment("web", "", "400m"), says: "ok  deployment/web -n default"},
		{line: "check -f small.yaml --apply - -n shop", stdin: deployment("web", "", "600m"), says: "the one after it will be blocked"},
		{line: "check -f small.yaml --apply - -n shop", stdin: deployment("web", "other", "901m"), code: 1, says: "900m free"},
		{line: "check --demo --apply -", stdin: deployment("new", "tools", "1m"), says: "Checked 1 workload", lacks: "wiki"},
		{line: "check --demo --apply -", stdin: deployment("new", "shpo", "1m"), says: `Namespace "shpo" neither exists nor is applied`},
		{line: "check --demo --apply -", stdin: "{apiVersion: v1, kind: Namespace, metadata: {name: fresh}}\n" + deployment("new", "fresh", "1m"), lacks: "neither exists"},
		{line: "check --demo --apply -", stdin: deployment("new", "tools", "1m"), lacks: "neither exists"},
		{line: "check -f small.yaml --apply -", stdin: deployment("new", "unsaved", "1m"), lacks: "neither exists"},
		{line: "explain deploy/web -f small.yaml --apply -", stdin: deployment("web", "", "1"), says: "cpu: 450m", lacks: "kubectl"}, // with room for the next surge

		{line: "explain deploy/web -n shop --demo", says: "180m cpu (app 80m + injected istio-proxy 100m)"},
		{line: "explain Deployments.v1.apps web --demo", says: "3 nodes lack cpu"},
		{line: "explain sts/wiki-db --demo", says: "statefulset/wiki-db in tools"},
		{line: "explain deploy/invoices --demo", says: "HPA invoices  broken"},
		{line: "explain hpa/sessions --demo", says: "shrinks at 53%"},
		{line: "explain hpa/sessions --demo", says: "would allow the minimum of 1"},
		{line: "explain deploy/web -f small.yaml --apply -", stdin: deployment("web", "", "600m"), says: "That later rollout hangs", lacks: "This rollout hangs"},
		{line: "explain deploy/web -f small.yaml --apply -", stdin: strings.Replace(deployment("web", "", "300m"), "\nspec:", "\nspec:\n  replicas: 5", 1), says: "adds 5 pods, and there is room for 3", lacks: "extra pod"},
		{line: "check -f small.yaml -f -", stdin: deployment("web", "shop", "1m") + unreported, code: 2, says: "hpa/web -n shop is unknown: "},
		{line: "explain no/tools-1 -n shop --demo", says: "deployment/wiki"},
		{line: "explain nodes/tools-1 --demo", says: "Full but idle"},
		{line: "explain deploy/web -f small.yaml -f -", stdin: ignored, says: "blocked"},
	} {
		got := runLine(t, c.line, c.stdin)
		if got.code != c.code || got.stderr != "" || !strings.Contains(got.stdout, c.says) || c.lacks != "" && strings.Contains(got.stdout, c.lacks) {
			t.Errorf("%s: want exit %d with %q and without %q, got exit %d:\n%s%s", c.line, c.code, c.says, c.lacks, got.code, got.stdout, got.stderr)
		}
	}

	for _, c := range []struct{ line, stdin, says string }{
		{line: "", says: "--demo"},
		{line: "check", says: "no cluster found"},
		{line: "chekc", says: "chekc"},
		{line: "check --demo -o yaml", says: `-o (--output) takes table or json, not "yaml"`},
		{line: "explain --demo deploy/web -o table", says: "takes text or json"},
		{line: "check --demo --fail-on typo", says: "missing_requests"},
		{line: "check --demo -f small.yaml", says: "one source"},
		{line: "check --demo --apply=", says: "empty"},
		{line: "check -f - --apply -", says: "standard input"},
		{line: "check --demo --hpa.tolerance NaN", says: "from 0 to 1"},
		{line: "check --demo --pool.fixed a --pool.elastic a", says: "both name"},
		{line: "check --demo -n shpo", says: `no namespace "shpo"`},
		{line: "check -f absent.yaml", says: "absent.yaml"},
		{line: "check --demo --apply -", says: "no "}, // a failed "helm template |" must not pass the gate
		{line: "check --demo --apply -", stdin: deployment("web", "", "64MB"), says: "document 1"},
		{line: "check --demo --apply -", stdin: strings.ReplaceAll(deployment("wiki", "tools", "1m"), "{app: wiki}", "{app: wiki, tier: web}"), says: "spec.selector is immutable"},
		{line: "explain --demo web", says: "KIND/NAME"},
		{line: "explain --demo deploy/wbe -n shop", says: "did you mean deployment/web -n shop"},
		{line: "explain --demo deploy/wiki -n shop", says: "did you mean deployment/wiki -n tools"},
		{line: "explain --demo po/sessions-cxnqb9s5s7-cppfp", says: "deployment/sessions -n accounts"},
		{line: "explain --demo svc/\x1b[2J", says: `\x1b[2J`},
		{line: "explain deploy/web -f -", stdin: oneNode + deployment("web", "", "1"), says: "The files hold no pods"},
		{line: "explain deploy/web -f small.yaml -f -", stdin: deployment("web", "a", "1") + deployment("web", "b", "1"), says: "-n a, or deployment/web -n b"},
		{line: "serve --demo --log.level=error --web.listen-address=127.0.0.1:0 --web.config.file=absent.yaml", says: "absent.yaml"},
	} {
		got := runLine(t, c.line, c.stdin)
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, c.says) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: want exit 2 and one line with %q, got exit %d:\n%s%s", c.line, c.says, got.code, got.stdout, got.stderr)
		}
	}
}

// lookUp follows a path such as "rollout.fixes.0.kind" through JSON, and writes what is there.
func lookUp(t *testing.T, document, path string) string {
	t.Helper()
	value := json.RawMessage(document)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if json.Unmarshal(value, &list) == nil && len(list) > int(step[0]-'0') {
			value = list[step[0]-'0']
		} else if err := json.Unmarshal(value, &object); err == nil {
			value = object[step]
		} else {
			t.Fatalf("no %s in %s", path, document)
		}
	}
	return strings.Trim(string(value), `"`)
}

func TestJSON(t *testing.T) {
	for line, fields := range map[string]map[string]string{
		"check --demo -n tools -o json": {
			"result": "findings", "findings.0.state": "blocked", "findings.0.reason": "insufficient_cpu", "findings.0.fails": "true",
			"findings.0.object.name": "wiki", "findings.1.fails": "false", "rollouts.0.fit": "0", "rollouts.0.surge": "1", "hpas": "[]",
		},
		"explain --demo deploy/web -ojson": {
			"object.namespace": "shop", "rollout.nextPod.cpu": "180m", "rollout.shortfall.free": "100m", "rollout.refusals.0.nodes": "3",
			"rollout.parts.0.origin": "limit_range", "rollout.fixes.0.patches.0.patch.spec.strategy.rollingUpdate.maxUnavailable": "1",
		},
		"explain --demo hpa/invoices -o=json": {"hpas.0.name": "invoices", "hpas.0.problems.0.container": "db-proxy"},
		"explain --demo node/tools-1 -o json": {"node.pool": "tools", "node.requested.pods": "3", "node.workloads.0.object.namespace": "tools"},
	} {
		document := runLine(t, line, "").stdout
		for path, want := range fields {
			if got := lookUp(t, document, path); got != want {
				t.Errorf("%s: %s is %s, want %s", line, path, got, want)
			}
		}
	}
}

func BenchmarkCheckDemo(b *testing.B) {
	for b.Loop() {
		if got := runLine(b, "check --demo", ""); got.code != exitFindings {
			b.Fatal(got)
		}
	}
}
