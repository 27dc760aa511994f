package files

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

func TestAgainstTheAPIServer(t *testing.T) {
	c := controlplane.Start(t, controlplane.Options{NoScheduler: true, NoControllers: true, NoKubelet: true})
	t.Run("an unchanged manifest has the live template", func(t *testing.T) { testTemplates(t, c) })
	t.Run("hand-written objects get its defaults", func(t *testing.T) { testDefaults(t, c) })
	t.Run("both refuse the same manifests", func(t *testing.T) { testRefusals(t, c) })
}

func workload(kind, name, spec, podSpec string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s selector: {matchLabels: {app: a}}, "+
		"template: {metadata: {labels: {app: a}, creationTimestamp: null, annotations: {}}, spec: {%s}}}}\n", kind, name, spec, podSpec)
}

func container(fields string) string {
	return "containers: [{name: app, image: 'app:1', " + fields + "}]"
}
func volume(source string) string { return container("") + ", volumes: [{name: v, " + source + "}]" }
func image(name string) string    { return "containers: [{name: app, image: '" + name + "'}]" }

var (
	digest = "@sha256:" + strings.Repeat("ab", 32)

	podSpecs = []string{
		image("app"), image("app:latest"), image("registry.test:5000/app"), image("registry.test:5000/app:2"),
		image("app" + digest), image("app:latest" + digest), image("app:1" + digest),
		container("imagePullPolicy: Never, terminationMessagePath: /end, terminationMessagePolicy: FallbackToLogsOnError"),
		container("ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP}]") + ", hostNetwork: yes",
		container("resources: {limits: {cpu: 3}}, workingDir: /a, workingDir: /b, resources: {requests: {cpu: 2}}"),
		container("resources: {limits: {cpu: 0.5, memory: 1024Mi}}"),
		container("resources: {requests: {cpu: 1000m, memory: 0.1Gi, ephemeral-storage: 1e9}}"),
		container("resources: {requests: {cpu: 100u, memory: '1e6'}, limits: {cpu: '+2', memory: 1000000k}}"),
		container("resources: {requests: {cpu: '0.0', memory: 1.5Gi}, limits: {}}"),
		container("resources: {}, securityContext: {}, env: [], args: null") + ", affinity: {}, nodeSelector: {}, tolerations: []",
		container("env: [{name: A, value: ''}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]"),
		container("envFrom: [{configMapRef: {name: a}}], env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]"),
		container("livenessProbe: {httpGet: {port: 80}}, readinessProbe: {grpc: {port: 81}, periodSeconds: 3}, startupProbe: {tcpSocket: {port: http}}"),
		container("lifecycle: {postStart: {httpGet: {port: 80}}, preStop: {exec: {command: [sleep, '5']}}}"),
		container("") + ", initContainers: [{name: init, image: init}, {name: proxy, image: 'proxy:1', restartPolicy: Always, readinessProbe: {httpGet: {port: 1}}}]",
		container("") + ", serviceAccountName: a", container("") + ", serviceAccount: a", container("") + ", serviceAccount: a, serviceAccountName: b",
		container("") + ", terminationGracePeriodSeconds: 0, dnsPolicy: Default, schedulerName: other, securityContext: {runAsUser: 1}, enableServiceLinks: false",
		container("") + ", tolerations: [{key: a}], topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
		volume(""), volume("emptyDir: {sizeLimit: 1024Mi}"), volume("hostPath: {path: /a}"), volume("secret: {secretName: a}"),
		volume("configMap: {name: a}"), volume("configMap: {name: a, defaultMode: 0400}"), volume("persistentVolumeClaim: {claimName: a}"),
		volume("downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}"),
		volume("projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}}]}"),
		volume("ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.1Gi}}}}}"),
		volume("csi: {driver: a}"), volume("nfs: {server: a, path: /a}"),
		volume("iscsi: {targetPortal: a, iqn: 'iqn.2001-04.test.a:b', lun: 0}"), volume("rbd: {monitors: [a], image: a}"),
		volume("azureDisk: {diskName: a, diskURI: 'https://disk.test/a.vhd'}"), volume("scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}"),
	}
)

