# A memory HPA reads nothing, because the database proxy beside the app has no request.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: billing}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: invoices, namespace: billing}
  spec:
    replicas: 2
    selector: {matchLabels: {app: invoices}}
    template:
      metadata: {labels: {app: invoices}}
      spec: &invoices
        containers:
        - name: app
          image: invoices:2.4.1
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
        - name: db-proxy
          image: db-proxy:2.11.0
  status:
    replicas: 2
    updatedReplicas: 2
    readyReplicas: 2
    availableReplicas: 2
    conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable}
    - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: invoices-hzdm6vbh7v
    namespace: billing
    labels: &invoices-hzdm6vbh7v {app: invoices, pod-template-hash: hzdm6vbh7v}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: invoices, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 2
    selector: {matchLabels: *invoices-hzdm6vbh7v}
    template:
      metadata: {labels: *invoices-hzdm6vbh7v}
      spec: *invoices
  status: {replicas: 2, readyReplicas: 2, availableReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: invoices-hzdm6vbh7v-kljtq
    namespace: billing
    labels: *invoices-hzdm6vbh7v
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: invoices-hzdm6vbh7v, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *invoices, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: invoices-hzdm6vbh7v-kljtq, namespace: billing}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 60m, memory: 238Mi}}
  - {name: db-proxy, usage: {cpu: 4m, memory: 14Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: invoices-hzdm6vbh7v-jr7h5
    namespace: billing
    labels: *invoices-hzdm6vbh7v
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: invoices-hzdm6vbh7v, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *invoices, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: invoices-hzdm6vbh7v-jr7h5, namespace: billing}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 55m, memory: 231Mi}}
  - {name: db-proxy, usage: {cpu: 3m, memory: 13Mi}}

- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: invoices, namespace: billing}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: invoices}
    minReplicas: 2
    maxReplicas: 5
    metrics:
    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}
  status:
    currentReplicas: 2
    desiredReplicas: 0
    currentMetrics:
    - {type: ""}
    conditions:
    - {type: AbleToScale, status: "True", reason: SucceededGetScale}
    - type: ScalingActive
      status: "False"
      reason: FailedGetResourceMetric
      message: "the HPA was unable to compute the replica count: failed to get memory utilization: missing request for memory in container db-proxy of Pod invoices-hzdm6vbh7v-kljtq"
