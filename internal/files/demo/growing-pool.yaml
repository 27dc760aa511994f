# Both nodes of the pool "batch" are too full for a surge pod, but the Cluster Autoscaler can add one.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: analytics}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: reports, namespace: analytics}
  spec:
    replicas: 2
    selector: {matchLabels: {app: reports}}
    template:
      metadata: {labels: {app: reports}}
      spec: &reports
        nodeSelector: {eks.amazonaws.com/nodegroup: batch}
        tolerations: [{key: dedicated, value: batch, effect: NoSchedule}]
        containers:
        - name: app
          image: reports:1.3.0
          resources:
            requests: {cpu: 3800m, memory: 12Gi}
            limits: {memory: 12Gi}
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
    name: reports-dzpv8phwwm
    namespace: analytics
    labels: &reports-dzpv8phwwm {app: reports, pod-template-hash: dzpv8phwwm}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: reports, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 2
    selector: {matchLabels: *reports-dzpv8phwwm}
    template:
      metadata: {labels: *reports-dzpv8phwwm}
      spec: *reports
  status: {replicas: 2, readyReplicas: 2, availableReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: reports-dzpv8phwwm-hwtkc
    namespace: analytics
    labels: *reports-dzpv8phwwm
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: reports-dzpv8phwwm, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *reports, nodeName: batch-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: reports-dzpv8phwwm-hwtkc, namespace: analytics}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 3100m, memory: 8200Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: reports-dzpv8phwwm-b8bcs
    namespace: analytics
    labels: *reports-dzpv8phwwm
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: reports-dzpv8phwwm, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *reports, nodeName: batch-2}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: reports-dzpv8phwwm-b8bcs, namespace: analytics}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 2850m, memory: 7600Mi}}
