# Prometheus rules for kube-headroom. docs/alerts.md explains them; docs/runbooks.md has a runbook for each alert.
#
# Keep them in one group and in this order: each rule reads what the ones above it wrote in the same evaluation.
# Causes are looked up in the descriptions and are never labels, since a label that changes restarts "for".
groups:
  - name: kube-headroom
    rules:
      # Some exporter has answers and reads every source, so a series that is absent means "nothing wrong".
      - record: cluster:headroom_complete:group
        expr: |
          group by (cluster) (
            headroom_report_timestamp_seconds unless on (cluster, job, instance) headroom_source_up == 0
          )

      # Each ":held" rule merges the replicas. While no exporter is complete, as during a restart,
      # it also keeps what was last seen for 5 minutes.
      - record: workload:headroom_rollout_state:held
        expr: |
          max by (cluster, namespace, workload, workload_type, state, reason) (
            headroom_rollout_state{state!="ok"}
            or last_over_time(headroom_rollout_state{state!="ok"}[5m]) unless on (cluster) cluster:headroom_complete:group
          )
      - record: workload:headroom_rollout_in_progress:held
        expr: |
          max by (cluster, namespace, workload, workload_type) (
            headroom_rollout_in_progress
            or last_over_time(headroom_rollout_in_progress[5m]) unless on (cluster) cluster:headroom_complete:group
          ) > 0
      - record: workload:headroom_below_min_available:held
        expr: |
          max by (cluster, namespace, workload, workload_type) (
            headroom_workload_below_min_available
            or last_over_time(headroom_workload_below_min_available[5m]) unless on (cluster) cluster:headroom_complete:group
          ) > 0
      - record: workload:headroom_waiting_pods:held
        expr: |
          max by (cluster, namespace, workload, workload_type) (
            headroom_workload_unschedulable_pods
            or last_over_time(headroom_workload_unschedulable_pods[5m]) unless on (cluster) cluster:headroom_complete:group
          ) > 0
        labels:
          cause: unschedulable
      - record: workload:headroom_waiting_pods:held
        expr: |
          max by (cluster, namespace, workload, workload_type) (
            headroom_workload_refused_pods
            or last_over_time(headroom_workload_refused_pods[5m]) unless on (cluster) cluster:headroom_complete:group
          ) > 0
        labels:
          cause: refused
      - record: hpa:headroom_metric_unavailable:held
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler, metric_type, metric) (
            headroom_hpa_metric_available == 0
            or last_over_time(headroom_hpa_metric_available[5m]) == 0 unless on (cluster) cluster:headroom_complete:group
          )
      - record: hpa:headroom_problem:held
        expr: |
          max by (cluster, namespace, horizontalpodautoscaler, reason, container) (
            headroom_hpa_problem
            or last_over_time(headroom_hpa_problem[5m]) unless on (cluster) cluster:headroom_complete:group
          )
      - record: hpa:headroom_scale_down_reason:held
        expr: |
          max by (cluster, namespace, horizontalpodautoscaler, reason) (
            headroom_hpa_scale_down_held{reason=~"failed_metric|unexplained"}
            or last_over_time(headroom_hpa_scale_down_held{reason=~"failed_metric|unexplained"}[5m])
              unless on (cluster) cluster:headroom_complete:group
          )

      # HPAs with nothing wrong but a metrics API, by that API.
      - record: hpa:headroom_metrics_api_unavailable:held
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler, api) (
            label_replace(hpa:headroom_metric_unavailable:held{metric_type=~"Resource|ContainerResource"}, "api", "metrics.k8s.io", "", "")
            or label_replace(hpa:headroom_metric_unavailable:held{metric_type=~"Pods|Object"}, "api", "custom.metrics.k8s.io", "", "")
            or label_replace(hpa:headroom_metric_unavailable:held{metric_type="External"}, "api", "external.metrics.k8s.io", "", "")
          )
          and on (cluster, namespace, horizontalpodautoscaler) hpa:headroom_problem:held{reason="metrics_api_unavailable"}
          unless on (cluster, namespace, horizontalpodautoscaler) hpa:headroom_problem:held{reason!="metrics_api_unavailable"}

      - alert: KubeHeadroomWorkloadBelowMinAvailable
        expr: workload:headroom_below_min_available:held
        for: 10m
        labels:
          severity: critical
          headroom_group: room
        annotations:
          summary: A workload is below its minimum availability because its pods do not fit.
          description: >-
            {{ $w := printf "cluster=%q,namespace=%q,workload=%q,workload_type=%q" $labels.cluster $labels.namespace $labels.workload $labels.workload_type -}}
            {{ $labels.workload_type }} {{ $labels.namespace }}/{{ $labels.workload }} is below its minimum availability.
            {{- range printf "workload:headroom_waiting_pods:held{%s}" $w | query | sortByLabel "cause" }} Pods {{ .Labels.cause }}: {{ .Value }}.{{ end }}
            {{- range printf "group by (reason) (workload:headroom_rollout_state:held{%s})" $w | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            For fixes, run: kube-headroom explain {{ $labels.workload_type }}/{{ $labels.workload }} -n {{ $labels.namespace }}

      # A rollout's surge pod waits too, even once the rollout is paused, but the HPA did not ask for it.
      - alert: KubeHeadroomHPAScaleUpBlocked
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler, workload, workload_type) (
            headroom_hpa_info
            or last_over_time(headroom_hpa_info[5m]) unless on (cluster) cluster:headroom_complete:group
          )
          and on (cluster, namespace, workload, workload_type) workload:headroom_waiting_pods:held
          unless on (cluster, namespace, workload, workload_type) (
            workload:headroom_rollout_in_progress:held or last_over_time(headroom_rollout_paused[5m])
          )
        for: 15m
        labels:
          severity: critical
          headroom_group: room
        annotations:
          summary: An HPA needs more replicas and they cannot be placed.
          description: >-
            {{ $w := printf "cluster=%q,namespace=%q,workload=%q,workload_type=%q" $labels.cluster $labels.namespace $labels.workload $labels.workload_type -}}
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} has asked for replicas that cannot be placed.
            {{- range printf "workload:headroom_waiting_pods:held{%s}" $w | query | sortByLabel "cause" }} Pods {{ .Labels.cause }}: {{ .Value }}.{{ end }}
            {{- range printf "group by (reason) (workload:headroom_rollout_state:held{%s})" $w | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            For fixes, run: kube-headroom explain
            {{ if match "^(deployment|statefulset)$" $labels.workload_type }}{{ $labels.workload_type }}/{{ $labels.workload }}{{ else }}hpa/{{ $labels.horizontalpodautoscaler }}{{ end }} -n {{ $labels.namespace }}

      # Where the prediction is unsure, pods that keep waiting settle it.
      - alert: KubeHeadroomRolloutStuck
        expr: |
          workload:headroom_rollout_in_progress:held
          and on (cluster, namespace, workload, workload_type) (
            workload:headroom_rollout_state:held{state="blocked"}
            or workload:headroom_rollout_state:held{state=~"at_risk|unknown"}
              and on (cluster, namespace, workload, workload_type) workload:headroom_waiting_pods:held
          )
        for: 15m
        labels:
          severity: warning
          headroom_group: room
        annotations:
          summary: A rollout under way is stuck.
          description: >-
            {{ $w := printf "cluster=%q,namespace=%q,workload=%q,workload_type=%q" $labels.cluster $labels.namespace $labels.workload $labels.workload_type -}}
            The rollout of {{ $labels.workload_type }} {{ $labels.namespace }}/{{ $labels.workload }} is stuck.
            {{- range printf "group by (reason) (workload:headroom_rollout_state:held{%s})" $w | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            {{- range printf "group by (pool) (headroom_rollout_blocking_pool{%s})" $w | query | sortByLabel "pool" }} Pool {{ .Labels.pool }} has no room for it.{{ end }}
            For fixes, run: kube-headroom explain {{ $labels.workload_type }}/{{ $labels.workload }} -n {{ $labels.namespace }}

      # Starting the rollout is no cure, so this goes on until KubeHeadroomRolloutStuck takes over.
      - alert: KubeHeadroomRolloutWillHang
        expr: |
          group by (cluster, namespace, workload, workload_type) (workload:headroom_rollout_state:held{state="blocked"})
          unless on (cluster, namespace, workload, workload_type) ALERTS{alertname="KubeHeadroomRolloutStuck", alertstate="firing"}
        for: 15m
        labels:
          severity: warning
          headroom_group: room
        annotations:
          summary: The next rollout of a workload will hang.
          description: >-
            {{ $w := printf "cluster=%q,namespace=%q,workload=%q,workload_type=%q" $labels.cluster $labels.namespace $labels.workload $labels.workload_type -}}
            The next rollout of {{ $labels.workload_type }} {{ $labels.namespace }}/{{ $labels.workload }} will hang.
            {{- range printf "workload:headroom_rollout_state:held{%s,state='blocked'}" $w | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            {{- range printf "group by (pool) (headroom_rollout_blocking_pool{%s})" $w | query | sortByLabel "pool" }} Pool {{ .Labels.pool }} has no room for it.{{ end }}
            For fixes, run: kube-headroom explain {{ $labels.workload_type }}/{{ $labels.workload }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomHPACannotReachMax
        expr: |
          max by (cluster, namespace, horizontalpodautoscaler) (
            headroom_hpa_unplaceable_replicas
            or last_over_time(headroom_hpa_unplaceable_replicas[5m]) unless on (cluster) cluster:headroom_complete:group
          ) > 0
        for: 15m
        labels:
          severity: warning
          headroom_group: room
        annotations:
          summary: An HPA has no room to reach its maximum.
          description: >-
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} cannot reach maxReplicas: there is no room for {{ printf "%.0f" $value }} of the replicas that it may add.
            For details, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomHPAMaxedOut
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler) (
            headroom_hpa_at_max{state="wants_more"}
            or last_over_time(headroom_hpa_at_max{state="wants_more"}[5m]) unless on (cluster) cluster:headroom_complete:group
          )
        for: 15m
        labels:
          severity: warning
          headroom_group: hpa_limits
        annotations:
          summary: An HPA wants more replicas than its maximum.
          description: >-
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} is at maxReplicas and its metrics ask for more.
            To see which, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      # Fires before the alerts of single HPAs would, and stands in for them.
      - alert: KubeHeadroomMetricsAPIUnavailable
        expr: count by (cluster, api) (hpa:headroom_metrics_api_unavailable:held) > 1
        for: 10m
        labels:
          severity: warning
          headroom_group: hpa_metrics
        annotations:
          summary: HPAs cannot read a metrics API.
          description: >-
            {{ $value }} HPAs get no answer from {{ $labels.api }}, among them
            {{- range $i, $hpa := printf "hpa:headroom_metrics_api_unavailable:held{cluster=%q,api=%q}" $labels.cluster $labels.api | query | sortByLabel "horizontalpodautoscaler" }}
            {{- if lt $i 3 }}{{ if $i }},{{ end }} {{ $hpa.Labels.namespace }}/{{ $hpa.Labels.horizontalpodautoscaler }}{{ end }}{{ end }}.
            To find its server, run: kubectl get apiservices | grep {{ $labels.api }}

      - alert: KubeHeadroomHPAMetricUnavailable
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler) (hpa:headroom_metric_unavailable:held or hpa:headroom_problem:held)
          unless on (cluster, namespace, horizontalpodautoscaler) (
            hpa:headroom_metrics_api_unavailable:held
            and on (cluster, api) ALERTS{alertname="KubeHeadroomMetricsAPIUnavailable", alertstate="firing"}
          )
        for: 15m
        labels:
          severity: warning
          headroom_group: hpa_metrics
        annotations:
          summary: An HPA cannot compute a metric.
          description: >-
            {{ $h := printf "cluster=%q,namespace=%q,horizontalpodautoscaler=%q" $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}}
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} cannot compute
            {{ range $i, $m := printf "group by (metric) (hpa:headroom_metric_unavailable:held{%s})" $h | query | sortByLabel "metric" }}{{ if $i }}, {{ end }}{{ $m.Labels.metric }}{{ else }}its metrics{{ end }}.
            {{- range printf "hpa:headroom_problem:held{%s}" $h | query | sortByLabel "container" }} Cause: {{ .Labels.reason }}{{ with .Labels.container }} in container {{ . }}{{ end }}.{{ end }}
            For fixes, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomHPAMetricWillBreak
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler) (
            headroom_hpa_warning{reason=~"next_rollout_.+"}
            or last_over_time(headroom_hpa_warning{reason=~"next_rollout_.+"}[5m]) unless on (cluster) cluster:headroom_complete:group
          )
        for: 15m
        labels:
          severity: warning
          headroom_group: hpa_metrics
        annotations:
          summary: The next rollout will break a metric of an HPA.
          description: >-
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} will lose a metric at the next rollout of its target.
            {{- range printf "group by (reason, container) (last_over_time(headroom_hpa_warning{cluster=%q,namespace=%q,horizontalpodautoscaler=%q,reason=~'next_rollout_.+'}[5m]))" $labels.cluster $labels.namespace $labels.horizontalpodautoscaler | query | sortByLabel "container" }} Cause: {{ .Labels.reason }}{{ with .Labels.container }} in container {{ . }}{{ end }}.{{ end }}
            For fixes, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomHPAScaleDownHeld
        expr: |
          group by (cluster, namespace, horizontalpodautoscaler) (hpa:headroom_scale_down_reason:held)
          unless on (cluster, namespace, horizontalpodautoscaler) (
            hpa:headroom_metrics_api_unavailable:held
            and on (cluster, api) ALERTS{alertname="KubeHeadroomMetricsAPIUnavailable", alertstate="firing"}
          )
        for: 30m
        labels:
          severity: warning
          headroom_group: hpa_metrics
        annotations:
          summary: An HPA is not scaling down, because of a failed metric or for no known reason.
          description: >-
            {{ $h := printf "cluster=%q,namespace=%q,horizontalpodautoscaler=%q" $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}}
            HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} is under its target but keeps its replicas.
            {{- range printf "hpa:headroom_scale_down_reason:held{%s}" $h | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            For the arithmetic, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      # absent() cannot name a cluster, so clusters are known by their scrape target or by having reported in the last day.
      - alert: KubeHeadroomExporterDown
        expr: |
          (
            group by (cluster) (up{job="kube-headroom"} or last_over_time(headroom_build_info[1d]))
            unless on (cluster) headroom_build_info
          )
          or on () absent(headroom_build_info)
        for: 10m
        labels:
          severity: warning
          headroom_group: exporter
        annotations:
          summary: kube-headroom is not being scraped.
          description: >-
            No kube-headroom exporter answers Prometheus, so its other alerts cannot fire.
            To see its pods, run: kubectl get pods -A -l app.kubernetes.io/name=kube-headroom

      # The look-back spans the pauses of a pod that keeps crashing before its first answer.
      - alert: KubeHeadroomExporterStale
        expr: |
          group by (cluster) (last_over_time(headroom_build_info[10m]))
          unless on (cluster) time() - last_over_time(headroom_report_timestamp_seconds[5m]) < 180
        for: 10m
        labels:
          severity: warning
          headroom_group: exporter
        annotations:
          summary: kube-headroom has no current answers.
          description: >-
            kube-headroom runs but has no current answers, so its other alerts cannot fire.
            {{- with printf "max by (source) (headroom_source_up{cluster=%q}) == 0" $labels.cluster | query | sortByLabel "source" }}
            It cannot read {{ range $i, $s := . }}{{ if $i }}, {{ end }}{{ $s.Labels.source }}{{ end }}.{{ end }}
            Its log names the failing request or the missing permission.

      - alert: KubeHeadroomSourceUnreadable
        expr: max by (cluster, source) (last_over_time(headroom_source_up[5m])) == 0
        for: 15m
        labels:
          severity: warning
          headroom_group: exporter
        annotations:
          summary: kube-headroom is denied an API resource, or cannot reach it.
          description: >-
            kube-headroom cannot read {{ $labels.source }}, so the answers that need it are left out or unknown.
            Its log names the failing request or the missing permission.

      - alert: KubeHeadroomRolloutAtRisk
        expr: group by (cluster, namespace, workload, workload_type) (workload:headroom_rollout_state:held{state="at_risk"})
        for: 1h
        labels:
          severity: info
          headroom_group: advice
        annotations:
          summary: The next rollout of a workload may hang.
          description: >-
            {{ $w := printf "cluster=%q,namespace=%q,workload=%q,workload_type=%q" $labels.cluster $labels.namespace $labels.workload $labels.workload_type -}}
            Chance decides whether the next rollout of {{ $labels.workload_type }} {{ $labels.namespace }}/{{ $labels.workload }} finishes.
            {{- range printf "workload:headroom_rollout_state:held{%s,state='at_risk'}" $w | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            For fixes, run: kube-headroom explain {{ $labels.workload_type }}/{{ $labels.workload }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomHPAUnsafeScaleDown
        expr: group by (cluster, namespace, horizontalpodautoscaler) (last_over_time(headroom_hpa_unsafe_scale_down[5m]))
        for: 1h
        labels:
          severity: info
          headroom_group: advice
        annotations:
          summary: An HPA removes pods that have no time to finish their work.
          description: >-
            Pods that HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} removes are killed before they can finish.
            {{- range printf "group by (reason) (last_over_time(headroom_hpa_unsafe_scale_down{cluster=%q,namespace=%q,horizontalpodautoscaler=%q}[5m]))" $labels.cluster $labels.namespace $labels.horizontalpodautoscaler | query | sortByLabel "reason" }} Cause: {{ .Labels.reason }}.{{ end }}
            To see which go next, run: kube-headroom explain hpa/{{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}

      - alert: KubeHeadroomPoolNearlyFull
        expr: |
          max by (cluster, pool) (last_over_time(headroom_pool_request_ratio{resource=~"cpu|memory|pods"}[5m])) > 0.9
          and on (cluster, pool) last_over_time(headroom_pool_state{state=~"fixed|at_limit"}[5m])
        for: 1h
        labels:
          severity: info
          headroom_group: advice
        annotations:
          summary: A node pool that cannot grow is nearly full.
          description: >-
            Pool {{ $labels.pool }} cannot grow, and pods request {{ $value | humanizePercentage }} of its
            {{ range printf "topk(1, last_over_time(headroom_pool_request_ratio{cluster=%q,pool=%q,resource=~'cpu|memory|pods'}[5m]))" $labels.cluster $labels.pool | query }}{{ .Labels.resource }}{{ end }}.
            To see what that blocks, run: kube-headroom check

      # One alert a namespace: a cluster may have thousands of such containers.
      - alert: KubeHeadroomMissingRequests
        expr: |
          count by (cluster, namespace) (
            group by (cluster, namespace, workload, workload_type) (
              last_over_time(headroom_containers_missing_resources{setting="request", namespace!="kube-system"}[5m]) > 0
            )
          )
        for: 1h
        labels:
          severity: info
          headroom_group: advice
        annotations:
          summary: Containers run with no CPU or memory request.
          description: >-
            Workloads in namespace {{ $labels.namespace }} that lack a request: {{ $value }}, among them
            {{- range $i, $c := printf "group by (workload, workload_type, container, resource) (last_over_time(headroom_containers_missing_resources{cluster=%q,namespace=%q,setting='request'}[5m]) > 0)" $labels.cluster $labels.namespace | query | sortByLabel "workload" }}
            {{- if lt $i 5 }}{{ if $i }},{{ end }} {{ $c.Labels.workload_type }}/{{ $c.Labels.workload }} ({{ $c.Labels.resource }} of container {{ $c.Labels.container }}){{ end }}{{ end }}.
            For all of them, run: kube-headroom check -n {{ $labels.namespace }} --fail-on missing_requests
