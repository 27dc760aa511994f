# Workloads of each kind that roll without trouble.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: kube-system}
- apiVersion: v1
  kind: Namespace
  metadata: {name: monitoring}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: coredns, namespace: kube-system}
  spec:
    replicas: 2
    selector: {matchLabels: {app: coredns}}
    template:
      metadata: {labels: {app: coredns}}
      spec: &coredns
        nodeSelector: {eks.amazonaws.com/nodegroup: system}
        containers:
        - name: coredns
          image: coredns:1.11.4
          resources:
            requests: {cpu: 100m, memory: 170Mi}
            limits: {memory: 170Mi}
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
    name: coredns-ff6r59pnrm
    namespace: kube-system
    labels: &coredns-ff6r59pnrm {app: coredns, pod-template-hash: ff6r59pnrm}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: coredns, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 2
    selector: {matchLabels: *coredns-ff6r59pnrm}
    template:
      metadata: {labels: *coredns-ff6r59pnrm}
      spec: *coredns
  status: {replicas: 2, readyReplicas: 2, availableReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-ff6r59pnrm-jp5sx
    namespace: kube-system
    labels: *coredns-ff6r59pnrm
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-ff6r59pnrm, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *coredns, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: coredns-ff6r59pnrm-jp5sx, namespace: kube-system}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: coredns, usage: {cpu: 58m, memory: 32Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-ff6r59pnrm-knjdl
    namespace: kube-system
    labels: *coredns-ff6r59pnrm
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-ff6r59pnrm, controller: true}]
    creationTimestamp: "2026-02-25T09:30:00Z"
  spec: {<<: *coredns, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-25T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-25T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: coredns-ff6r59pnrm-knjdl, namespace: kube-system}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: coredns, usage: {cpu: 62m, memory: 35Mi}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: coredns, namespace: kube-system}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: coredns}
    minReplicas: 2
    maxReplicas: 4
    metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
  status:
    currentReplicas: 2
    desiredReplicas: 2
    currentMetrics:
    - {type: Resource, resource: {name: cpu, current: {averageUtilization: 60, averageValue: 60m}}}
    conditions:
    - {type: AbleToScale, status: "True", reason: ReadyForNewScale}
    - {type: ScalingActive, status: "True", reason: ValidMetricFound}
    - {type: ScalingLimited, status: "False", reason: DesiredWithinRange}

# Its init container has finished, and still holds 300m more than the server asks for.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: prometheus, namespace: monitoring}
  spec:
    replicas: 1
    serviceName: prometheus
    selector: {matchLabels: {app: prometheus}}
    template:
      metadata: {labels: {app: prometheus}}
      spec: &prometheus
        nodeSelector: {eks.amazonaws.com/nodegroup: system}
        initContainers:
        - name: check-data
          image: prometheus:3.1.0
          resources:
            requests: {cpu: 800m, memory: 1Gi}
            limits: {memory: 1Gi}
        containers:
        - name: prometheus
          image: prometheus:3.1.0
          resources:
            requests: {cpu: 500m, memory: 3Gi}
            limits: {memory: 3Gi}
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: &prometheus-claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
  status:
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    currentRevision: prometheus-k7mgvqmnb8
    updateRevision: prometheus-k7mgvqmnb8
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata:
    name: prometheus-k7mgvqmnb8
    namespace: monitoring
    labels: {app: prometheus, controller.kubernetes.io/hash: k7mgvqmnb8}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: prometheus, controller: true}]
  revision: 1
  data: {spec: {template: {$patch: replace, metadata: {labels: {app: prometheus}}, spec: *prometheus}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-prometheus-0
    namespace: monitoring
    annotations: {pv.kubernetes.io/bind-completed: "yes"}
  spec: {<<: *prometheus-claim, volumeName: prometheus-disk}
  status: {phase: Bound}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: prometheus-disk}
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 50Gi}
    claimRef: {namespace: monitoring, name: data-prometheus-0}
    csi: {driver: ebs.csi.aws.com, volumeHandle: prometheus-disk}
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]
  status: {phase: Bound}
- apiVersion: v1
  kind: Pod
  metadata:
    name: prometheus-0
    namespace: monitoring
    labels: {app: prometheus, controller-revision-hash: prometheus-k7mgvqmnb8, statefulset.kubernetes.io/pod-name: prometheus-0}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: prometheus, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *prometheus, volumes: [{name: data, persistentVolumeClaim: {claimName: data-prometheus-0}}], nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: prometheus-0, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: prometheus, usage: {cpu: 310m, memory: 2200Mi}}

- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: log-agent, namespace: monitoring}
  spec:
    selector: {matchLabels: {app: log-agent}}
    template:
      metadata: {labels: {app: log-agent}}
      spec: &log-agent
        tolerations: [{operator: Exists}]
        containers:
        - name: agent
          image: log-agent:3.2.0
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: 200m, memory: 128Mi}
  status:
    desiredNumberScheduled: 7
    currentNumberScheduled: 7
    updatedNumberScheduled: 7
    numberReady: 7
    numberAvailable: 7
    numberMisscheduled: 0
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata:
    name: log-agent-cspz5mx9vv
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
  revision: 1
  data: {spec: {template: {$patch: replace, metadata: {labels: {app: log-agent}}, spec: *log-agent}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-h2vkn
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-h2vkn, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 9m, memory: 52Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-g69vr
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: workers-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-g69vr, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 11m, memory: 55Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-j54ns
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: workers-2}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-j54ns, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 13m, memory: 58Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-dfptj
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: workers-3}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-dfptj, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 15m, memory: 61Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-fndq5
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: tools-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-fndq5, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 17m, memory: 64Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-jlk4v
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: batch-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-jlk4v, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 19m, memory: 67Mi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: log-agent-drrdc
    namespace: monitoring
    labels: {app: log-agent, controller-revision-hash: cspz5mx9vv}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *log-agent, nodeName: batch-2}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: log-agent-drrdc, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: agent, usage: {cpu: 21m, memory: 70Mi}}

# The running Job of a CronJob. It sets no requests or limits.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup-29552245
    namespace: monitoring
    ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, controller: true}]
  spec:
    template:
      spec: &backup
        restartPolicy: Never
        containers:
        - name: backup
          image: backup:1.1.0
  status: {active: 1, ready: 1, startTime: "2026-03-10T09:25:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: backup-29552245-hllv5
    namespace: monitoring
    labels: {job-name: backup-29552245}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: backup-29552245, controller: true}]
    creationTimestamp: "2026-03-10T09:25:00Z"
  spec: {<<: *backup, nodeName: system-1}
  status:
    phase: Running
    startTime: "2026-03-10T09:25:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T09:25:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: backup-29552245-hllv5, namespace: monitoring}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: backup, usage: {cpu: 80m, memory: 60Mi}}
