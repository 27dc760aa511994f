# What must not restart "for", double an alert or mix up clusters.
rule_files: [../kube-headroom.yaml]
tests:
  - name: the reason and the pool change, and the description follows
    interval: 1m
    input_series:
      - {series: headroom_report_timestamp_seconds, values: 0+60x20}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="insufficient_cpu"}', values: 1x13 stale}
      - {series: 'headroom_rollout_blocking_pool{namespace="shop", workload="web", workload_type="deployment", pool="workers"}', values: 1x13 stale}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: _x14 1x6}
    alert_rule_test:
      - eval_time: 15m
        alertname: KubeHeadroomRolloutWillHang
        exp_alerts: &quota
          - exp_labels: {namespace: shop, workload: web, workload_type: deployment, severity: warning, headroom_group: room}
            exp_annotations: &quotaText
              summary: The next rollout of a workload will hang.
              description: "The next rollout of deployment shop/web will hang. Cause: quota. For fixes, run: kube-headroom explain deployment/web -n shop"

  - name: the pod is replaced at minute 7, and the new one answers from minute 10
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{instance="old"}', values: &old 1x6 stale}
      - {series: 'headroom_build_info{instance="new"}', values: _x8 1x22}
      - {series: 'headroom_report_timestamp_seconds{instance="old"}', values: 0+60x6 stale}
      - {series: 'headroom_report_timestamp_seconds{instance="new"}', values: _x10 600+60x20}
      - {series: 'headroom_rollout_state{instance="old", namespace="a", workload="w", workload_type="deployment", state="blocked", reason="quota"}', values: *old}
      - {series: 'headroom_rollout_state{instance="new", namespace="a", workload="w", workload_type="deployment", state="blocked", reason="quota"}', values: &new _x10 1x20}
      - {series: 'headroom_rollout_in_progress{instance="old", namespace="a", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_rollout_in_progress{instance="new", namespace="a", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_workload_below_min_available{instance="old", namespace="b", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_workload_below_min_available{instance="new", namespace="b", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_workload_unschedulable_pods{instance="old", namespace="b", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_workload_unschedulable_pods{instance="new", namespace="b", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_hpa_info{instance="old", namespace="b", horizontalpodautoscaler="h", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_hpa_info{instance="new", namespace="b", horizontalpodautoscaler="h", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_hpa_unplaceable_replicas{instance="old", namespace="b", horizontalpodautoscaler="h"}', values: *old}
      - {series: 'headroom_hpa_unplaceable_replicas{instance="new", namespace="b", horizontalpodautoscaler="h"}', values: *new}
      - {series: 'headroom_hpa_at_max{instance="old", namespace="c", horizontalpodautoscaler="h", state="wants_more"}', values: *old}
      - {series: 'headroom_hpa_at_max{instance="new", namespace="c", horizontalpodautoscaler="h", state="wants_more"}', values: *new}
      - {series: 'headroom_hpa_problem{instance="old", namespace="d", horizontalpodautoscaler="h", reason="target_missing"}', values: *old}
      - {series: 'headroom_hpa_problem{instance="new", namespace="d", horizontalpodautoscaler="h", reason="target_missing"}', values: *new}
      - {series: 'headroom_hpa_warning{instance="old", namespace="e", horizontalpodautoscaler="h", reason="next_rollout_missing_request"}', values: *old}
      - {series: 'headroom_hpa_warning{instance="new", namespace="e", horizontalpodautoscaler="h", reason="next_rollout_missing_request"}', values: *new}
      - {series: 'headroom_hpa_scale_down_held{instance="old", namespace="f", horizontalpodautoscaler="h", reason="unexplained"}', values: *old}
      - {series: 'headroom_hpa_scale_down_held{instance="new", namespace="f", horizontalpodautoscaler="h", reason="unexplained"}', values: *new}
      - {series: 'headroom_workload_refused_pods{instance="old", namespace="g", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_workload_refused_pods{instance="new", namespace="g", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_hpa_info{instance="old", namespace="g", horizontalpodautoscaler="h", workload="w", workload_type="deployment"}', values: *old}
      - {series: 'headroom_hpa_info{instance="new", namespace="g", horizontalpodautoscaler="h", workload="w", workload_type="deployment"}', values: *new}
      - {series: 'headroom_hpa_metric_available{instance="old", namespace="h", horizontalpodautoscaler="h", metric="cpu"}', values: 0x6 stale}
      - {series: 'headroom_hpa_metric_available{instance="new", namespace="h", horizontalpodautoscaler="h", metric="cpu"}', values: _x10 0x20}
    promql_expr_test:
      # ALERTS_FOR_STATE holds the time at which each clock started.
      - eval_time: 30m
        expr: max by (alertname) (ALERTS_FOR_STATE)
        exp_samples:
          - {labels: '{alertname="KubeHeadroomRolloutStuck"}', value: 0}
          - {labels: '{alertname="KubeHeadroomWorkloadBelowMinAvailable"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPAScaleUpBlocked"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPACannotReachMax"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPAMaxedOut"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPAMetricUnavailable"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPAMetricWillBreak"}', value: 0}
          - {labels: '{alertname="KubeHeadroomHPAScaleDownHeld"}', value: 0}
      - {eval_time: 30m, expr: 'max_over_time(ALERTS{headroom_group="exporter", alertstate="firing"}[1h])'}

  - name: a source is lost for three minutes, which makes the verdict unknown meanwhile
    interval: 1m
    input_series:
      - {series: headroom_report_timestamp_seconds, values: 0+60x20}
      - {series: 'headroom_source_up{source="resourcequotas"}', values: 1x6 0x2 1x10}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: 1x6 stale _ _ 1x10}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="unknown", reason="source_unread"}', values: _x7 1x2 stale}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomRolloutWillHang, exp_alerts: *quota}

  - name: a brief fault just before the exporter dies does not ripen into a page
    interval: 1m
    input_series:
      - {series: headroom_report_timestamp_seconds, values: 0+60x2 stale}
      - {series: 'headroom_workload_below_min_available{namespace="shop", workload="web", workload_type="deployment"}', values: 1x2 stale}
    promql_expr_test:
      - {eval_time: 30m, expr: 'max_over_time(ALERTS{severity="critical", alertstate="firing"}[1h])'}

  - name: two replicas make one alert, and clusters keep their own causes, rollouts and restarts
    interval: 1m
    input_series:
      - {series: 'headroom_report_timestamp_seconds{cluster="east", instance="a"}', values: 0+60x20}
      - {series: 'headroom_report_timestamp_seconds{cluster="east", instance="b"}', values: 0+60x20}
      - {series: 'headroom_rollout_state{cluster="east", instance="a", namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: 1x20}
      - {series: 'headroom_rollout_state{cluster="east", instance="b", namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: 1x20}
      - {series: 'headroom_report_timestamp_seconds{cluster="west", instance="a"}', values: 0+60x6 stale _ 540+60x11}
      - {series: 'headroom_rollout_state{cluster="west", instance="a", namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="taint"}', values: 1x6 stale _ 1x11}
      - {series: 'headroom_rollout_in_progress{cluster="west", instance="a", namespace="shop", workload="web", workload_type="deployment"}', values: 1x6 stale _ 1x11}
    alert_rule_test:
      - eval_time: 15m
        alertname: KubeHeadroomRolloutWillHang
        exp_alerts:
          - exp_labels: {cluster: east, namespace: shop, workload: web, workload_type: deployment, severity: warning, headroom_group: room}
            exp_annotations: *quotaText
      - eval_time: 15m
        alertname: KubeHeadroomRolloutStuck
        exp_alerts:
          - exp_labels: {cluster: west, namespace: shop, workload: web, workload_type: deployment, severity: warning, headroom_group: room}
            exp_annotations:
              summary: A rollout under way is stuck.
              description: "The rollout of deployment shop/web is stuck. Cause: taint. For fixes, run: kube-headroom explain deployment/web -n shop"
