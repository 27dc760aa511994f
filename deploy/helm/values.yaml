# No image is published. Build one from the Dockerfile, push it, and name it here.
image:
  registry: ""
  repository: kube-headroom
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
# Labels for every object. kube-prometheus-stack only picks up ServiceMonitors
# and PrometheusRules that carry "release: <its release name>".
commonLabels: {}

# Replicas do not share work: each reads and reports the whole cluster.
replicas: 1

# Namespaces left out of metrics and findings. Their pods still count on nodes.
ignoreNamespaces: []
collectors:
  nodes: true
  containers: true
  rollouts: true
  hpas: true
pools:
  # The node label that names a pool, if not one of GKE, AKS, EKS or Karpenter.
  label: ""
  # Pools that can or cannot grow, for autoscalers that the exporter cannot see.
  elastic: []
  fixed: []
log:
  level: info
  format: logfmt
# Any other flag, such as --hpa.tolerance=0.05 or --stale-after=5m.
extraArgs: []
env: []
extraVolumes: []
extraVolumeMounts: []

# TLS and basic auth. The Secret is mounted at /etc/kube-headroom/web, and may hold the certificates too.
webConfig:
  existingSecret: ""
  key: web-config.yaml

# Enough for the largest cluster that Kubernetes supports. GOMEMLIMIT follows limits.memory.
resources:
  requests:
    cpu: 100m
    memory: 320Mi
  limits:
    memory: 512Mi

# Unless given a handler here, the probes ask /healthz and /readyz. With webConfig
# they only connect, since TLS and basic auth cover those paths too.
livenessProbe:
  periodSeconds: 20
  timeoutSeconds: 5
  failureThreshold: 3
readinessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3

# The old pod goes first, so an upgrade needs no spare room.
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxSurge: 0
    maxUnavailable: 1
# On a full cluster, a high priority keeps waiting pods from taking that room first.
priorityClassName: ""

podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty means that replicas prefer different nodes.
topologySpreadConstraints: []

securityContext:
  runAsNonRoot: true
  runAsUser: 65534
  runAsGroup: 65534
  seccompProfile:
    type: RuntimeDefault
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

rbac:
  create: true
serviceAccount:
  create: true
  name: ""
  annotations: {}

service:
  type: ClusterIP
  port: 10089
  annotations: {}

serviceMonitor:
  enabled: false
  additionalLabels: {}
  interval: 30s
  scrapeTimeout: ""
  scheme: http
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  additionalLabels: {}
  # Labels for every alert, such as a team to route to.
  additionalRuleLabels: {}
  # Where you host docs/runbooks.md. Each alert's runbook_url is this, "#" and its name in lower case.
  runbookUrl: ""
  # KubeHeadroomHPACannotReachMax: true
  disabled: {}
  # KubeHeadroomRolloutWillHang: {for: 1h, labels: {severity: info}}
  overrides: {}

# One ConfigMap a dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  # Defaults to the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

networkPolicy:
  enabled: false
  # Who may reach the exporter's port. Empty means any pod in the cluster.
  from: []
  # Empty leaves egress open. Rules must allow the API server, whose address the chart cannot know.
  egress: []

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1
