package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

func changed(text, from, to string) string { return strings.Replace(text, from, to, 1) }

func cutAt(text, mark string) string {
	before, _, _ := strings.Cut(text, mark)
	return before
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	badPod, list := changed(podYAML, "64Mi", "64MB"), kubectlList(nodeYAML, podYAML)
	for name, c := range map[string]struct{ text, want string }{
		"quantity":             {nodeYAML + "---\n" + badPod, `standard input: document 2 (line 12): Pod shop/web-1: spec.containers[0].resources.requests.memory: "64MB" is not a quantity`},
		"quantity in a list":   {kubectlList(nodeYAML, badPod), `document 1, item 2 (line 13): Pod shop/web-1: spec.containers[0]`},
		"quantity in JSON":     {toJSON(t, kubectlList(nodeYAML, badPod)), `document 1, item 2: Pod shop/web-1: spec.containers[0]`},
		"the first of several": {kubectlList(nodeYAML, badPod, badPod, badPod) + "---\n{{", "item 2 "},
		"retired version":      {changed(deploymentYAML, "apps/v1", "apps/v1beta1"), "Deployment web: apiVersion apps/v1beta1 is retired or wrong for this kind; use apps/v1"},
		"retired group":        {changed(deploymentYAML, "apps/v1", "extensions/v1beta1"), "use apps/v1"},
		"retired HPA":          {"{apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler}", "use autoscaling/v2"},
		"lower-case kind":      {changed(deploymentYAML, "Deployment", "deployment"), "the kind is spelt Deployment"},
		"misspelt kind":        {changed(deploymentYAML, "Deployment", "Deploymnet"), "Deploymnet web: apps/v1 has no such kind"},
		"no kind":              {changed(podYAML, "kind: Pod\n", ""), "has no kind"},
		"no apiVersion":        {changed(podYAML, "apiVersion: v1\n", ""), "the Pod has no apiVersion"},
		"no indentation":       {regexp.MustCompile(`(?m)^ +`).ReplaceAllString(deploymentYAML, ""), "document 1"},
		"flat metadata":        {"apiVersion: v1\nkind: Node\nmetadata:\nname: a\n", "has indentation been lost?"},
		"flat resources":       {changed(podYAML, "      requests:\n", "    requests:\n"), "unknown field spec.containers[0].requests, after a key with no value"},
		"flat requests":        {changed(deploymentYAML, "            cpu", "          cpu"), "unknown field spec.template.spec.containers[0].resources.cpu, after"},
		"lost separator":       {nodeYAML + podYAML, `document 1 (line 11): the key "apiVersion" is repeated`},
		"lists run together":   {list + list, `is repeated`},
		"tab":                  {nodeYAML + "---\n" + changed(podYAML, "  nodeName", "\tnodeName"), "document 2 (line 18): broken YAML"},
		"tab in a list":        {nodeYAML + "---\n" + changed(list, "    nodeName", "\tnodeName"), "document 2, item 2 (line 30): broken YAML"},
		"wrong type":           {changed(podYAML, "nodeName: node-1", "nodeName: [a]"), "spec.nodeName is a list, but must be text"},
		"fraction":             {deploymentYAML + "  replicas: 1.5\n", "spec.replicas is 1.5, but must be a whole number"},
		"boolean word":         {changed(nodeYAML, "café", "yes"), "metadata.labels.note is a boolean, but must be text (put it in quotes)"},
		"unrendered template":  {changed(podYAML, "web-1", "{{ .Name }}"), "a template that has not been rendered"},
		"YAML cut short":       {cutAt(list, "    - name: app"), "containers is missing"},
		"cut between items":    {cutAt(list, "- apiVersion: v1\n  kind: Pod"), "as when a file is cut short"},
		"JSON cut short":       {toJSON(t, list)[:200], "document 1, item 2: broken JSON at byte 200: unexpected EOF"},
		"kubectl's table":      {"NAME   READY\nweb-1  1/1\n", "this is not a Kubernetes object"},
		"empty":                {"# nothing\n", "standard input: there is no Kubernetes object in it"},
		"repeated key":         {changed(podYAML, "  nodeName:", "  nodeName: a\n  nodeName:"), `(line 8): the key "nodeName" is repeated`},
		"dump with logs":       {toJSON(t, list) + "\n==== START logs for container a of pod b/c ====\n", "save it with --output-directory"},
		"binary":               {"\x1f\x8b\x08\x00", "broken YAML"},
		"terminal escapes":     {changed(badPod, "web-1", `"a\e[2J\nb\u202e"`), `Pod shop/a\x1b[2J\nb\u202e:`},
		"metric of no type":    {"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {kind: A, name: a}, metrics: [{type: Pods}]}}", `spec.metrics[0] has the type "Pods", but no field`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryRead(c.text)
			expectError(t, err, c.want)
		})
	}
}

