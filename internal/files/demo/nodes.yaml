# Four pools: "system" and "tools" have a fixed size, "workers" is at its maximum, and "batch" can grow.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: system-1
    labels:
      eks.amazonaws.com/nodegroup: system
      kubernetes.io/hostname: system-1
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.xlarge
      topology.kubernetes.io/zone: eu-west-1a
  status:
    capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 80Gi, pods: "58"}
    allocatable: {cpu: 3920m, memory: 14800Mi, ephemeral-storage: 71Gi, pods: "58"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: system-1}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 1099m, memory: 5718Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: workers-1
    labels:
      eks.amazonaws.com/nodegroup: workers
      kubernetes.io/hostname: workers-1
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.large
      topology.kubernetes.io/zone: eu-west-1a
  status:
    capacity: {cpu: "2", memory: 8Gi, ephemeral-storage: 80Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7100Mi, ephemeral-storage: 71Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: workers-1}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 1037m, memory: 2867Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: workers-2
    labels:
      eks.amazonaws.com/nodegroup: workers
      kubernetes.io/hostname: workers-2
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.large
      topology.kubernetes.io/zone: eu-west-1b
  status:
    capacity: {cpu: "2", memory: 8Gi, ephemeral-storage: 80Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7100Mi, ephemeral-storage: 71Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: workers-2}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 1092m, memory: 3008Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: workers-3
    labels:
      eks.amazonaws.com/nodegroup: workers
      kubernetes.io/hostname: workers-3
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.large
      topology.kubernetes.io/zone: eu-west-1c
  status:
    capacity: {cpu: "2", memory: 8Gi, ephemeral-storage: 80Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7100Mi, ephemeral-storage: 71Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: workers-3}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 995m, memory: 2815Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: tools-1
    labels:
      eks.amazonaws.com/nodegroup: tools
      kubernetes.io/hostname: tools-1
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.large
      topology.kubernetes.io/zone: eu-west-1a
  status:
    capacity: {cpu: "2", memory: 8Gi, ephemeral-storage: 80Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7100Mi, ephemeral-storage: 71Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: tools-1}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 119m, memory: 2894Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: batch-1
    labels:
      eks.amazonaws.com/nodegroup: batch
      kubernetes.io/hostname: batch-1
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.xlarge
      topology.kubernetes.io/zone: eu-west-1a
  spec:
    taints: [{key: dedicated, value: batch, effect: NoSchedule}]
  status:
    capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 80Gi, pods: "58"}
    allocatable: {cpu: 3920m, memory: 14800Mi, ephemeral-storage: 71Gi, pods: "58"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: batch-1}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 3164m, memory: 8787Mi}

- apiVersion: v1
  kind: Node
  metadata:
    name: batch-2
    labels:
      eks.amazonaws.com/nodegroup: batch
      kubernetes.io/hostname: batch-2
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m6i.xlarge
      topology.kubernetes.io/zone: eu-west-1a
  spec:
    taints: [{key: dedicated, value: batch, effect: NoSchedule}]
  status:
    capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 80Gi, pods: "58"}
    allocatable: {cpu: 3920m, memory: 14800Mi, ephemeral-storage: 71Gi, pods: "58"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-10T09:29:20Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: batch-2}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  usage: {cpu: 2916m, memory: 8190Mi}

- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cluster-autoscaler-status
    namespace: kube-system
    annotations: {cluster-autoscaler.kubernetes.io/last-updated: 2026-03-10 09:29:54.000000000 +0000 UTC}
  data:
    status: |
      time: 2026-03-10 09:29:54.000000000 +0000 UTC
      autoscalerStatus: Running
      clusterWide:
        health:
          status: Healthy
          nodeCounts: {registered: {total: 7, ready: 7, notStarted: 0}, longUnregistered: 0, unregistered: 0}
          lastProbeTime: "2026-03-10T09:29:54Z"
        scaleUp: {status: NoActivity}
        scaleDown: {status: NoCandidates}
      nodeGroups:
      - name: eks-batch-4bb24efc-9641-afc5-ded1-ca77eabb6e2f
        health:
          status: Healthy
          nodeCounts: {registered: {total: 2, ready: 2, notStarted: 0}, longUnregistered: 0, unregistered: 0}
          cloudProviderTarget: 2
          minSize: 1
          maxSize: 6
          lastProbeTime: "2026-03-10T09:29:54Z"
        scaleUp: {status: NoActivity}
        scaleDown: {status: NoCandidates}
      - name: eks-system-bbc5e661-e106-c6dc-d8dc-6dd186454c2f
        health:
          status: Healthy
          nodeCounts: {registered: {total: 1, ready: 1, notStarted: 0}, longUnregistered: 0, unregistered: 0}
          cloudProviderTarget: 1
          minSize: 1
          maxSize: 1
          lastProbeTime: "2026-03-10T09:29:54Z"
        scaleUp: {status: NoActivity}
        scaleDown: {status: NoCandidates}
      - name: eks-tools-f9d35d43-770d-3909-2a66-3e665e82ae1d
        health:
          status: Healthy
          nodeCounts: {registered: {total: 1, ready: 1, notStarted: 0}, longUnregistered: 0, unregistered: 0}
          cloudProviderTarget: 1
          minSize: 1
          maxSize: 1
          lastProbeTime: "2026-03-10T09:29:54Z"
        scaleUp: {status: NoActivity}
        scaleDown: {status: NoCandidates}
      - name: eks-workers-ed574aa7-1eb8-7d6c-efff-58373c93f1c2
        health:
          status: Healthy
          nodeCounts: {registered: {total: 3, ready: 3, notStarted: 0}, longUnregistered: 0, unregistered: 0}
          cloudProviderTarget: 3
          minSize: 2
          maxSize: 3
          lastProbeTime: "2026-03-10T09:29:54Z"
        scaleUp: {status: NoActivity}
        scaleDown: {status: NoCandidates}
