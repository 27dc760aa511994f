# Run with: promtool test rules alerts/tests/*.yaml. Samples are a minute apart.
rule_files: [../kube-headroom.yaml]
tests:
  - name: only a blocked rollout notifies, and it resolves as soon as it is fixed
    interval: 1m
    input_series:
      - &current {series: headroom_report_timestamp_seconds, values: 0+60x70}
      - &scraped {series: headroom_build_info, values: 1x70}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="insufficient_cpu"}', values: 1x19 stale}
      - {series: 'headroom_rollout_blocking_pool{namespace="shop", workload="web", workload_type="deployment", pool="workers"}', values: 1x19 stale}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="statefulset", state="ok"}', values: 1x70}
      - {series: 'headroom_rollout_state{namespace="shop", workload="a", workload_type="deployment", state="needs_node", reason="insufficient_cpu"}', values: 1x70}
      - {series: 'headroom_rollout_state{namespace="shop", workload="b", workload_type="deployment", state="degraded", reason="insufficient_cpu"}', values: 1x70}
      - {series: 'headroom_rollout_state{namespace="shop", workload="c", workload_type="deployment", state="preempts", reason="insufficient_cpu"}', values: 1x70}
      - {series: 'headroom_rollout_state{namespace="shop", workload="d", workload_type="deployment", state="unknown", reason="resource_claims"}', values: 1x70}
      - {series: 'headroom_rollout_in_progress{namespace="shop", workload="a", workload_type="deployment"}', values: 1x70}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="a", workload_type="deployment"}', values: 1x70}
      - {series: 'headroom_rollout_in_progress{namespace="shop", workload="d", workload_type="deployment"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 19m, alertname: KubeHeadroomRolloutStuck}
      - {eval_time: 14m, alertname: KubeHeadroomRolloutWillHang}
      - eval_time: 15m
        alertname: KubeHeadroomRolloutWillHang
        exp_alerts:
          - exp_labels: &web {namespace: shop, workload: web, workload_type: deployment, severity: warning, headroom_group: room}
            exp_annotations:
              summary: The next rollout of a workload will hang.
              description: >-
                The next rollout of deployment shop/web will hang. Cause: insufficient_cpu. Pool workers has no room for it.
                For fixes, run: kube-headroom explain deployment/web -n shop
    promql_expr_test:
      - {eval_time: 19m, expr: count(ALERTS), exp_samples: [{value: 1}]}
      - {eval_time: 20m, expr: ALERTS}
      - {eval_time: 70m, expr: ALERTS}

  - name: starting a doomed rollout hands one alert over to the other, with no gap and no overlap
    interval: 1m
    input_series:
      - *current
      - *scraped
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: 1x70}
      - {series: 'headroom_rollout_in_progress{namespace="shop", workload="web", workload_type="deployment"}', values: _x20 1x50}
    alert_rule_test:
      - eval_time: 35m
        alertname: KubeHeadroomRolloutStuck
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: A rollout under way is stuck.
              description: "The rollout of deployment shop/web is stuck. Cause: quota. For fixes, run: kube-headroom explain deployment/web -n shop"
    promql_expr_test:
      - eval_time: 34m
        expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="KubeHeadroomRolloutWillHang"}', value: 1}]
      - {eval_time: 35m, expr: *firing, exp_samples: [{labels: '{alertname="KubeHeadroomRolloutStuck"}', value: 1}]}

  - name: with no sure verdict, a rollout is stuck when its pods keep waiting
    interval: 1m
    input_series:
      - *current
      - *scraped
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="unknown", reason="pool_unknown"}', values: 1x70}
      - {series: 'headroom_rollout_in_progress{namespace="shop", workload="web", workload_type="deployment"}', values: 1x70}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="web", workload_type="deployment"}', values: 1x70}
    promql_expr_test:
      - {eval_time: 15m, expr: *firing, exp_samples: [{labels: '{alertname="KubeHeadroomRolloutStuck"}', value: 1}]}

  - name: a lasting shortfall pages, and short ones do not add up
    interval: 1m
    input_series:
      - *current
      - *scraped
      - {series: 'headroom_workload_below_min_available{namespace="shop", workload="web", workload_type="deployment"}', values: 1x30}
      - {series: 'headroom_workload_refused_pods{namespace="shop", workload="web", workload_type="deployment"}', values: 3x30}
      - {series: 'headroom_rollout_state{namespace="shop", workload="web", workload_type="deployment", state="blocked", reason="quota"}', values: 1x30}
      - {series: 'headroom_workload_below_min_available{namespace="shop", workload="bursty", workload_type="deployment"}', values: 1x3 stale 1x3 stale 1x3}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomWorkloadBelowMinAvailable}
      - eval_time: 12m
        alertname: KubeHeadroomWorkloadBelowMinAvailable
        exp_alerts:
          - exp_labels: {namespace: shop, workload: web, workload_type: deployment, severity: critical, headroom_group: room}
            exp_annotations:
              summary: A workload is below its minimum availability because its pods do not fit.
              description: >-
                deployment shop/web is below its minimum availability. Pods refused: 3. Cause: quota.
                For fixes, run: kube-headroom explain deployment/web -n shop
