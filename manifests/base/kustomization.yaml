apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
  # The webhooks, the ClusterRole and the CRD. Helm can read no file outside its chart.
  - ../chart/generated
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
