{{- if .Values.prometheusRule.enabled }}
{{- $values := .Values.prometheusRule }}
{{- $disabled := default dict $values.disabled }}
{{- $overrides := default dict $values.overrides }}
{{- $group := first (.Files.Get "files/kube-headroom.yaml" | fromYaml).groups }}
{{- $alerts := list }}
{{- $rules := list }}
{{- range $rule := $group.rules }}
  {{- with $rule.alert }}
    {{- $alerts = append $alerts . }}
    {{- $_ := mergeOverwrite $rule.labels (default dict $values.additionalRuleLabels) }}
    {{- if $values.runbookUrl }}
      {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" $values.runbookUrl (lower .)) }}
    {{- end }}
    {{- $_ := mergeOverwrite $rule (default dict (get $overrides .)) }}
  {{- end }}
  {{- if not (and $rule.alert (get $disabled (default "" $rule.alert))) }}
    {{- $rules = append $rules $rule }}
  {{- end }}
{{- end }}
{{- range concat (keys $disabled) (keys $overrides) }}
  {{- if not (has . $alerts) }}
    {{- fail (printf "prometheusRule: no alert is named %q; there are %s" . (join ", " $alerts)) }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kube-headroom.metadata" (list . $values.additionalLabels) | nindent 2 }}
spec:
  groups:
    {{- list (set $group "rules" $rules) | toYaml | nindent 4 }}
{{- end }}
