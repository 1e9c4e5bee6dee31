# Another name for manifests/components/mounted-certificate.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../manifests/components/mounted-certificate
