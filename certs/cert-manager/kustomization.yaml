# The guard with a certificate from cert-manager: kubectl apply -k certs/cert-manager
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests
components:
  - ../../manifests/components/cert-manager
