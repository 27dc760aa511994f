package files

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	nodeYAML = `apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    note: café
status:
  capacity:
    cpu: 2
    memory: 8Gi
`
	podYAML = `apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
spec:
  nodeName: node-1
  containers:
  - name: app
    args:
    - |
      items:
      - not an item
      ---
    resources:
      requests:
        cpu: 0.5
        memory: 64Mi
`
	deploymentYAML = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: web:1
        resources:
          requests:
            cpu: 100m
`
)

func tryRead(text string) (*cluster.Snapshot, error) {
	return Read([]string{"-"}, strings.NewReader(text))
}

func read(t *testing.T, text string) *cluster.Snapshot {
	t.Helper()
	snapshot, err := tryRead(text)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func toJSON(t testing.TB, text string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(converted)
}

// asItems writes objects as the items of a block list, with the dashes at an indent.
func asItems(indent string, objects ...string) string {
	var out strings.Builder
	for _, object := range objects {
		out.WriteString(indent + "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  "+indent) + "\n")
	}
	return out.String()
}

func kubectlList(objects ...string) string {
	return "apiVersion: v1\nitems:\n" + asItems("", objects...) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func untyped(object string) string { return strings.SplitN(object, "\n", 3)[2] }

func utf16(t testing.TB, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// forms are the same node and pod, as users save them.
func forms(t testing.TB) map[string]string {
	stream, list := nodeYAML+"---\n"+podYAML, kubectlList(nodeYAML, podYAML)
	node, pod, jsonList := toJSON(t, nodeYAML), toJSON(t, podYAML), toJSON(t, list)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	return map[string]string{
		"stream":                   stream,
		"comments and empties":     "# saved\n---\n---\n# Source: none\n---\n" + nodeYAML + "--- # next\n" + podYAML + "...\n---\nnull\n---\n{}\n",
		"no final newline":         strings.TrimSpace(list),
		"list":                     list,
		"indented list":            "kind: List\napiVersion: v1\nitems: # all\n\n" + asItems("  ", nodeYAML) + "# next\n\n" + asItems("  ", podYAML),
		"two lists":                "kind: List\nitems:\n" + asItems("", nodeYAML) + "---\n" + kubectlList(podYAML),
		"list in a list":           kubectlList(nodeYAML, kubectlList(podYAML)),
		"empty lists":              "apiVersion: v1\nitems: []\nkind: List\n---\napiVersion: v1\nitems: null\nkind: PodList\n---\n" + stream,
		"typed YAML lists":         nodeYAML + "---\napiVersion: v1\nitems:\n" + asItems("", untyped(podYAML)) + "kind: PodList\n",
		"bare YAML list":           asItems("", nodeYAML, podYAML),
		"flow list":                "---\n{apiVersion: v1, kind: List, items: [\n" + node + ",\n" + pod + ",\n]}\n",
		"Unicode line separator":   strings.Replace(list, "not an item", "one\u2028        two", 1),
		"CRLF":                     crlf(list),
		"byte-order mark":          "\uFEFF" + list,
		"Latin-1 comment":          "# caf\xe9\n" + list,
		"PowerShell YAML":          utf16(t, unicode.LittleEndian, crlf(list)),
		"big-endian":               utf16(t, unicode.BigEndian, list),
		"PowerShell JSON":          utf16(t, unicode.LittleEndian, jsonList+"\r\n"),
		"JSON list":                jsonList,
		"JSON byte-order mark":     "\uFEFF" + jsonList,
		"JSON stream":              node + "\n" + pod,
		"JSON array":               "[" + node + "," + pod + "]",
		"JSON documents":           node + "\n---\n" + pod + "\n",
		"JSON, then YAML":          node + "\n---\n" + podYAML,
		"JSON with escaped names":  node + strings.Replace(pod, `"spec"`, `"\u0073pec"`, 1),
		"typed JSON list":          node + `{"kind":"PodList","apiVersion":"v1","items":[` + toJSON(t, untyped(podYAML)) + "]}",
		"repeated":                 strings.Replace(stream, "0.5", "9", 1) + "---\n" + list,
		"fields of a newer server": strings.Replace(stream, "  nodeName:", "  future: {a: 1}\n  nodeName:", 1),
		"aliases between items": kubectlList(strings.Replace(nodeYAML, "name: node-1", "name: &node node-1\n  annotations: &meta {name: other, namespace: shop}", 1),
			strings.NewReplacer("node-1", "*node", "namespace: shop", "<<: *meta").Replace(podYAML)),
		"unrelated kinds": stream + `---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: 7}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, namespace: other}, data: {status: 1}}
