apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - quota.yaml
  - deployment.yaml
  - service.yaml
  # RBAC, the webhook configurations and the GuardPolicy CRD
  - ../chart/common
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
patches:
  # Deleting the CRD would delete every policy, so no tool that installs it may prune it.
  - patch: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: guardpolicies.upgrade-guard.dev
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          helm.sh/resource-policy: keep
          kustomize.toolkit.fluxcd.io/prune: disabled
