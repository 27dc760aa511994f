package files

import (
	"errors"
	"io/fs"
	"reflect"
	"strconv"
	"strings"
	"testing"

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
