# The guard with a certificate from cert-manager: kubectl apply -k certs/cert-manager
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests
  - certificates.yaml
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
components:
  - ../mounted
patches:
  - target: {group: admissionregistration.k8s.io}
    patch: |
      kind: ValidatingWebhookConfiguration
      metadata:
        name: upgrade-guard
        annotations:
          cert-manager.io/inject-ca-from: upgrade-guard/upgrade-guard
