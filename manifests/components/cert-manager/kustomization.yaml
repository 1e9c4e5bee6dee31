# cert-manager issues the certificate.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificates.yaml
components:
  - ../mounted-certificate
patches:
  - target: {kind: .*WebhookConfiguration}
    patch: |
      kind: ValidatingWebhookConfiguration
      metadata:
        name: upgrade-guard
        annotations:
          cert-manager.io/inject-ca-from: upgrade-guard/upgrade-guard
