rule_files: [../kube-headroom.yaml]
tests:
  - name: never scraped
    interval: 1m
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomExporterDown}
      - eval_time: 10m
        alertname: KubeHeadroomExporterDown
        exp_alerts:
          - exp_labels: &exporter {severity: warning, headroom_group: exporter}
            exp_annotations:
              summary: kube-headroom is not being scraped.
              description: >-
                No kube-headroom exporter answers Prometheus, so its other alerts cannot fire.
                To see its pods, run: kubectl get pods -A -l app.kubernetes.io/name=kube-headroom

  - name: each lost cluster is named once, and one replica of two is enough
    interval: 1m
    input_series:
      - {series: 'up{job="kube-headroom", cluster="failing"}', values: 0x50}
      - {series: 'headroom_build_info{cluster="vanished"}', values: 1x4 stale}
      - {series: 'headroom_report_timestamp_seconds{cluster="vanished"}', values: 0+60x4 stale}
      - {series: 'up{job="kube-headroom", cluster="half", instance="a"}', values: 0x50}
      - {series: 'up{job="kube-headroom", cluster="half", instance="b"}', values: 1x30 0x19}
      - {series: 'headroom_build_info{cluster="half", instance="b"}', values: 1x30 stale}
      - {series: 'headroom_report_timestamp_seconds{cluster="half", instance="b"}', values: 0+60x30 stale}
    promql_expr_test:
      - eval_time: 30m
        expr: &everFired count by (alertname, cluster) (max_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples:
          - &failing {labels: '{alertname="KubeHeadroomExporterDown", cluster="failing"}', value: 1}
          - &vanished {labels: '{alertname="KubeHeadroomExporterDown", cluster="vanished"}', value: 1}
      - eval_time: 50m
        expr: *everFired
        exp_samples: [*failing, *vanished, {labels: '{alertname="KubeHeadroomExporterDown", cluster="half"}', value: 1}]

  - name: the API server is lost at minute 5, and stale fires before the single sources do
    interval: 1m
    input_series:
      - {series: headroom_build_info, values: 1x40}
      - {series: headroom_report_timestamp_seconds, values: 0+60x5 300 300 stale}
      - {series: 'headroom_source_up{source="pods"}', values: 1x5 0x34}
      - {series: 'headroom_source_up{source="nodes"}', values: 1x5 0x34}
    alert_rule_test:
      - {eval_time: 17m, alertname: KubeHeadroomExporterStale}
      - {eval_time: 18m, alertname: KubeHeadroomSourceUnreadable}
      - eval_time: 18m
        alertname: KubeHeadroomExporterStale
        exp_alerts:
          - exp_labels: *exporter
            exp_annotations:
              summary: kube-headroom has no current answers.
              description: >-
                kube-headroom runs but has no current answers, so its other alerts cannot fire. It cannot read nodes, pods.
                Its log names the failing request or the missing permission.

  - name: a pod that keeps crashing before its first answer is stale
    interval: 1m
    input_series:
      - {series: headroom_build_info, values: 1 stale _x5 1 stale _x5 1 stale _x5}
    promql_expr_test:
      - {eval_time: 20m, expr: *everFired, exp_samples: [{labels: '{alertname="KubeHeadroomExporterStale"}', value: 1}]}

  - name: a source alerts when no replica can read it
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{instance="a"}', values: 1x20}
      - {series: 'headroom_report_timestamp_seconds{instance="a"}', values: 0+60x20}
      - {series: 'headroom_source_up{instance="a", source="resourcequotas"}', values: 0x20}
      - {series: 'headroom_source_up{instance="b", source="resourcequotas"}', values: 0x20}
      - {series: 'headroom_source_up{instance="a", source="pods"}', values: 1x20}
      - {series: 'headroom_source_up{instance="b", source="pods"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: KubeHeadroomExporterStale}
      - {eval_time: 20m, alertname: KubeHeadroomExporterDown}
      - eval_time: 15m
        alertname: KubeHeadroomSourceUnreadable
        exp_alerts:
          - exp_labels: {source: resourcequotas, severity: warning, headroom_group: exporter}
            exp_annotations:
              summary: kube-headroom is denied an API resource, or cannot reach it.
              description: >-
                kube-headroom cannot read resourcequotas, so the answers that need it are left out or unknown.
                Its log names the failing request or the missing permission.
