apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../../manifests
components:
  - ../../../../manifests/components/audit
  - ../../../../manifests/components/fail-open
  - ../../../../manifests/components/cert-manager
  - ../../../../manifests/components/monitoring
  - ../../../../manifests/components/network-policy
