{{- if hasPrefix "system-" (.Values.priorityClassName | default "") }}
# GKE admits pods of a system priority class only where a quota names that class. It limits nothing.
apiVersion: v1
kind: ResourceQuota
metadata: {{- include "upgrade-guard.metadata" . | nindent 2 }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName | quote }}]}
{{- end }}
