rule_files: [../kube-headroom.yaml]
tests:
  - name: a blind HPA names its container, and keeps its clock when the cause changes
    interval: 1m
    input_series:
      - &current {series: headroom_report_timestamp_seconds, values: 0+60x40}
      - &scraped {series: headroom_build_info, values: 1x40}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="web", index="0", metric_type="Resource", metric="cpu"}', values: 1x40}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="web", index="1", metric_type="Resource", metric="memory"}', values: 0x19 1x20}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="web", reason="metrics_api_unavailable"}', values: 1x7 stale}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="web", reason="missing_request", container="proxy"}', values: _x8 1x11 stale}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="orphan", reason="target_missing"}', values: 1x19 stale}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="fine", index="0", metric_type="Resource", metric="cpu"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomHPAMetricUnavailable}
      - eval_time: 15m
        alertname: KubeHeadroomHPAMetricUnavailable
        exp_alerts:
          - exp_labels: &web {namespace: shop, horizontalpodautoscaler: web, severity: warning, headroom_group: hpa_metrics}
            exp_annotations:
              summary: An HPA cannot compute a metric.
              description: >-
                HPA shop/web cannot compute memory. Cause: missing_request in container proxy.
                For fixes, run: kube-headroom explain hpa/web -n shop
          - exp_labels: {namespace: shop, horizontalpodautoscaler: orphan, severity: warning, headroom_group: hpa_metrics}
            exp_annotations:
              summary: An HPA cannot compute a metric.
              description: "HPA shop/orphan cannot compute its metrics. Cause: target_missing. For fixes, run: kube-headroom explain hpa/orphan -n shop"
    promql_expr_test:
      - {eval_time: 20m, expr: ALERTS}

  - name: a metrics API outage is one alert, and hides no HPA that has a fault of its own
    interval: 1m
    input_series:
      - *current
      - *scraped
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="a", index="0", metric_type="Resource", metric="cpu"}', values: 0x40}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="a", index="1", metric_type="Resource", metric="memory"}', values: 0x40}
      - {series: 'headroom_hpa_metric_available{namespace="mail", horizontalpodautoscaler="b", index="0", metric_type="ContainerResource", metric="cpu"}', values: 0x40}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="own", index="0", metric_type="Resource", metric="cpu"}', values: 0x40}
      - {series: 'headroom_hpa_metric_available{namespace="shop", horizontalpodautoscaler="queue", index="0", metric_type="External", metric="depth"}', values: 0x40}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="a", reason="metrics_api_unavailable"}', values: 1x40}
      - {series: 'headroom_hpa_problem{namespace="mail", horizontalpodautoscaler="b", reason="metrics_api_unavailable"}', values: 1x40}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="own", reason="metrics_api_unavailable"}', values: 1x40}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="own", reason="missing_request", container="proxy"}', values: 1x40}
      - {series: 'headroom_hpa_problem{namespace="shop", horizontalpodautoscaler="queue", reason="metrics_api_unavailable"}', values: 1x40}
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="a", reason="failed_metric"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomMetricsAPIUnavailable}
      - eval_time: 10m
        alertname: KubeHeadroomMetricsAPIUnavailable
        exp_alerts:
          - exp_labels: {api: metrics.k8s.io, severity: warning, headroom_group: hpa_metrics}
            exp_annotations:
              summary: HPAs cannot read a metrics API.
              description: "2 HPAs get no answer from metrics.k8s.io, among them shop/a, mail/b. To find its server, run: kubectl get apiservices | grep metrics.k8s.io"
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, horizontalpodautoscaler) (max_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples:
          - {labels: '{alertname="KubeHeadroomMetricsAPIUnavailable"}', value: 1}
          - {labels: '{alertname="KubeHeadroomHPAMetricUnavailable", horizontalpodautoscaler="own"}', value: 1}
          - {labels: '{alertname="KubeHeadroomHPAMetricUnavailable", horizontalpodautoscaler="queue"}', value: 1}

  - name: a hold alerts only for a failed metric or no known reason
    interval: 1m
    input_series:
      - *current
      - *scraped
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="web", reason="failed_metric"}', values: 1x9 stale}
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="web", reason="unexplained"}', values: _x10 1x30}
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="a", reason="rounding"}', values: 1x40}
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="b", reason="other_metric"}', values: 1x40}
      - {series: 'headroom_hpa_scale_down_held{namespace="shop", horizontalpodautoscaler="c", reason="policy"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: KubeHeadroomHPAScaleDownHeld}
      - eval_time: 30m
        alertname: KubeHeadroomHPAScaleDownHeld
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: An HPA is not scaling down, because of a failed metric or for no known reason.
              description: "HPA shop/web is under its target but keeps its replicas. Cause: unexplained. For the arithmetic, run: kube-headroom explain hpa/web -n shop"

  - name: a metric that the next rollout breaks alerts, and foreign pods do not
    interval: 1m
    input_series:
      - *current
      - {series: 'headroom_hpa_warning{namespace="shop", horizontalpodautoscaler="web", reason="next_rollout_missing_request", container="app"}', values: 1x40}
      - {series: 'headroom_hpa_warning{namespace="shop", horizontalpodautoscaler="shared", reason="foreign_pods"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomHPAMetricWillBreak}
      - eval_time: 15m
        alertname: KubeHeadroomHPAMetricWillBreak
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: The next rollout will break a metric of an HPA.
              description: >-
                HPA shop/web will lose a metric at the next rollout of its target. Cause: next_rollout_missing_request in container app.
                For fixes, run: kube-headroom explain hpa/web -n shop

  - name: at the maximum, only an HPA that wants more alerts
    interval: 1m
    input_series:
      - *current
      - {series: 'headroom_hpa_at_max{namespace="shop", horizontalpodautoscaler="pinned", state="pinned"}', values: 1x40}
      - {series: 'headroom_hpa_at_max{namespace="shop", horizontalpodautoscaler="content", state="content"}', values: 1x40}
      - {series: 'headroom_hpa_at_max{namespace="shop", horizontalpodautoscaler="web", state="wants_more"}', values: 1x40}
      - {series: 'headroom_hpa_replicas{namespace="shop", horizontalpodautoscaler="at-minimum"}', values: 2x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomHPAMaxedOut}
      - eval_time: 15m
        alertname: KubeHeadroomHPAMaxedOut
        exp_alerts:
          - exp_labels: {namespace: shop, horizontalpodautoscaler: web, severity: warning, headroom_group: hpa_limits}
            exp_annotations:
              summary: An HPA wants more replicas than its maximum.
              description: "HPA shop/web is at maxReplicas and its metrics ask for more. To see which, run: kube-headroom explain hpa/web -n shop"

  - name: no room to grow warns; replicas that wait page, unless a rollout made them
    interval: 1m
    input_series:
      - *current
      - {series: 'headroom_hpa_unplaceable_replicas{namespace="shop", horizontalpodautoscaler="web"}', values: 6x40}
      - {series: 'headroom_hpa_unplaceable_replicas{namespace="shop", horizontalpodautoscaler="roomy"}', values: 0x40}
      - {series: 'headroom_hpa_info{namespace="shop", horizontalpodautoscaler="web", workload="front", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="front", workload_type="deployment"}', values: _x10 2x30}
      - {series: 'headroom_rollout_state{namespace="shop", workload="front", workload_type="deployment", state="degraded", reason="insufficient_memory"}', values: 1x40}
      - {series: 'headroom_hpa_info{namespace="shop", horizontalpodautoscaler="rolling", workload="rolling", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="rolling", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_rollout_in_progress{namespace="shop", workload="rolling", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_hpa_info{namespace="shop", horizontalpodautoscaler="paused", workload="paused", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="paused", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_rollout_paused{namespace="shop", workload="paused", workload_type="deployment"}', values: 1x40}
      - {series: 'headroom_workload_unschedulable_pods{namespace="shop", workload="no-hpa", workload_type="deployment"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomHPACannotReachMax}
      - eval_time: 15m
        alertname: KubeHeadroomHPACannotReachMax
        exp_alerts:
          - exp_labels: {namespace: shop, horizontalpodautoscaler: web, severity: warning, headroom_group: room}
            exp_annotations:
              summary: An HPA has no room to reach its maximum.
              description: >-
                HPA shop/web cannot reach maxReplicas: there is no room for 6 of the replicas that it may add.
                For details, run: kube-headroom explain hpa/web -n shop
      - {eval_time: 24m, alertname: KubeHeadroomHPAScaleUpBlocked}
      - eval_time: 25m
        alertname: KubeHeadroomHPAScaleUpBlocked
        exp_alerts:
          - exp_labels: {namespace: shop, horizontalpodautoscaler: web, workload: front, workload_type: deployment, severity: critical, headroom_group: room}
            exp_annotations:
              summary: An HPA needs more replicas and they cannot be placed.
              description: >-
                HPA shop/web has asked for replicas that cannot be placed. Pods unschedulable: 2. Cause: insufficient_memory.
                For fixes, run: kube-headroom explain deployment/front -n shop
