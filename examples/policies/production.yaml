# Production clusters cannot be deleted by accident, and roll out three at a time.
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: production}
spec:
  scope: {namespaces: ["prod-*"]}
  rules: {deletes-machines: deny}
  limits: {machinesPerEdit: 100, clustersAtOnce: 3}
