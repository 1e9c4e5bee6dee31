apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  # RBAC, the webhook configurations and the GuardPolicy CRD
  - ../chart/common
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
