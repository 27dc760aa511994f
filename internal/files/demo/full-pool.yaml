# The pool "workers" is at its maximum size and full of pods with an injected mesh proxy: each node has 100m of
# CPU left. The only free room is on the system node, which their selector excludes.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop, labels: {istio-injection: enabled}}

# Added after the pods of "web" were made.
- apiVersion: v1
  kind: LimitRange
  metadata: {name: defaults, namespace: shop, creationTimestamp: "2026-03-08T09:30:00Z"}
  spec:
    limits:
    - type: Container
      defaultRequest: {cpu: 80m, memory: 128Mi}

# Its pods ask only for the proxy's 100m, which would fit. The LimitRange makes the next ones 180m.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 3
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: &web
        nodeSelector: {eks.amazonaws.com/nodegroup: workers}
        containers:
        - &web-app
          name: app
          image: web:8.14.0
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
    name: web-d4rjfz2q6f
    namespace: shop
    labels: &web-d4rjfz2q6f {app: web, pod-template-hash: d4rjfz2q6f}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *web-d4rjfz2q6f}
    template:
      metadata: {labels: *web-d4rjfz2q6f}
      spec: *web
  status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-d4rjfz2q6f-bs9bk
    namespace: shop
    labels: *web-d4rjfz2q6f
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-d4rjfz2q6f, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec:
    <<: *web
    containers:
    - *web-app
    - &proxy
      name: istio-proxy
      image: proxyv2:1.24.2
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "2", memory: 1Gi}
    nodeName: workers-1
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: web-d4rjfz2q6f-bs9bk, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 22m, memory: 90Mi}}
  - {name: istio-proxy, usage: {cpu: 6m, memory: 48Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-d4rjfz2q6f-f2zzv
    namespace: shop
    labels: *web-d4rjfz2q6f
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-d4rjfz2q6f, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *web, containers: [*web-app, *proxy], nodeName: workers-2}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: web-d4rjfz2q6f-f2zzv, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 25m, memory: 96Mi}}
  - {name: istio-proxy, usage: {cpu: 7m, memory: 51Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-d4rjfz2q6f-f2c5v
    namespace: shop
    labels: *web-d4rjfz2q6f
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-d4rjfz2q6f, controller: true}]
    creationTimestamp: "2026-03-02T09:30:00Z"
  spec: {<<: *web, containers: [*web-app, *proxy], nodeName: workers-3}
  status:
    phase: Running
    startTime: "2026-03-02T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: web-d4rjfz2q6f-f2c5v, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 19m, memory: 88Mi}}
  - {name: istio-proxy, usage: {cpu: 5m, memory: 54Mi}}

# Rolls by removing an old pod first, unless the Pending pod of "search" gets that place. Its HPA is at the maximum and wants more.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cart, namespace: shop}
  spec:
    replicas: 3
    strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
    selector: {matchLabels: {app: cart}}
    template:
      metadata: {labels: {app: cart}}
      spec: &cart
        nodeSelector: {eks.amazonaws.com/nodegroup: workers}
        containers:
        - &cart-app
          name: app
          image: cart:4.1.2
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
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
    name: cart-bcqhfrn4nz
    namespace: shop
    labels: &cart-bcqhfrn4nz {app: cart, pod-template-hash: bcqhfrn4nz}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cart, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *cart-bcqhfrn4nz}
    template:
      metadata: {labels: *cart-bcqhfrn4nz}
      spec: *cart
  status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-bcqhfrn4nz-j2cdd
    namespace: shop
    labels: *cart-bcqhfrn4nz
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-bcqhfrn4nz, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *cart, containers: [*cart-app, *proxy], nodeName: workers-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: cart-bcqhfrn4nz-j2cdd, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 470m, memory: 610Mi}}
  - {name: istio-proxy, usage: {cpu: 35m, memory: 48Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-bcqhfrn4nz-fl8qc
    namespace: shop
    labels: *cart-bcqhfrn4nz
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-bcqhfrn4nz, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *cart, containers: [*cart-app, *proxy], nodeName: workers-2}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: cart-bcqhfrn4nz-fl8qc, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 490m, memory: 640Mi}}
  - {name: istio-proxy, usage: {cpu: 40m, memory: 51Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-bcqhfrn4nz-gvnl4
    namespace: shop
    labels: *cart-bcqhfrn4nz
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-bcqhfrn4nz, controller: true}]
    creationTimestamp: "2026-03-02T09:30:00Z"
  spec: {<<: *cart, containers: [*cart-app, *proxy], nodeName: workers-3}
  status:
    phase: Running
    startTime: "2026-03-02T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: cart-bcqhfrn4nz-gvnl4, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 450m, memory: 590Mi}}
  - {name: istio-proxy, usage: {cpu: 33m, memory: 54Mi}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: cart, namespace: shop}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
    minReplicas: 2
    maxReplicas: 3
    metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
  status:
    currentReplicas: 3
    desiredReplicas: 3
    lastScaleTime: "2026-03-02T09:30:00Z"
    currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 84, averageValue: 506m}}}
    conditions:
    - {type: AbleToScale, status: "True", reason: ReadyForNewScale}
    - {type: ScalingActive, status: "True", reason: ValidMetricFound}
    - {type: ScalingLimited, status: "True", reason: TooManyReplicas}

