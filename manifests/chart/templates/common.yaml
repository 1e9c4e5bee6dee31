{{- /* The objects in common/, moved to the release's namespace. */}}
{{- $generated := .Values.generated | default (.Files.Get "common/generated.yaml") }}
{{- $documents := list (.Files.Get "common/rbac.yaml") (.Files.Get "common/confinement.yaml") $generated | join "\n---\n" }}
{{- range regexSplit "(?m)^---\\s*$" $documents -1 }}
  {{- $object := fromYaml . }}
  {{- with $object.Error }}{{ fail (printf "generated is not YAML: %s" .) }}{{ end }}
  {{- if not $object }}{{ continue }}{{ end }}
  {{- if and (eq $object.metadata.name "upgrade-guard-certificates") $object.metadata.namespace (ne $.Values.certificate.source "self") }}
    {{- continue }}
  {{- end }}
  {{- $_ := set $object.metadata "labels" (include "upgrade-guard.labels" $ | fromYaml) }}
  {{- if $object.metadata.namespace }}{{ $_ := set $object.metadata "namespace" $.Release.Namespace }}{{ end }}
  {{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
  {{- if eq $object.kind "ServiceAccount" }}
    {{- include "upgrade-guard.annotate" (list $object ($.Values.serviceAccount).annotations) }}
  {{- else if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting the CRD would delete every policy, so no tool that installs it may prune it. */}}
    {{- $keep := dict "helm.sh/resource-policy" "keep" "kustomize.toolkit.fluxcd.io/prune" "disabled" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
    {{- include "upgrade-guard.annotate" (list $object $keep) }}
  {{- end }}
  {{- if $object.webhooks }}{{ include "upgrade-guard.register" (list $ $object) }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
