# Refuses nothing and warns nobody: findings are only recorded.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../fail-open
patches:
  - target: {kind: Deployment, name: upgrade-guard}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --mode=audit}
