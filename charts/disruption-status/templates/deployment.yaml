# There is no PodDisruptionBudget and no do-not-disrupt annotation: this pod never holds up its node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: disruption-status
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "disruption-status.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "disruption-status.labels" (list . "controller" .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: disruption-status
      {{- include "disruption-status.pod" . | nindent 6 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: controller
          {{- include "disruption-status.container" . | nindent 10 }}
          args:
            - --interval={{ .Values.interval }}
            {{- with include "disruption-status.progressDeadline" . }}
            - --progress-deadline={{ . }}
            {{- end }}
            {{- with include "disruption-status.historyRetention" . }}
            - --history-retention={{ . }}
            {{- end }}
            {{- with .Values.history.limit }}
            - --history-limit={{ int . }}
            {{- end }}
            - --extend-crd={{ .Values.extendCRD }}
            {{- if eq .Values.columns "compact" }}
            - --columns=compact
            {{- end }}
            - --budgeted-repair={{ .Values.budgetedRepair }}
            - --log-level={{ .Values.logLevel }}
            - --leader-elect
            - --leader-election-namespace={{ .Release.Namespace }}
            - --metrics-bind-address=:{{ .Values.ports.metrics }}
            - --health-probe-bind-address=:{{ .Values.ports.health }}
            {{- range .Values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
            - {name: health, containerPort: {{ .Values.ports.health }}}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            # The checks at start-up may take 20 seconds before the port opens.
            initialDelaySeconds: 30
            timeoutSeconds: 5
