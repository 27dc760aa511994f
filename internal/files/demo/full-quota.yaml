# A new Deployment asks for three replicas under a quota that holds two. The third pod is refused, so no Pending
# pod shows it.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: staging}

- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: compute, namespace: staging}
  spec:
    hard: {requests.cpu: 200m}
  status:
    hard: {requests.cpu: 200m}
    used: {requests.cpu: 200m}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: preview, namespace: staging}
  spec:
    replicas: 3
    selector: {matchLabels: {app: preview}}
    template:
      metadata: {labels: {app: preview}}
      spec: &preview
        containers:
        - name: app
          image: web:8.15.0-rc.1
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 128Mi}
  status:
    replicas: 2
    updatedReplicas: 2
    readyReplicas: 2
    availableReplicas: 2
    conditions:
    - {type: Available, status: "False", reason: MinimumReplicasUnavailable}
    - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}
    - type: ReplicaFailure
      status: "True"
      reason: FailedCreate
      message: "pods \"preview-dlmxb7rlnq-ctrzq\" is forbidden: exceeded quota: compute, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=200m"
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: preview-dlmxb7rlnq
    namespace: staging
    labels: &preview-dlmxb7rlnq {app: preview, pod-template-hash: dlmxb7rlnq}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: preview, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 3
    selector: {matchLabels: *preview-dlmxb7rlnq}
    template:
      metadata: {labels: *preview-dlmxb7rlnq}
      spec: *preview
  status: {replicas: 2, readyReplicas: 2, availableReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: preview-dlmxb7rlnq-fcp6n
    namespace: staging
    labels: *preview-dlmxb7rlnq
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: preview-dlmxb7rlnq, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *preview, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: preview-dlmxb7rlnq-fcp6n, namespace: staging}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 3m, memory: 70Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: preview-dlmxb7rlnq-cjlj9
    namespace: staging
    labels: *preview-dlmxb7rlnq
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: preview-dlmxb7rlnq, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *preview, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: preview-dlmxb7rlnq-cjlj9, namespace: staging}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 2m, memory: 66Mi}}
