{{/* Names are fixed: the guard finds its Secret and webhook configurations by them. */}}
{{- define "upgrade-guard.metadata" -}}
name: upgrade-guard
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "upgrade-guard.labels" . }}
{{- end }}

{{- define "upgrade-guard.labels" -}}
{app.kubernetes.io/name: upgrade-guard}
{{- end }}

{{/* Adapts one webhook configuration to the release. Takes (list ROOT OBJECT). */}}
{{- define "upgrade-guard.register" -}}
{{- $values := (first .).Values }}
{{- $namespace := (first .).Release.Namespace }}
{{- $object := last . }}
{{- $annotations := $object.metadata.annotations | default dict }}
{{- if eq $values.certificate.source "cert-manager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/upgrade-guard" $namespace) }}
{{- else if eq $values.certificate.source "openshift" }}
  {{- $_ := set $annotations "service.beta.openshift.io/inject-cabundle" "true" }}
{{- end }}
{{- with $annotations }}{{ $_ := set $object.metadata "annotations" . }}{{ end }}
{{- range $object.webhooks }}
  {{- $_ := set .clientConfig.service "namespace" $namespace }}
  {{- if or (ne $values.mode "enforce") (eq $values.failurePolicy "Ignore") }}
    {{- $_ := set . "failurePolicy" "Ignore" }}
  {{- end }}
  {{- if eq $values.certificate.source "secret" }}
    {{- $ca := required "certificate.ca must hold the CA's PEM when certificate.source is secret" $values.certificate.ca }}
    {{- $_ := set .clientConfig "caBundle" (b64enc $ca) }}
  {{- end }}
{{- end }}
{{- end }}