func testTemplates(t *testing.T, c *controlplane.Cluster) {
	c.AddNamespace(t, "templates")
	var manifests strings.Builder
	specs := map[string]string{}
	for i, spec := range podSpecs {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			name := fmt.Sprint("case-", i)
			specs[name] = spec
			manifests.WriteString(workload(kind, name, map[string]string{"StatefulSet": "serviceName: a,"}[kind], spec))
		}
	}
	c.Apply(t, manifests.String(), "-n", "templates")
	read, err := files.ReadManifests([]string{"-"}, strings.NewReader(manifests.String()), "templates")
	controlplane.Must(t, err)

	live := map[cluster.Ref]*cluster.Workload{}
	for _, w := range list(t, c).Workloads {
		live[w.Ref] = w
	}
	type revision struct {
		kind string
		id   cluster.TemplateID
	}
	ids := map[revision]bool{}
	for _, w := range read.Workloads {
		ids[revision{w.Kind, w.Template.ID}] = true
		want := *live[w.Ref]
		want.Status, want.ReplicasOmitted = w.Status, w.ReplicasOmitted
		if !reflect.DeepEqual(*w, want) {
			t.Errorf("%s with %s\n got %+v\nwant %+v", w.Kind, specs[w.Name], *w, want)
		}
	}
	// The two ways to name a service account are one template, and every other case is its own.
	if len(read.Workloads) != 3*len(podSpecs) || len(ids) != 3*(len(podSpecs)-1) {
		t.Errorf("%d workloads with %d templates, from %d cases", len(read.Workloads), len(ids), len(podSpecs))
	}
}

func hpa(version, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: %s, namespace: default}, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 5, %s}}\n", version, name, spec)
}

