{{- define "kube-headroom.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kube-headroom.fullname" -}}
{{- $name := include "kube-headroom.name" . }}
{{- $derived := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- default $derived .Values.fullnameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kube-headroom.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- default (include "kube-headroom.fullname" .) .Values.serviceAccount.name }}
{{- else }}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "kube-headroom.image" -}}
{{- with .Values.image }}
{{- list .registry .repository | compact | join "/" }}
{{- if .digest }}@{{ .digest }}{{ else }}:{{ default $.Chart.AppVersion .tag }}{{ end }}
{{- end }}
{{- end }}

{{- define "kube-headroom.selectorLabels" -}}
app.kubernetes.io/name: {{ include "kube-headroom.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root context and the object's own labels. Merging keeps a label that is set twice from becoming a duplicate key. */}}
{{- define "kube-headroom.labels" -}}
{{- $ := first . }}
{{- $standard := dict
  "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_")
  "app.kubernetes.io/version" ($.Chart.AppVersion | replace "+" "_")
  "app.kubernetes.io/managed-by" $.Release.Service }}
{{- merge (include "kube-headroom.selectorLabels" $ | fromYaml) (default dict (last .)) (default dict $.Values.commonLabels) $standard | toYaml }}
{{- end }}

{{/* The metadata of a namespaced object. Takes what kube-headroom.labels takes. */}}
{{- define "kube-headroom.metadata" -}}
name: {{ include "kube-headroom.fullname" (first .) | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "kube-headroom.labels" . | nindent 2 }}
{{- end }}

{{/* Takes the root context, the probe's values and its path. */}}
{{- define "kube-headroom.probe" -}}
{{- $probe := deepCopy (index . 1) }}
{{- if not (or $probe.httpGet $probe.tcpSocket $probe.exec) }}
{{- if (first .).Values.webConfig.existingSecret }}
{{- $_ := set $probe "tcpSocket" (dict "port" "http") }}
{{- else }}
{{- $_ := set $probe "httpGet" (dict "port" "http" "path" (last .)) }}
{{- end }}
{{- end }}
{{- toYaml $probe }}
{{- end }}
