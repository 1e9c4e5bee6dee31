{{- $selector := include "upgrade-guard.selector" . }}
apiVersion: v1
kind: Service
metadata: {{- include "upgrade-guard.metadata" . | nindent 2 }}
  {{- if eq .Values.certificate.source "openshift" }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: upgrade-guard-serving
  {{- end }}
spec:
  selector: {{ $selector }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: probes}
{{- if .Values.networkPolicy.enabled }}
---
# Ingress only: the address of the API server, the one thing that the guard calls, differs by cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "upgrade-guard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ $selector }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: https}]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    - ports: [{port: probes}]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
{{- end }}
