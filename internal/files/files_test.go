package files

import (
	"strings"
	"testing"
)

func TestSmoke(t *testing.T) {
	s, err := Read([]string{"-"}, strings.NewReader(`apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: a}
  spec: &s
    containers: [{name: c, resources: {limits: {cpu: 0.5}}}]
    volumes: [{name: v, persistentVolumeClaim: {claimName: x}}]
- {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: *s}
kind: List
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec: {template: {spec: {containers: [{name: c}]}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Pods) != 2 || s.Pods[1].Spec.Requests.Get("cpu") != 500 || len(s.Pods[0].Claims) != 1 || len(s.Workloads) != 1 {
		t.Fatalf("%+v", s)
	}
}
