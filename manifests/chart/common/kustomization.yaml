# What the chart and the kustomize base share. It lives here since Helm reads no file outside a chart.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - confinement.yaml
  - generated.yaml