func pod(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

const everyMetric = `metrics: [
  {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}},
  {type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 40}}},
  {type: Pods, pods: {metric: {name: a, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 5}}},
  {type: Object, object: {describedObject: {kind: Service, name: a}, metric: {name: b}, target: {type: Value, value: 7}}},
  {type: External, external: {metric: {name: c}, target: {type: AverageValue, averageValue: 9}}},
  {type: External, external: {metric: {name: d}, target: {type: Value, value: 11}}},
  {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]`

const everyStatus = `{"status": {"currentReplicas": 2, "desiredReplicas": 3, "conditions": [{"type": "ScalingActive", "status": "True", "reason": "ValidMetricFound"}], "currentMetrics": [
  {"type": ""},
  {"type": "ContainerResource", "containerResource": {"name": "cpu", "container": "app", "current": {"averageUtilization": 4, "averageValue": "4m"}}},
  {"type": "Pods", "pods": {"metric": {"name": "a"}, "current": {"averageValue": "1"}}},
  {"type": "Object", "object": {"describedObject": {"kind": "Service", "name": "a"}, "metric": {"name": "b"}, "current": {"value": "2"}}},
  {"type": "External", "external": {"metric": {"name": "c"}, "current": {"value": "6", "averageValue": "3"}}},
  {"type": "External", "external": {"metric": {"name": "d"}, "current": {"value": "4"}}},
  {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 5, "averageValue": "5m"}}}]}}`

func testDefaults(t *testing.T, c *controlplane.Cluster) {
	c.AddNamespace(t, "limited")
	objects := `---
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 2, memory: 8Gi, pods: 9}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -5, preemptionPolicy: Never}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: limited}, spec: {limits: [
  {type: Container, max: {cpu: 2}, default: {memory: 1Gi}, min: {cpu: 100u, memory: 1Mi, ephemeral-storage: 1Gi}}, {type: Pod, max: {cpu: 4}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: limited}, spec: {hard: {cpu: 1500u}}}
` + pod("limits", container("resources: {limits: {cpu: 1, memory: 1Gi}, requests: {memory: 0}}")+", initContainers: [{name: i, image: i, resources: {limits: {cpu: 2}}}]") +
		pod("fine", "containers: [{name: a, image: a, resources: {requests: {cpu: 100u}}}, {name: b, image: b, resources: {requests: {cpu: 100u}}}]") +
		pod("host", container("ports: [{containerPort: 80}]")+", hostNetwork: true") +
		pod("low", container("")+", priorityClassName: low") + pod("critical", container("")+", priorityClassName: system-node-critical") +
		hpa("v2", "empty", "") + hpa("v1", "old-empty", "") + hpa("v1", "old", "minReplicas: 2, targetCPUUtilizationPercentage: 55") +
		hpa("v2", "down", "behavior: {scaleDown: {selectPolicy: Disabled}}") +
		hpa("v2", "full", "behavior: {scaleUp: {stabilizationWindowSeconds: 9, policies: [{type: Pods, value: 1, periodSeconds: 5}]}}, "+everyMetric)
	if c.AtLeast(t, "1.34") {
		objects += pod("whole", container("resources: {requests: {cpu: 1}}")+", resources: {limits: {cpu: 2, memory: 1Gi}}")
	}
	c.Apply(t, objects)
	read, err := files.Read([]string{"-"}, strings.NewReader(objects))
	controlplane.Must(t, err)
	live := list(t, c)
	expectSame(t, read.Nodes, live.Nodes)
	expectSame(t, read.LimitRanges, live.LimitRanges)
	expectSame(t, read.Quotas, live.Quotas)
	expectSame(t, read.HPAs, live.HPAs)
	expectSame(t, beforeAdmission(read.Pods), beforeAdmission(live.Pods))

	c.Kubectl(t, "patch", "hpa", "full", "--subresource=status", "--type=merge", "-p", everyStatus)
	asV1, err := files.Read([]string{"-"}, strings.NewReader(c.Kubectl(t, "get", "horizontalpodautoscalers.v1.autoscaling", "-o", "yaml")))
	controlplane.Must(t, err)
	expectSame(t, asV1.HPAs, list(t, c).HPAs)
}

// beforeAdmission clears what a pod gets by being created, rather than by default.
func beforeAdmission(pods []*cluster.Pod) []*cluster.Pod {
	var out []*cluster.Pod
	for _, original := range pods {
		p, traits, spec := *original, *original.Traits, *original.Spec
		p.UID, p.Created, p.Traits, traits.Spec, spec.Tolerations = cluster.UID{}, 0, &traits, &spec, nil
		out = append(out, &p)
	}
	return out
}

func testRefusals(t *testing.T, c *controlplane.Cluster) {
	deployment := func(spec, podSpec string) string { return workload("Deployment", "a", spec, podSpec) }
	plain := deployment("", container(""))
	for want, manifest := range map[string]string{
		"does not match the template's labels":  strings.Replace(plain, "app: a", "app: b", 1),
		"spec.selector is missing":              strings.Replace(plain, "matchLabels: {app: a}", "", 1),
		"containers is missing":                 deployment("", ""),
		"needs a name of its own":               deployment("", container("")+", initContainers: [{name: app, image: a}]"),
		"the cpu request 2 is above its limit":  deployment("", container("resources: {requests: {cpu: 2}, limits: {cpu: 1}}")),
		"memory is negative":                    deployment("", container("resources: {requests: {memory: -1}}")),
		`"mem" is not a resource`:               deployment("", container("resources: {requests: {mem: 1Gi}}")),
		"is not a quantity":                     deployment("", container("resources: {requests: {memory: 64MB}}")),
		"unknown field spec.replica":            deployment("replica: 2,", container("")),
		"is a number, but must be text":         deployment("", container("env: [{name: A, value: 1}]")),
		"spec.replicas is negative":             deployment("replicas: -1,", container("")),
		"cannot both be 0":                      deployment("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}},", container("")),
		`maxSurge "1" is neither`:               deployment("strategy: {rollingUpdate: {maxSurge: '1'}},", container("")),
		`maxUnavailable "101%" is neither`:      deployment("strategy: {rollingUpdate: {maxUnavailable: 101%}},", container("")),
		"is neither RollingUpdate nor Recreate": deployment("strategy: {type: OnDelete},", container("")),
		"cannot be set with the strategy":       deployment("strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}},", container("")),
		"with maxSurge needs maxUnavailable: 0": workload("DaemonSet", "a", "updateStrategy: {rollingUpdate: {maxSurge: 1}},", container("")),
		"below the minimum of 6":                hpa("v2", "a", "minReplicas: 6"),
		"but no field of that name":             hpa("v2", "a", "metrics: [{type: Resource}]"),
		"has no target value":                   hpa("v2", "a", "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]"),
		"is retired":                            strings.Replace(plain, "apps/v1", "apps/v1beta1", 1),
		"":                                      plain,
	} {
		path := controlplane.WriteFile(t, "manifest.yaml", manifest)
		result := c.TryKubectl(t, "create", "--dry-run=server", "-f", path)
		_, err := files.ReadManifests([]string{path}, nil, "")
		if refused := want != ""; (result.ExitCode != 0) != refused || (err != nil) != refused || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q\n got %v\nkubectl: %s", want, err, result.Stderr)
		}
	}
}
