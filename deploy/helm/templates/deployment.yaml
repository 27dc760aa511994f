apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kube-headroom.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ .Values.updateStrategy.type }}
    {{- if eq .Values.updateStrategy.type "RollingUpdate" }}
    rollingUpdate:
      {{- toYaml .Values.updateStrategy.rollingUpdate | nindent 6 }}
    {{- end }}
  selector:
    matchLabels:
      {{- include "kube-headroom.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kube-headroom.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "kube-headroom.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      {{- range $field := list "imagePullSecrets" "priorityClassName" "securityContext" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "kube-headroom.selectorLabels" . | nindent 14 }}
      {{- end }}
      containers:
        - name: kube-headroom
          image: {{ include "kube-headroom.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --log.level={{ .Values.log.level }}
            - --log.format={{ .Values.log.format }}
            {{- range $name, $enabled := .Values.collectors }}
            {{- if not $enabled }}
            - --no-collector.{{ $name }}
            {{- end }}
            {{- end }}
            {{- range .Values.ignoreNamespaces }}
            - {{ printf "--ignore-namespace=%s" . | quote }}
            {{- end }}
            {{- with .Values.pools.label }}
            - {{ printf "--pool.label=%s" . | quote }}
            {{- end }}
            {{- range .Values.pools.elastic }}
            - {{ printf "--pool.elastic=%s" . | quote }}
            {{- end }}
            {{- range .Values.pools.fixed }}
            - {{ printf "--pool.fixed=%s" . | quote }}
            {{- end }}
            {{- if .Values.webConfig.existingSecret }}
            - {{ printf "--web.config.file=/etc/kube-headroom/web/%s" .Values.webConfig.key | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := default list .Values.env }}
          {{- $names := list }}
          {{- range $env }}{{ $names = append $names .name }}{{ end }}
          {{- if not (has "GOMEMLIMIT" $names) }}
          {{- $env = prepend $env (dict "name" "GOMEMLIMIT" "valueFrom" (dict "resourceFieldRef" (dict "resource" "limits.memory" "divisor" "1"))) }}
          {{- end }}
          env:
            {{- toYaml $env | nindent 12 }}
          ports:
            - name: http
              containerPort: 10089
          {{- with .Values.livenessProbe }}
          livenessProbe:
            {{- include "kube-headroom.probe" (list $ . "/healthz") | nindent 12 }}
          {{- end }}
          {{- with .Values.readinessProbe }}
          readinessProbe:
            {{- include "kube-headroom.probe" (list $ . "/readyz") | nindent 12 }}
          {{- end }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.containerSecurityContext }}
          securityContext:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- $mounts := default list .Values.extraVolumeMounts }}
      {{- $volumes := default list .Values.extraVolumes }}
      {{- with .Values.webConfig.existingSecret }}
      {{- $mounts = append $mounts (dict "name" "web-config" "mountPath" "/etc/kube-headroom/web" "readOnly" true) }}
      {{- $volumes = append $volumes (dict "name" "web-config" "secret" (dict "secretName" .)) }}
      {{- end }}
          {{- with $mounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kube-headroom.metadata" (list . dict) | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  # An exporter that cannot sync must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kube-headroom.selectorLabels" . | nindent 6 }}
{{- end }}
