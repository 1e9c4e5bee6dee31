# The guard with a certificate from your own CA. Put ca.crt, tls.crt and tls.key here (./issue
# makes them), then: kubectl apply -k certs/own-ca
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests
components:
  - ../../manifests/components/mounted-certificate
secretGenerator:
  - name: upgrade-guard-serving
    namespace: upgrade-guard
    type: kubernetes.io/tls
    files: [ca.crt, tls.crt, tls.key]
    # The guard reloads the files, so a renewal needs no rollout.
    options: {disableNameSuffixHash: true}
replacements:
  - source: {kind: Secret, name: upgrade-guard-serving, fieldPath: "data.[ca.crt]"}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: ["webhooks.*.clientConfig.caBundle"]
        options: {create: true}
      - select: {kind: MutatingWebhookConfiguration}
        fieldPaths: ["webhooks.*.clientConfig.caBundle"]
        options: {create: true}
