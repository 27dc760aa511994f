package faults

import (
	"fmt"
	"math"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

const oddObjects = `
apiVersion: v1
kind: Pod
metadata: {name: huge}
spec:
  nodeName: odd-huge
  containers:
  - {name: a, image: app, resources: {requests: {cpu: 9E, memory: 8Ei}}}
  - {name: b, image: app, resources: {requests: {cpu: "1e40", memory: 8Ei}}}
---
apiVersion: v1
kind: Pod
metadata: {name: on-nothing}
spec: {nodeName: odd-zero, containers: [{name: app, image: app, resources: {requests: {cpu: 1}, limits: {example.com/unknown: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: on-no-node}
spec: {nodeName: odd-gone, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  strategy: {rollingUpdate: {maxSurge: 2147483647}}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "1e30"}}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  maxReplicas: 2147483647
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  metrics:
  - &cpu {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 2147483647}}}
  - *cpu
  - {type: ContainerResource, containerResource: {name: cpu, container: a, target: {type: AverageValue, averageValue: 1n}}}
  - {type: ContainerResource, containerResource: {name: cpu, container: b, target: {type: AverageValue, averageValue: 9E}}}
  - {type: External, external: {metric: {name: "q\"\\\n", selector: {matchLabels: {q: a}}}, target: {type: Value, value: 1}}}
  - {type: External, external: {metric: {name: "q\"\\\n", selector: {matchLabels: {q: b}}}, target: {type: Value, value: 1}}}
`

// Each Job controls the other, and one of them a pod.
const loopedJob = `
apiVersion: batch/v1
kind: Job
metadata: {name: %s, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: x, controller: true}]}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}
---
`

const loopedPod = `
apiVersion: v1
kind: Pod
metadata: {name: looped, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: a, uid: x, controller: true}]}
spec: {nodeName: odd-huge, containers: [{name: app, image: app}]}
---
`

// No controller runs here, so nothing tidies the objects up.
func testOddObjects(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "odd")
	s.serve(c.Kubeconfig)
	c.AddNode(t, controlplane.Node("odd-zero", nil, controlplane.Resources("cpu", "0", "memory", "0", "pods", "0")))
	c.AddNode(t, controlplane.Node("odd-huge", nil, controlplane.Resources("cpu", "1e30", "memory", "8Ei")))
	c.Apply(t, "apiVersion: v1\nkind: Node\nmetadata: {name: odd-blank}")
	c.Apply(t, fmt.Sprintf(loopedJob, "a", "b")+fmt.Sprintf(loopedJob, "b", "a")+loopedPod+oddObjects, "--namespace="+s.name)

	hpas := c.Client.AutoscalingV2().HorizontalPodAutoscalers(s.name)
	hpa, err := hpas.Get(t.Context(), "web", metav1.GetOptions{})
	must(t, err)
	hpa.Status = autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: 7,
		CurrentMetrics:  []autoscalingv2.MetricStatus{{}, {Type: autoscalingv2.ResourceMetricSourceType}, {External: &autoscalingv2.ExternalMetricStatus{}}},
		Conditions:      []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScalingActive}},
	}
	_, err = hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{})
	must(t, err)

	for _, replicas := range []string{"0", "2147483647"} {
		c.Kubectl(t, "scale", "deployment/web", "statefulset/web", "--replicas="+replicas, "--namespace="+s.name)
		// A node that comes last shows that the scrape has all that came before it.
		c.AddNode(t, controlplane.Node("odd-after-"+replicas, nil, controlplane.Resources("cpu", "1")))
		s.eventually(allUp, s.requested(3), is(1, "headroom_node_schedulable", "node", "odd-after-"+replicas),
			is(1, "headroom_hpa_info", "namespace", s.name),
			is(1, "headroom_rollout_state", "workload", "web", "workload_type", "deployment"),
			is(1, "headroom_rollout_state", "workload", "web", "workload_type", "statefulset"))
		s.throughout(5*time.Second, sane)
	}
	s.wantLogged(0, "level=ERROR")
}

func sane(m controlplane.Metrics) error {
	seen := map[string]bool{}
	for _, series := range m {
		id := fmt.Sprint(series.Name, series.Labels)
		negative := series.Value < 0 && series.Name != "headroom_rollout_surge_headroom_pods"
		if seen[id] || math.IsNaN(series.Value) || math.IsInf(series.Value, 0) || negative {
			return fmt.Errorf("repeated or impossible: %s %v", id, series.Value)
		}
		seen[id] = true
	}
	return nil
}
