package cluster

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
)

func templateWith(t *testing.T, spec, quantity string) *v1.PodTemplateSpec {
	return &parsed(t, Deployments, "spec: {template: {spec: {"+fmt.Sprintf(spec, quantity)+"}}}").(*appsv1.Deployment).Spec.Template
}

func TestARespeltQuantity(t *testing.T) {
	for _, spec := range []string{
		"containers: [{resources: {requests: {memory: %q}}}]",
		"initContainers: [{resources: {limits: {memory: %q}}}]",
		"resources: {requests: {memory: %q}}",
		"overhead: {memory: %q}",
		"containers: [{env: [{valueFrom: {resourceFieldRef: {divisor: %q}}}]}]",
		"volumes: [{emptyDir: {sizeLimit: %q}}]",
		"volumes: [{ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: %q}}}}}}]",
		"volumes: [{downwardAPI: {items: [{resourceFieldRef: {divisor: %q}}]}}]",
		"volumes: [{projected: {sources: [{downwardAPI: {items: [{resourceFieldRef: {divisor: %q}}]}}]}}]",
	} {
		for _, c := range []struct {
			a, b                string
			sameValue, sameText bool
		}{
			{"500m", "0.5", true, true},
			{"1Gi", "1024Mi", true, true},
			{"1Gi", "1073741824", true, false},
			{"1G", "1e9", true, false},
			{"1500m", "1.500", true, false},
			{"1Gi", "1G", false, false},
			{"1Gi", "1e999999999", false, false},
			{"1Gi", "1073741825", false, false},
		} {
			a, b := templateWith(t, spec, c.a), templateWith(t, spec, c.b)
			// The Deployment goes first, so the others also show that it leaves the template as it was.
			for i, kind := range []GroupKind{Deployment, StatefulSet, DaemonSet} {
				if same := templateID(kind, a) == templateID(kind, b); same != []bool{c.sameValue, c.sameText, c.sameText}[i] {
					t.Errorf("%s with %s: that %s and %s are one revision is %v", kind.Kind, spec, c.a, c.b, same)
				}
			}
		}
	}
}
