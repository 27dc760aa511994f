# Makes one notification of one fault. Merge the route and the inhibit rules into your own configuration,
# and give "pager" and "chat" your integrations.
route:
  receiver: chat
  routes:
    - matchers: ['headroom_group=~".+"']
      # Not by namespace or alert name: a full pool raises several kinds of alert in many namespaces.
      group_by: [cluster, headroom_group]
      group_wait: 1m
      group_interval: 15m
      repeat_interval: 12h
      routes:
        - matchers: ['severity="critical"']
          receiver: pager
          group_interval: 5m
          repeat_interval: 4h
        - matchers: ['severity="warning"']
          receiver: chat
        - matchers: ['severity="info"']
          receiver: "null"

inhibit_rules:
  # A workload that is already short of pods needs no other alert about room.
  - source_matchers: ['alertname="KubeHeadroomWorkloadBelowMinAvailable"']
    target_matchers: ['alertname=~"KubeHeadroom(HPAScaleUpBlocked|RolloutStuck|RolloutWillHang)"']
    equal: [cluster, namespace, workload, workload_type]
  - source_matchers: ['alertname="KubeHeadroomHPAScaleUpBlocked"']
    target_matchers: ['alertname="KubeHeadroomRolloutWillHang"']
    equal: [cluster, namespace, workload, workload_type]
  # Replicas that never start keep the load high, which drives the HPA to its maximum.
  - source_matchers: ['alertname="KubeHeadroomHPAScaleUpBlocked"']
    target_matchers: ['alertname=~"KubeHeadroomHPA(CannotReachMax|MaxedOut)"']
    equal: [cluster, namespace, horizontalpodautoscaler]
  # The failed metric is the cause, and the held scale-down its effect.
  - source_matchers: ['alertname="KubeHeadroomHPAMetricUnavailable"']
    target_matchers: ['alertname="KubeHeadroomHPAScaleDownHeld"']
    equal: [cluster, namespace, horizontalpodautoscaler]
  # The exporter reads the same metrics API as the HPAs.
  - source_matchers: ['alertname="KubeHeadroomMetricsAPIUnavailable"', 'api="metrics.k8s.io"']
    target_matchers: ['alertname="KubeHeadroomSourceUnreadable"', 'source=~"nodemetrics|podmetrics"']
    equal: [cluster]
  # The stale alert lists the unreadable sources itself.
  - source_matchers: ['alertname="KubeHeadroomExporterStale"']
    target_matchers: ['alertname="KubeHeadroomSourceUnreadable"']
    equal: [cluster]

receivers:
  - name: pager
  - name: chat
  - name: "null"
