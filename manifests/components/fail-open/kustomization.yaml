# Enforces while the guard is up, and lets every edit through while it is down.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: upgrade-guard
      webhooks:
        - name: spec.upgrade-guard.dev
          failurePolicy: Ignore
