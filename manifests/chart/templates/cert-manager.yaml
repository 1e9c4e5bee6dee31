{{- if eq .Values.certificate.source "cert-manager" }}
{{- $labels := include "upgrade-guard.labels" . }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: upgrade-guard-root, namespace: {{ .Release.Namespace | quote }}, labels: {{ $labels }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: upgrade-guard-ca, namespace: {{ .Release.Namespace | quote }}, labels: {{ $labels }}}
spec:
  isCA: true
  commonName: upgrade-guard CA
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  secretName: upgrade-guard-ca
  issuerRef: {name: upgrade-guard-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: upgrade-guard, namespace: {{ .Release.Namespace | quote }}, labels: {{ $labels }}}
spec:
  ca: {secretName: upgrade-guard-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: upgrade-guard, namespace: {{ .Release.Namespace | quote }}, labels: {{ $labels }}}
spec:
  dnsNames: [upgrade-guard.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  secretName: upgrade-guard-serving
  issuerRef: {name: upgrade-guard}
{{- end }}
