# The pool "tools" is one node with 280m of CPU left. The wiki asks for 500m and uses 12m, so its surge pod has
# no place; at half the request it would have one.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata: {name: tools}

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: wiki, namespace: tools}
  spec:
    replicas: 1
    selector: {matchLabels: {app: wiki}}
    template:
      metadata: {labels: {app: wiki}}
      spec: &wiki
        nodeSelector: {eks.amazonaws.com/nodegroup: tools}
        containers:
        - name: app
          image: wiki:5.2.0
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
  status:
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable}
    - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: wiki-bxd927fm2q
    namespace: tools
    labels: &wiki-bxd927fm2q {app: wiki, pod-template-hash: bxd927fm2q}
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: wiki, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec:
    replicas: 1
    selector: {matchLabels: *wiki-bxd927fm2q}
    template:
      metadata: {labels: *wiki-bxd927fm2q}
      spec: *wiki
  status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata:
    name: wiki-bxd927fm2q-kxwp4
    namespace: tools
    labels: *wiki-bxd927fm2q
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: wiki-bxd927fm2q, controller: true}]
    creationTimestamp: "2026-02-20T09:30:00Z"
  spec: {<<: *wiki, nodeName: tools-1}
  status:
    phase: Running
    startTime: "2026-02-20T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-20T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: wiki-bxd927fm2q-kxwp4, namespace: tools}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: app, usage: {cpu: 12m, memory: 410Mi}}

- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: wiki-db, namespace: tools}
  spec:
    replicas: 1
    serviceName: wiki-db
    selector: {matchLabels: {app: wiki-db}}
    template:
      metadata: {labels: {app: wiki-db}}
      spec: &wiki-db
        nodeSelector: {eks.amazonaws.com/nodegroup: tools}
        containers:
        - name: postgres
          image: postgres:17.2
          resources:
            requests: {cpu: 1100m, memory: 4Gi}
            limits: {memory: 4Gi}
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: &wiki-db-claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
  status:
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    currentRevision: wiki-db-g4n6c5ccf2
    updateRevision: wiki-db-g4n6c5ccf2
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata:
    name: wiki-db-g4n6c5ccf2
    namespace: tools
    labels: {app: wiki-db, controller.kubernetes.io/hash: g4n6c5ccf2}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: wiki-db, controller: true}]
  revision: 1
  data: {spec: {template: {$patch: replace, metadata: {labels: {app: wiki-db}}, spec: *wiki-db}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-wiki-db-0
    namespace: tools
    annotations: {pv.kubernetes.io/bind-completed: "yes"}
  spec: {<<: *wiki-db-claim, volumeName: wiki-db-disk}
  status: {phase: Bound}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: wiki-db-disk}
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 50Gi}
    claimRef: {namespace: tools, name: data-wiki-db-0}
    csi: {driver: ebs.csi.aws.com, volumeHandle: wiki-db-disk}
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]
  status: {phase: Bound}
- apiVersion: v1
  kind: Pod
  metadata:
    name: wiki-db-0
    namespace: tools
    labels: {app: wiki-db, controller-revision-hash: wiki-db-g4n6c5ccf2, statefulset.kubernetes.io/pod-name: wiki-db-0}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: wiki-db, controller: true}]
    creationTimestamp: "2026-02-18T09:30:00Z"
  spec: {<<: *wiki-db, volumes: [{name: data, persistentVolumeClaim: {claimName: data-wiki-db-0}}], nodeName: tools-1}
  status:
    phase: Running
    startTime: "2026-02-18T09:30:00Z"
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-18T09:30:00Z"}]
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: wiki-db-0, namespace: tools}
  timestamp: "2026-03-10T09:30:00Z"
  window: 15s
  containers:
  - {name: postgres, usage: {cpu: 45m, memory: 1900Mi}}