func TestMisspeltFieldIsAnErrorOnlyInAManifest(t *testing.T) {
	text := changed(deploymentYAML, "resources:", "Resources:")
	_, err := ReadManifests([]string{"-"}, strings.NewReader(text), "")
	expectError(t, err, "document 1 (line 1): Deployment web: unknown field spec.template.spec.containers[0].Resources")
	read(t, text)
}

func TestManifestsRunTogether(t *testing.T) {
	_, err := ReadManifests([]string{"-"}, strings.NewReader(deploymentYAML+deploymentYAML), "")
	expectError(t, err, `the key "apiVersion" is repeated`)
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(writeFiles(t, map[string]string{"sparse.yaml": ""}), "sparse.yaml")
	if err := os.Truncate(path, maxInputBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read([]string{path}, nil); !errors.Is(err, errInputTooBig) {
		t.Errorf("got %v", err)
	}
}

func TestReadFailure(t *testing.T) {
	broken := errors.New("the disk is gone")
	for _, start := range []string{"", podYAML, toJSON(t, podYAML), `{"kind":`} {
		if _, err := Read([]string{"-"}, io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}

// endless repeats a text, and counts what is read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessObjectIsRefusedAtTheLimit(t *testing.T) {
	for start, filler := range map[string]string{`{"a":"`: "x", `{"items":[`: " ", `{"b":1`: `,"a":"` + strings.Repeat("x", 999) + `"`, "a: ": "x", "items:\n- a: |\n": "    text\n", "": "\n"} {
		rest := &endless{text: filler}
		_, err := Read([]string{"-"}, io.MultiReader(strings.NewReader(start), rest))
		if !errors.Is(err, errObjectTooBig) || rest.read > 2*maxObjectBytes {
			t.Errorf("%q: got %v after %d bytes", start, err, rest.read)
		}
	}
}

func TestLimits(t *testing.T) {
	aliases, merges := "a0: &a0 [x, x]\n", "a0: &a0 {x: x}\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	secret := "{apiVersion: v1, kind: Secret, data: %s}"
	manyCopies := kubectlList(fmt.Sprintf(secret, "&big "+strings.Repeat("x", 1<<20))) + strings.Repeat("---\n"+fmt.Sprintf(secret, "*big")+"\n", 100)
	nested := podYAML
	for range maxListDepth + 2 {
		nested = kubectlList(nested)
	}
	for name, c := range map[string]struct{ text, want string }{
		"aliases":             {aliases, "aliases expanded, the YAML is past the limit"},
		"merges":              {merges, "aliases expanded, the YAML is past the limit"},
		"aliases, spread out": {manyCopies, "aliases expanded, the YAML is past the limit"},
		"alias cycle":         {"a: &a [*a]", "nesting is deeper"},
		"merge cycle":         {"a: &a {<<: *a}", "nesting is deeper"},
		"deep YAML":           {"a: " + strings.Repeat("[", 1<<20), "exceeded max depth of 10000"},
		"deep JSON":           {`{"a":` + strings.Repeat("[", 1<<20), "exceeded max depth"},
		"many values":         {changed(toJSON(t, podYAML), `"containers":[`, `"containers":[`+strings.Repeat("{},", maxCommas)), "more than the limit of 100000 values"},
		"nested lists":        {nested, "lists are nested deeper"},
		"tiny quantity":       {changed(podYAML, "64Mi", `"1e-999999999"`), "past the limit"},
		"long quantity":       {changed(podYAML, "64Mi", `"`+strings.Repeat("9", 1<<20)+`"`), "past the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryRead(c.text)
			expectError(t, err, c.want)
		})
	}
}

func TestListMayBeLargerThanAnObject(t *testing.T) {
	const count = 12
	var pods, jsonPods []string
	for i := range count {
		pod := changed(podYAML, "web-1", fmt.Sprint("web-", i))
		padding := strings.Repeat("x", maxObjectBytes/(count-2))
		pods, jsonPods = append(pods, changed(pod, "not an item", padding)), append(jsonPods, changed(toJSON(t, pod), "not an item", padding))
	}
	for _, text := range []string{kubectlList(pods...), `{"items":[` + strings.Join(jsonPods, ",") + `],"kind":"List"}`} {
		if got := len(read(t, text).Pods); got != count {
			t.Errorf("got %d pods", got)
		}
	}
}
