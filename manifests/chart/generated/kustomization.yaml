# scripts/generate writes manifests.yaml from the profiles. The chart and the base share it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manifests.yaml
