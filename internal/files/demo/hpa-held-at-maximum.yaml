# An HPA sits at its maximum with CPU at 0%. The app keeps its heap when idle, so memory stays at 75% against a
# target of 80%, and three pods at 75% do not fit into two.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: accounts}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: sessions, namespace: accounts}
  spec:
    replicas: 3
    selector: {matchLabels: {app: sessions}}
    template:
      metadata: {labels: {app: sessions}}
      spec: &sessions
        containers:
        - name: app
          image: sessions:3.0.7
          resources:
            requests: {cpu: 100m, memory: 400Mi}
            limits: {memory: 400Mi}
  status:
    replicas: 3
    updatedReplicas: 3
    readyReplicas: 3
    availableReplicas: 3
    conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable}
    - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: sessions-cxnqb9s5s7
    namespace: accounts
    labels: &sessions-cxnqb9s5s7 {app: sessions, pod-template-hash: cxnqb9s5s7}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: sessions, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *sessions-cxnqb9s5s7}
    template:
      metadata: {labels: *sessions-cxnqb9s5s7}
      spec: *sessions
  status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: sessions-cxnqb9s5s7-jqdhv
    namespace: accounts
    labels: *sessions-cxnqb9s5s7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sessions-cxnqb9s5s7, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *sessions, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: sessions-cxnqb9s5s7-jqdhv, namespace: accounts}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 1m, memory: 300Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: sessions-cxnqb9s5s7-cppfp
    namespace: accounts
    labels: *sessions-cxnqb9s5s7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sessions-cxnqb9s5s7, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *sessions, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: sessions-cxnqb9s5s7-cppfp, namespace: accounts}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: "0", memory: 304Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: sessions-cxnqb9s5s7-ks5nr
    namespace: accounts
    labels: *sessions-cxnqb9s5s7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sessions-cxnqb9s5s7, controller: true}]
    creationTimestamp: "2026-03-02T09:30:00Z"
  spec: {<<: *sessions, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-02T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: sessions-cxnqb9s5s7-ks5nr, namespace: accounts}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 1m, memory: 296Mi}}

- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: sessions, namespace: accounts}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: sessions}
    minReplicas: 1
    maxReplicas: 3
    metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}
  status:
    currentReplicas: 3
    desiredReplicas: 3
    lastScaleTime: "2026-03-02T09:30:00Z"
    currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 0, averageValue: "0"}}}
    - {type: Resource, resource: {name: memory, current: {averageUtilization: 75, averageValue: 300Mi}}}
    conditions:
    - {type: AbleToScale, status: "True", reason: ReadyForNewScale}
    - {type: ScalingActive, status: "True", reason: ValidMetricFound}
    - {type: ScalingLimited, status: "False", reason: DesiredWithinRange}
