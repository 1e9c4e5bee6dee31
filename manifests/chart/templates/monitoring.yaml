{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: upgrade-guard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "upgrade-guard.labelsWith" (list . .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {{ include "upgrade-guard.selector" . }}
  endpoints:
    - port: metrics
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ . | quote }}
      {{- end }}
{{- end }}
{{- if (.Values.alerts).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: upgrade-guard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "upgrade-guard.labelsWith" (list . .Values.alerts.labels) }}
spec: {{- (.Files.Get "alerts/alerts.yaml" | fromYaml).spec | toYaml | nindent 2 }}
{{- end }}
