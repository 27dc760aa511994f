# An HPA scales down workers in the middle of a job. Their preStop hook waits five minutes for the job to end,
# but they are killed after the default 30 seconds. The average is low, and the newest pod, which goes next, is
# the busy one.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: media}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: transcoder, namespace: media}
  spec:
    replicas: 4
    selector: {matchLabels: {app: transcoder}}
    template:
      metadata: {labels: {app: transcoder}}
      spec: &transcoder
        containers:
        - name: app
          image: transcoder:1.9.3
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {memory: 512Mi}
          lifecycle:
            preStop: {exec: {command: [sleep, "300"]}}
  status:
    replicas: 4
    updatedReplicas: 4
    readyReplicas: 4
    availableReplicas: 4
    conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable}
    - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: transcoder-csg66zktz9
    namespace: media
    labels: &transcoder-csg66zktz9 {app: transcoder, pod-template-hash: csg66zktz9}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: transcoder, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 4
    selector: {matchLabels: *transcoder-csg66zktz9}
    template:
      metadata: {labels: *transcoder-csg66zktz9}
      spec: *transcoder
  status: {replicas: 4, readyReplicas: 4, availableReplicas: 4}
- apiVersion: v1
  kind: Pod
  metadata:
    name: transcoder-csg66zktz9-gr5s2
    namespace: media
    labels: *transcoder-csg66zktz9
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: transcoder-csg66zktz9, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *transcoder, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: transcoder-csg66zktz9-gr5s2, namespace: media}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 6m, memory: 120Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: transcoder-csg66zktz9-bk7qj
    namespace: media
    labels: *transcoder-csg66zktz9
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: transcoder-csg66zktz9, controller: true}]
    creationTimestamp: "2026-03-06T09:30:00Z"
  spec: {<<: *transcoder, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-06T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-06T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: transcoder-csg66zktz9-bk7qj, namespace: media}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 8m, memory: 124Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: transcoder-csg66zktz9-hmrv9
    namespace: media
    labels: *transcoder-csg66zktz9
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: transcoder-csg66zktz9, controller: true}]
    creationTimestamp: "2026-03-10T00:30:00Z"
  spec: {<<: *transcoder, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-10T00:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T00:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: transcoder-csg66zktz9-hmrv9, namespace: media}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 6m, memory: 118Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: transcoder-csg66zktz9-kqbsx
    namespace: media
    labels: *transcoder-csg66zktz9
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: transcoder-csg66zktz9, controller: true}]
    creationTimestamp: "2026-03-10T08:40:00Z"
  spec: {<<: *transcoder, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-10T08:40:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T08:40:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: transcoder-csg66zktz9-kqbsx, namespace: media}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 196m, memory: 470Mi}}

# The last scale-down took this one.
- apiVersion: v1
  kind: Pod
  metadata:
    name: transcoder-csg66zktz9-krh6j
    namespace: media
    labels: *transcoder-csg66zktz9
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: transcoder-csg66zktz9, controller: true}]
    creationTimestamp: "2026-03-10T09:16:00Z"
    deletionTimestamp: "2026-03-10T09:30:10Z"
    deletionGracePeriodSeconds: 30
  spec: {<<: *transcoder, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-10T09:16:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T09:16:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: transcoder-csg66zktz9-krh6j, namespace: media}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 190m, memory: 455Mi}}

- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: transcoder, namespace: media}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: transcoder}
    minReplicas: 2
    maxReplicas: 8
    metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  status:
    currentReplicas: 4
    desiredReplicas: 4
    lastScaleTime: "2026-03-10T09:29:40Z"
    currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 27, averageValue: 54m}}}
    conditions:
    - {type: AbleToScale, status: "True", reason: ScaleDownStabilized}
    - {type: ScalingActive, status: "True", reason: ValidMetricFound}
    - {type: ScalingLimited, status: "False", reason: DesiredWithinRange}