---
{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: a}}
---
{apiVersion: example.com/v1, kind: Basket, metadata: {name: a}, items: [apple]}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: a}, spec: {}}
---
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}
`,
	}
}

func TestEveryFormGivesTheSameSnapshot(t *testing.T) {
	all := forms(t)
	want := read(t, all["stream"])
	if len(want.Nodes) != 1 || want.Nodes[0].Labels.Get("note") != "café" || len(want.Pods) != 1 || want.Pods[0].Spec.Requests.Get("cpu") != 500 {
		t.Fatalf("the plain form is misread: %+v", want)
	}
	for name, text := range all {
		t.Run(name, func(t *testing.T) {
			got, err := Read([]string{"-"}, iotest.OneByteReader(strings.NewReader(text)))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestLongLine(t *testing.T) {
	long := strings.Replace(podYAML, "not an item", strings.Repeat("- ", 3*readAhead), 1)
	if got := read(t, kubectlList(long, nodeYAML)); len(got.Pods) != 1 || len(got.Nodes) != 1 {
		t.Errorf("got %+v", got)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFolders(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"nodes.json": toJSON(t, nodeYAML), "shop/pods.YML": podYAML, "shop/web-1/logs.txt": "{{", ".git/x.yaml": "{{", "._nodes.json": "{{",
		"kustomization.yaml": "resources: [nodes.json]\n",
	})
	got, err := Read([]string{dir, "-", filepath.Join(dir, "nodes.json")}, strings.NewReader(deploymentYAML))
	if err != nil || len(got.Nodes) != 1 || len(got.Pods) != 1 || len(got.Workloads) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	for path, want := range map[string]string{
		filepath.Join(dir, "shop/web-1"): "web-1: the folder has no file that ends in .json",
		filepath.Join(dir, "none.yaml"):  "none.yaml: no such file",
		filepath.Join(dir, ".git"):       "x.yaml: document 1",
	} {
		if _, err := Read([]string{path}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKindsThatTheFilesLack(t *testing.T) {
	got := read(t, nodeYAML)
	if len(got.Sources) != len(cluster.Kinds)-1 || got.Sources[cluster.Nodes] != cluster.Read || got.Sources[cluster.Pods] != cluster.NotSaved {
		t.Errorf("got %v", got.Sources)
	}
}

func TestSavedAt(t *testing.T) {
	const early, late = `"2026-01-01T10:00:00Z"`, `"2026-01-01T11:00:00Z"`
	pod := func(metadata string) string {
		return strings.Replace(podYAML, "metadata:\n", "metadata:\n"+metadata, 1)
	}
	for name, text := range map[string]string{
		"creation":  pod("  creationTimestamp: 2026-01-01T12:00:00+01:00\n"),
		"deletion":  pod("  deletionTimestamp: 2026-01-01T12:00:00Z\n  deletionGracePeriodSeconds: 3600\n"),
		"heartbeat": nodeYAML + "  conditions: [{type: Ready, lastHeartbeatTime: " + late + "}]\n",
		"sample":    `{"kind":"NodeMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[{"metadata":{"name":"a"},"timestamp":` + late + `}]}`,
		"lease":     "{apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {renewTime: 2026-01-01T11:00:00.000000Z}}",
		"event":     "{apiVersion: v1, kind: Event, lastTimestamp: " + late + "}",
	} {
		older := "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, creationTimestamp: " + early + "}}"
		if got := read(t, text+older).SavedAt; !got.Equal(time.Date(2026, 1, 1, 11, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if got := read(t, podYAML).SavedAt; !got.IsZero() {
		t.Errorf("with no timestamps: got %v", got)
	}
}

func TestScaleOfACustomTarget(t *testing.T) {
	for fields, want := range map[string]cluster.Scale{
		`spec: {replicas: 4, selector: {matchLabels: {app: web}}}`:                {Replicas: 4, Selector: "app=web"},
		`spec: {replicas: 0, selector: {app: web}}`:                               {Replicas: 0, Selector: "app=web"},
		`spec: {replicas: 2, workloadRef: {name: a}}, status: {selector: app=db}`: {Replicas: 2, Selector: "app=db"},
		`spec: {selector: {matchLabels: {app: web}}}`:                             {},
	} {
		got := read(t, "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, "+fields+"}").Scales
		ref := cluster.Ref{GroupKind: cluster.GroupKind{Group: "argoproj.io", Kind: "Rollout"}, Key: cluster.Key{Namespace: "default", Name: "web"}}
		if got[ref] != want {
			t.Errorf("%s: got %v", fields, got)
		}
	}
}

func TestManifests(t *testing.T) {
	exported := strings.Replace(deploymentYAML, "name: web\n", "name: copy\n  namespace: other\n  generation: 7\n", 1) +
		"  replicas: 3\nstatus: {conditions: [{type: Progressing, reason: ReplicaSetUpdated}]}\n"
	got, err := ReadManifests([]string{"-"}, strings.NewReader(deploymentYAML+"---\n"+exported+"---\n"+nodeYAML), "shop")
	if err != nil {
		t.Fatal(err)
	}
	if web := got.Workloads[0]; web.Namespace != "shop" || !web.ReplicasOmitted {
		t.Errorf("got %+v", web)
	}
	if w := got.Workloads[1]; w.Namespace != "other" || w.ReplicasOmitted || w.Replicas != 3 || w.Status.Progressing {
		t.Errorf("got %+v", w)
	}
	if got.Nodes[0].Namespace != "" || len(got.Sources) != 0 {
		t.Errorf("got %+v", got)
	}
	if w := read(t, deploymentYAML).Workloads[0]; w.Namespace != "default" || w.ReplicasOmitted || w.Replicas != 1 {
		t.Errorf("saved: got %+v", w)
	}
}

func TestHandWrittenPodGetsThePriorityOfItsClass(t *testing.T) {
	pod := func(name, fields string) string {
		return strings.NewReplacer("web-1", name, "spec:\n", "spec:\n"+fields).Replace(podYAML) + "---\n"
	}
	got := read(t, pod("named", "  priorityClassName: low\n")+pod("admitted", "  priorityClassName: low\n  priority: 0\n")+
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -10}")
	if named, admitted := got.Pods[0].Spec.Priority, got.Pods[1].Spec.Priority; named != -10 || admitted != 0 {
		t.Errorf("got %d and %d", named, admitted)
	}
}
