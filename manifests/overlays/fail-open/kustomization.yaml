# Enforces while the guard is up, and lets every edit through while it is down.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/fail-open
