# Everything but the GuardPolicy CRD, whose deletion would delete every policy:
# kubectl delete -k manifests/uninstall --ignore-not-found
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: CustomResourceDefinition}
    patch: |
      $patch: delete
      kind: CustomResourceDefinition
      metadata: {name: guardpolicies.upgrade-guard.dev}
