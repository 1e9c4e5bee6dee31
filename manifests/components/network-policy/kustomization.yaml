# Only Prometheus may read the metrics. docs/security.md says how to close the webhook port too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network-policy.yaml
