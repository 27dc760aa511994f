package files

import (
	"errors"
	"io/fs"
	"reflect"
	"strconv"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func FuzzRead(f *testing.F) {
	for _, text := range forms(f) {
		f.Add(text)
	}
	f.Add(deploymentYAML)
	f.Add(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {kind: A, name: a}, maxReplicas: 2},
metadata: {name: a, annotations: {autoscaling.alpha.kubernetes.io/metrics: '[{"type":"Pods","pods":{"targetAverageValue":"1"}}]'}}}`)
	f.Add(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {limits: {cpu: "100"}}, status: {resources: {cpu: 96}}}`)
	for _, name := range []string{"demo/full-node.yaml", "demo/full-quota.yaml", "demo/hpa-missing-request.yaml"} {
		text, err := fs.ReadFile(demo, name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, savedErr := tryRead(text)
		_, manifestErr := ReadManifests([]string{"-"}, strings.NewReader(text), "")
		for _, err := range []error{savedErr, manifestErr} {
			if err == nil {
				continue
			}
			var placed *inputError
			if !errors.As(err, &placed) || strings.ContainsFunc(err.Error(), func(r rune) bool { return !strconv.IsPrint(r) }) {
				t.Errorf("the error has no place or is not plain text: %q", err)
			}
		}
	})
}

// FuzzYAMLAsKubectlReadsIt compares our streaming with kubectl's library, on the pod of a list.
func FuzzYAMLAsKubectlReadsIt(f *testing.F) {
	for _, value := range []string{"1", "0x10", "017", "1_000", "1e3", ".5", "yes", "Off", `"no"`, "2026-01-01", "~", "a: b", "|\n        - a\n", ">-\n        a\n        b", "'a\n        - b'"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsAny(value, "!<\r") || strings.Contains(value, "\n-") || strings.Contains(value, "\n.") {
			t.Skip("tags, merges and further documents are where the two may differ")
		}
		for _, field := range []string{"priority", "hostNetwork", "schedulerName"} {
			text := kubectlList(changed(podYAML, "spec:\n", "spec:\n  "+field+": VALUE\n"))
			text = changed(text, "VALUE", value)
			converted, err := yaml.YAMLToJSONStrict([]byte(text))
			if err != nil {
				continue
			}
			want, wantErr := tryRead(string(converted))
			if got, err := tryRead(text); err == nil && (wantErr != nil || !reflect.DeepEqual(got, want)) {
				t.Errorf("%s: got %+v, want %+v, %v", field, got, want, wantErr)
			} else if err != nil && wantErr == nil && !strings.Contains(value, "\n") {
				t.Errorf("%s: %v", field, err)
			}
		}
	})
}

// FuzzYAMLAsKubectlWritesIt puts any text in a list, by kubectl's library, and expects it back.
func FuzzYAMLAsKubectlWritesIt(f *testing.F) {
	for _, text := range []string{"yes", "1e3", "0x1f", "1:30", "2026-01-01", "null", "<<", "a\n- b\n---\nitems:\n\n", "a\u2028- b\n", "a\u0085b\r", " \t\n", strings.Repeat("- a ", 99)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node := func(name string) v1.Node {
			return v1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.NodeSpec{ProviderID: text}}
		}
		written, err := yaml.Marshal(v1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []v1.Node{node("a"), node("b")}})
		var want v1.NodeList
		if err != nil || yaml.Unmarshal(written, &want) != nil {
			t.Skip("kubectl cannot write it, or read it back")
		}
		if got := read(t, string(written)).Nodes; len(got) != 2 || got[1].ProviderID != want.Items[1].Spec.ProviderID {
			t.Errorf("got %+v from\n%s", got, written)
		}
	})
}
