{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kube-headroom.metadata" (list . .Values.serviceMonitor.additionalLabels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "kube-headroom.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      # "namespace" and "container" name the object reported on, not this pod.
      honorLabels: true
      {{- range $field := list "interval" "scrapeTimeout" "scheme" "tlsConfig" "basicAuth" "metricRelabelings" }}
      {{- with get $.Values.serviceMonitor $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      relabelings:
        # The rules look for this job, whatever the release is called.
        - action: replace
          targetLabel: job
          replacement: kube-headroom
        # Or a problem that concerns no container would be blamed on this pod's.
        - action: labeldrop
          regex: container
        {{- with .Values.serviceMonitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
