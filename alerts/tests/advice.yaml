rule_files: [../kube-headroom.yaml]
tests:
  - name: full nodes, missing limits, pools that can grow and kube-system raise nothing
    interval: 1m
    input_series:
      - &current {series: headroom_report_timestamp_seconds, values: 0+60x60}
      - {series: headroom_build_info, values: 1x60}
      - {series: 'headroom_node_request_ratio{node="a", resource="cpu"}', values: 1.2x60}
      - {series: 'headroom_pool_request_ratio{pool="elastic", resource="cpu"}', values: 0.99x60}
      - {series: 'headroom_pool_state{pool="elastic", state="can_grow"}', values: 1x60}
      - {series: 'headroom_pool_request_ratio{pool="gpu", resource="nvidia.com/gpu"}', values: 1x60}
      - {series: 'headroom_pool_request_ratio{pool="gpu", resource="cpu"}', values: 0.5x60}
      - {series: 'headroom_pool_state{pool="gpu", state="fixed"}', values: 1x60}
      - {series: 'headroom_containers_missing_resources{namespace="shop", workload="c", workload_type="deployment", container="app", resource="cpu", setting="limit"}', values: 50x60}
      - {series: 'headroom_containers_missing_resources{namespace="kube-system", workload="proxy", workload_type="daemonset", container="proxy", resource="cpu", setting="request"}', values: 5x60}
      - {series: 'headroom_hpa_target_prestop_hook{namespace="shop", horizontalpodautoscaler="web"}', values: 0x60}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="ok"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 60m, alertname: KubeHeadroomPoolNearlyFull}
      - {eval_time: 60m, alertname: KubeHeadroomMissingRequests}
      - {eval_time: 60m, alertname: KubeHeadroomRolloutAtRisk}
      - {eval_time: 60m, alertname: KubeHeadroomHPAUnsafeScaleDown}
    promql_expr_test:
      - {eval_time: 60m, expr: 'max_over_time(ALERTS[2h])'}

  - name: advice is info, and two replicas do not double its figures
    interval: 1m
    input_series:
      - *current
      - {series: 'headroom_pool_request_ratio{instance="a", pool="workers", resource="cpu"}', values: 0.95x60}
      - {series: 'headroom_pool_request_ratio{instance="b", pool="workers", resource="cpu"}', values: 0.95x60}
      - {series: 'headroom_pool_request_ratio{instance="a", pool="workers", resource="memory"}', values: 0.91x60}
      - {series: 'headroom_pool_state{instance="a", pool="workers", state="fixed"}', values: 1x60}
      - {series: 'headroom_pool_state{instance="b", pool="workers", state="fixed"}', values: 1x60}
      - {series: 'headroom_containers_missing_resources{instance="a", namespace="shop", workload="d", workload_type="deployment", container="app", resource="cpu", setting="request"}', values: 50x60}
      - {series: 'headroom_containers_missing_resources{instance="b", namespace="shop", workload="d", workload_type="deployment", container="app", resource="cpu", setting="request"}', values: 50x60}
      - {series: 'headroom_containers_missing_resources{instance="a", namespace="shop", workload="e", workload_type="cronjob", container="job", resource="memory", setting="request"}', values: 1x60}
      - {series: 'headroom_rollout_state{namespace="shop", workload="db", workload_type="deployment", state="at_risk", reason="volume"}', values: 1x60}
      - {series: 'headroom_hpa_unsafe_scale_down{namespace="shop", horizontalpodautoscaler="web", reason="no_grace_period"}', values: 1x60}
    alert_rule_test:
      - eval_time: 60m
        alertname: KubeHeadroomPoolNearlyFull
        exp_alerts:
          - exp_labels: {pool: workers, severity: info, headroom_group: advice}
            exp_annotations:
              summary: A node pool that cannot grow is nearly full.
              description: "Pool workers cannot grow, and pods request 95% of its cpu. To see what that blocks, run: kube-headroom check"
      - eval_time: 60m
        alertname: KubeHeadroomMissingRequests
        exp_alerts:
          - exp_labels: {namespace: shop, severity: info, headroom_group: advice}
            exp_annotations:
              summary: Containers run with no CPU or memory request.
              description: >-
                Workloads in namespace shop that lack a request: 2, among them deployment/d (cpu of container app), cronjob/e (memory of container job).
                For all of them, run: kube-headroom check -n shop --fail-on missing_requests
      - eval_time: 60m
        alertname: KubeHeadroomRolloutAtRisk
        exp_alerts:
          - exp_labels: {namespace: shop, workload: db, workload_type: deployment, severity: info, headroom_group: advice}
            exp_annotations:
              summary: The next rollout of a workload may hang.
              description: >-
                Chance decides whether the next rollout of deployment shop/db finishes. Cause: volume.
                For fixes, run: kube-headroom explain deployment/db -n shop
      - eval_time: 60m
        alertname: KubeHeadroomHPAUnsafeScaleDown
        exp_alerts:
          - exp_labels: {namespace: shop, horizontalpodautoscaler: web, severity: info, headroom_group: advice}
            exp_annotations:
              summary: An HPA removes pods that have no time to finish their work.
              description: >-
                Pods that HPA shop/web removes are killed before they can finish. Cause: no_grace_period.
                To see which go next, run: kube-headroom explain hpa/web -n shop
