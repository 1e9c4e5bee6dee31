{{- /* Replicas of 0.1.0 answer only on the paths that this chart leaves out, so they must go first. */}}
{{- $registered := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "upgrade-guard" }}
{{- $installed := lookup "apps/v1" "Deployment" .Release.Namespace "upgrade-guard" }}
{{- if and $registered $installed (eq (dig "clientConfig" "service" "path" "" (first $registered.webhooks)) "/validate") }}
  {{- $image := include "upgrade-guard.image" . }}
  {{- if ne (first $installed.spec.template.spec.containers).image $image }}
    {{- $kubectl := printf "kubectl --namespace %s" .Release.Namespace }}
    {{- fail (printf "the running replicas would fail every call under this chart. Replace them first, and then upgrade again:\n  %s set image deployment/upgrade-guard upgrade-guard=%s\n  %s rollout status deployment/upgrade-guard" $kubectl $image $kubectl) }}
  {{- end }}
{{- end }}
