package cluster

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func parsed(t *testing.T, source Source, text string) apiruntime.Object {
	t.Helper()
	in := KindOf(source).New()
	if err := yaml.UnmarshalStrict([]byte(text), in); err != nil {
		t.Fatal(err)
	}
	return in
}

func podOf(t *testing.T, text string) *Pod {
	t.Helper()
	return convertPod(parsed(t, Pods, text).(*v1.Pod))
}

// stringsIn returns every string and byte slice that can be reached from a value.
func stringsIn(v reflect.Value) (found []string) {
	switch v.Kind() {
	case reflect.String:
		return []string{v.String()}
	case reflect.Pointer, reflect.Interface:
		return stringsIn(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			found = append(found, stringsIn(field)...)
		}
	case reflect.Slice, reflect.Map:
		if v.Type() == reflect.TypeFor[[]byte]() {
			return []string{string(v.Bytes())}
		}
		for key, item := range v.Seq2() {
			found = slices.Concat(found, stringsIn(key), stringsIn(item))
		}
	default:
	}
	return found
}

func TestNothingThatMayBeSecretIsKept(t *testing.T) {
	const meta = `{name: kept, labels: {a: b}, annotations: {note: SECRET, kubectl.kubernetes.io/last-applied-configuration: SECRET}}`
	const container = `{name: app, image: SECRET, command: [SECRET], args: [SECRET], env: [{name: SECRET, value: SECRET}],
      envFrom: [{secretRef: {name: SECRET}}], livenessProbe: {httpGet: {port: 1, httpHeaders: [{name: a, value: SECRET}]}},
      lifecycle: {preStop: {exec: {command: [sh, -c, "sleep 5; SECRET"]}}, postStart: {exec: {command: [SECRET]}}}}`
	const spec = `{containers: [` + container + `], initContainers: [` + container + `], imagePullSecrets: [{name: SECRET}], volumes: [
      {name: a, secret: {secretName: SECRET}}, {name: b, rbd: {image: i, monitors: [m], keyring: SECRET}},
      {name: c, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {a: SECRET}}}}}]}`
	const template = `{template: {metadata: ` + meta + `, spec: ` + spec + `}}`
	bodies := map[Source]string{
		Pods:        "spec: " + spec + "\nstatus: {message: SECRET, containerStatuses: [{name: app, state: {terminated: {message: SECRET}}}]}",
		Deployments: "spec: " + template, StatefulSets: "spec: " + template, DaemonSets: "spec: " + template,
		ReplicaSets: "spec: " + template, Jobs: "spec: " + template, ControllerRevisions: "data: {spec: " + template + "}",
		Volumes:           "spec: {csi: {driver: d, volumeAttributes: {a: SECRET}}}",
		ClusterAutoscaler: "data: {other: SECRET}",
	}
	for _, kind := range Kinds {
		kept := stringsIn(reflect.ValueOf(kind.Convert(parsed(t, kind.Source, "kind: "+kind.Kind+"\nmetadata: "+meta+"\n"+bodies[kind.Source]))))
		if !slices.Contains(kept, "kept") || strings.Contains(strings.Join(kept, " "), "SECRET") {
			t.Errorf("%s keeps %q", kind.Source, kept)
		}
	}
}

func TestPodsOfOneShapeShareASpec(t *testing.T) {
	pod := func(name, cpu string) *Pod {
		return podOf(t, fmt.Sprintf(`
metadata: {name: %[1]s, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]}
spec:
  nodeName: %[1]s
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%[1]s]}]}]}}}
  containers: [{name: app, env: [{name: POD, value: %[1]s}], resources: {requests: {cpu: %[2]s}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-%[1]s}}, {name: scratch, ephemeral: {}}]
status: {containerStatuses: [{name: app, allocatedResources: {cpu: %[2]s}}]}`, name, cpu))
	}
	a, b, larger := pod("a", "100m"), pod("b", "100m"), pod("c", "200m")
	if a.Spec != b.Spec || a.Spec == larger.Spec {
		t.Errorf("specs %p, %p and %p", a.Spec, b.Spec, larger.Spec)
	}
	if !slices.Equal(b.Claims, []string{"data-b", "b-scratch"}) {
		t.Errorf("claims %v", b.Claims)
	}
}

