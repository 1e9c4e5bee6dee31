{{/* Names are fixed: the guard finds its Secret and webhook configurations by them. */}}
{{- define "upgrade-guard.metadata" -}}
name: upgrade-guard
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "upgrade-guard.labels" . }}
{{- end }}

{{- define "upgrade-guard.image" -}}
{{- with .Values.image.digest }}{{ $.Values.image.repository }}@{{ . }}
{{- else }}{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{- define "upgrade-guard.selector" -}}
{app.kubernetes.io/name: upgrade-guard}
{{- end }}

{{- define "upgrade-guard.labels" -}}
{{ include "upgrade-guard.labelsWith" (list . dict) }}
{{- end }}

{{/* The selector wins over an object's own labels, and those over the common ones. Takes (list ROOT LABELS). */}}
{{- define "upgrade-guard.labelsWith" -}}
{{- $selector := include "upgrade-guard.selector" . | fromYaml }}
{{- merge $selector (last . | default dict) ((first .).Values.commonLabels | default dict) | toJson }}
{{- end }}

{{/* Adds annotations to an object. Takes (list OBJECT ANNOTATIONS). */}}
{{- define "upgrade-guard.annotate" -}}
{{- $metadata := (first .).metadata }}
{{- with last . }}{{ $_ := set $metadata "annotations" (merge dict . ($metadata.annotations | default dict)) }}{{ end }}
{{- end }}

{{/* Adapts one webhook configuration to the release. Takes (list ROOT OBJECT). */}}
{{- define "upgrade-guard.register" -}}
{{- $values := (first .).Values }}
{{- $namespace := (first .).Release.Namespace }}
{{- $object := last . }}
{{- if eq $values.certificate.source "cert-manager" }}
  {{- include "upgrade-guard.annotate" (list $object (dict "cert-manager.io/inject-ca-from" (printf "%s/upgrade-guard" $namespace))) }}
{{- else if eq $values.certificate.source "openshift" }}
  {{- include "upgrade-guard.annotate" (list $object (dict "service.beta.openshift.io/inject-cabundle" "true")) }}
{{- end }}
{{- range $object.webhooks }}
  {{- $_ := set .clientConfig.service "namespace" $namespace }}
  {{- range (.namespaceSelector).matchExpressions }}{{ $_ := set . "values" (list $namespace) }}{{ end }}
  {{- /* The guard puts its token there. */}}
  {{- $_ := unset .clientConfig.service "path" }}
  {{- if or (ne $values.mode "enforce") (eq $values.failurePolicy "Ignore") }}
    {{- $_ := set . "failurePolicy" "Ignore" }}
  {{- end }}
  {{- if eq $values.certificate.source "secret" }}
    {{- $ca := required "certificate.ca must hold the CA's PEM when certificate.source is secret" $values.certificate.ca }}
    {{- $_ := set .clientConfig "caBundle" (b64enc $ca) }}
  {{- end }}
{{- end }}
{{- end }}