# Its HPA is healthy, but the replicas that it may add have no room.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: catalog, namespace: shop}
  spec:
    replicas: 3
    strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
    selector: {matchLabels: {app: catalog}}
    template:
      metadata: {labels: {app: catalog}}
      spec: &catalog
        nodeSelector: {eks.amazonaws.com/nodegroup: workers}
        containers:
        - &catalog-app
          name: app
          image: catalog:6.0.5
          resources:
            requests: {cpu: 700m, memory: 2Gi}
            limits: {memory: 2Gi}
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
    name: catalog-k22gcwrdb7
    namespace: shop
    labels: &catalog-k22gcwrdb7 {app: catalog, pod-template-hash: k22gcwrdb7}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: catalog, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *catalog-k22gcwrdb7}
    template:
      metadata: {labels: *catalog-k22gcwrdb7}
      spec: *catalog
  status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: catalog-k22gcwrdb7-fnhbh
    namespace: shop
    labels: *catalog-k22gcwrdb7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: catalog-k22gcwrdb7, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *catalog, containers: [*catalog-app, *proxy], nodeName: workers-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: catalog-k22gcwrdb7-fnhbh, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 380m, memory: 1100Mi}}
  - {name: istio-proxy, usage: {cpu: 20m, memory: 48Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: catalog-k22gcwrdb7-ft6th
    namespace: shop
    labels: *catalog-k22gcwrdb7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: catalog-k22gcwrdb7, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *catalog, containers: [*catalog-app, *proxy], nodeName: workers-2}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: catalog-k22gcwrdb7-ft6th, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 395m, memory: 1180Mi}}
  - {name: istio-proxy, usage: {cpu: 22m, memory: 51Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: catalog-k22gcwrdb7-krz7m
    namespace: shop
    labels: *catalog-k22gcwrdb7
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: catalog-k22gcwrdb7, controller: true}]
    creationTimestamp: "2026-03-02T09:30:00Z"
  spec: {<<: *catalog, containers: [*catalog-app, *proxy], nodeName: workers-3}
  status:
    phase: Running
    startTime: "2026-03-02T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: catalog-k22gcwrdb7-krz7m, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 365m, memory: 1050Mi}}
  - {name: istio-proxy, usage: {cpu: 18m, memory: 54Mi}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: catalog, namespace: shop}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: catalog}
    minReplicas: 3
    maxReplicas: 6
    metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  status:
    currentReplicas: 3
    desiredReplicas: 3
    currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 50, averageValue: 400m}}}
    conditions:
    - {type: AbleToScale, status: "True", reason: ReadyForNewScale}
    - {type: ScalingActive, status: "True", reason: ValidMetricFound}
    - {type: ScalingLimited, status: "False", reason: DesiredWithinRange}

# A rollout that is stuck now: its first new pod has been Pending for 25 minutes.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: search, namespace: shop}
  spec:
    replicas: 3
    selector: {matchLabels: {app: search}}
    template:
      metadata: {labels: {app: search}}
      spec: &search
        nodeSelector: {eks.amazonaws.com/nodegroup: workers}
        containers:
        - &search-app
          name: app
          image: search:2.8.0
          resources:
            requests: {cpu: 180m, memory: 512Mi}
            limits: {memory: 512Mi}
  status:
    replicas: 4
    updatedReplicas: 1
    readyReplicas: 3
    availableReplicas: 3
    conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable}
    - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: search-km86m55jmn
    namespace: shop
    labels: &search-km86m55jmn {app: search, pod-template-hash: km86m55jmn}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: search, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *search-km86m55jmn}
    template:
      metadata: {labels: *search-km86m55jmn}
      spec: &search-old
        nodeSelector: {eks.amazonaws.com/nodegroup: workers}
        containers:
        - &search-old-app
          name: app
          image: search:2.7.4
          resources:
            requests: {cpu: 180m, memory: 512Mi}
            limits: {memory: 512Mi}
  status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: search-km86m55jmn-j46zz
    namespace: shop
    labels: *search-km86m55jmn
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-km86m55jmn, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *search-old, containers: [*search-old-app, *proxy], nodeName: workers-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: search-km86m55jmn-j46zz, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 40m, memory: 300Mi}}
  - {name: istio-proxy, usage: {cpu: 8m, memory: 48Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: search-km86m55jmn-cdnm4
    namespace: shop
    labels: *search-km86m55jmn
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-km86m55jmn, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *search-old, containers: [*search-old-app, *proxy], nodeName: workers-2}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: search-km86m55jmn-cdnm4, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 46m, memory: 310Mi}}
  - {name: istio-proxy, usage: {cpu: 9m, memory: 51Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: search-km86m55jmn-chlds
    namespace: shop
    labels: *search-km86m55jmn
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-km86m55jmn, controller: true}]
    creationTimestamp: "2026-03-02T09:30:00Z"
  spec: {<<: *search-old, containers: [*search-old-app, *proxy], nodeName: workers-3}
  status:
    phase: Running
    startTime: "2026-03-02T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: search-km86m55jmn-chlds, namespace: shop}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 38m, memory: 290Mi}}
  - {name: istio-proxy, usage: {cpu: 7m, memory: 54Mi}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: search-h8ztmcc76d
    namespace: shop
    labels: &search-h8ztmcc76d {app: search, pod-template-hash: h8ztmcc76d}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: search, controller: true}]
    creationTimestamp: "2026-03-10T09:05:00Z"
  spec:
    replicas: 1
    selector: {matchLabels: *search-h8ztmcc76d}
    template:
      metadata: {labels: *search-h8ztmcc76d}
      spec: *search
  status: {replicas: 1, readyReplicas: 0, availableReplicas: 0}
- apiVersion: v1
  kind: Pod
  metadata:
    name: search-h8ztmcc76d-b2jwl
    namespace: shop
    labels: *search-h8ztmcc76d
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-h8ztmcc76d, controller: true}]
    creationTimestamp: "2026-03-10T09:05:00Z"
  spec: {<<: *search, containers: [*search-app, *proxy]}
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-03-10T09:05:00Z"}]