func TestPodRequests(t *testing.T) {
	const app = `containers: [{name: app, resources: {requests: {cpu: 100m}}}]`
	for name, c := range map[string]struct {
		pod           string
		cpu, initOnly int64
	}{
		"a larger init container": {`spec: {` + app + `, initContainers: [{name: i, resources: {requests: {cpu: 1}}}]}`, 1000, 900},
		"a sidecar":               {`spec: {` + app + `, initContainers: [{name: i, restartPolicy: Always, resources: {requests: {cpu: 1}}}]}`, 1100, 0},
		"overhead":                {`spec: {` + app + `, overhead: {cpu: 50m}}`, 150, 0},
		"a pod-level request":     {`spec: {` + app + `, resources: {requests: {cpu: 2}}}`, 2000, 0},
		"shrinking in place":      {`{spec: {nodeName: a, ` + app + `}, status: {containerStatuses: [{name: app, resources: {requests: {cpu: 3}}}]}}`, 3000, 0},
		"a huge quantity":         {`spec: {containers: [{name: app, resources: {requests: {cpu: "1e999999999"}}}]}`, 1<<63 - 1, 0},
	} {
		spec := podOf(t, c.pod).Spec
		if spec.Requests.Get(v1.ResourceCPU) != c.cpu || spec.InitOnly.Get(v1.ResourceCPU) != c.initOnly || spec.Requests.Get(v1.ResourcePods) != 1 {
			t.Errorf("%s: requests %v, init only %v", name, spec.Requests, spec.InitOnly)
		}
	}
}

func TestOverheadLeavesPodLevelRequestsAlone(t *testing.T) {
	spec := podOf(t, `spec: {resources: {requests: {memory: 1.5Gi}}, overhead: {memory: 1Gi}}`).Spec
	if own, _ := spec.PodRequests.Lookup(v1.ResourceMemory); own.Value() != 3<<29 || spec.Requests.Get(v1.ResourceMemory) != 5<<29 {
		t.Errorf("its own request is %v, and the total %v", &own, spec.Requests)
	}
}

func TestPreStopSleep(t *testing.T) {
	for command, want := range map[string]int64{
		`[sleep, "15"]`: 15, `[/bin/sh, -c, "sleep 20 && nginx -s quit"]`: 20, `[/bin/sleep, 5s]`: 5,
		`[sh, -c, "sleep 20 & wait"]`: 0, `[sh, -c, "drain || sleep 20"]`: 0, `[sleep, 5m]`: 0,
	} {
		c := podOf(t, `spec: {containers: [{name: app, lifecycle: {preStop: {exec: {command: `+command+`}}}}]}`).Spec.Containers[0]
		if !c.PreStop || c.PreStopSleep != want {
			t.Errorf("%s: %d, want %d", command, c.PreStopSleep, want)
		}
	}
}

func TestAReplicaSetHasItsDeploymentsTemplateID(t *testing.T) {
	const text = `spec: {template: {metadata: {labels: {app: web%s}}, spec: {containers: [{name: app, env: [{name: A, value: %q}]}]}}}`
	deployment := convertDeployment(parsed(t, Deployments, fmt.Sprintf(text, "", "1")).(*appsv1.Deployment))
	for value, same := range map[string]bool{"1": true, "2": false} {
		revision := convertReplicaSet(parsed(t, ReplicaSets, fmt.Sprintf(text, ", pod-template-hash: abc", value)).(*appsv1.ReplicaSet))
		if (revision.Template == deployment.Template.ID) != same || revision.Hash != "abc" {
			t.Errorf("with A=%s: %+v against %+v", value, revision, deployment.Template.ID)
		}
	}
}

func TestLabels(t *testing.T) {
	set := LabelsOf(map[string]string{"app": "web", "app.kubernetes.io/name": "shop", "empty": ""})
	if set.Get("app") != "web" || !set.Has("empty") || set.Has("ap") || set.Has("web") || set.Has("name") || (Labels{}).Has("") {
		t.Errorf("wrong look-ups in %v", set.Map())
	}
	if set != LabelsOf(set.Map()) || set == set.With("app", "api") || set != set.With("app", "web") {
		t.Error("== does not follow the content")
	}
}

func TestUnusedValuesAreForgotten(t *testing.T) {
	var values SharedValues[Spec]
	kept := values.Get([]byte("kept"), func() *Spec { return &Spec{} })
	for i := range 100 {
		values.Get([]byte{byte(i)}, func() *Spec { return &Spec{} })
	}
	size := func() int {
		values.mu.Lock()
		defer values.mu.Unlock()
		return len(values.values)
	}
	for deadline := time.Now().Add(time.Minute); size() > 1; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d values are still held", size())
		}
	}
	if values.Get([]byte("kept"), nil) != kept {
		t.Error("a value in use was forgotten")
	}
}
