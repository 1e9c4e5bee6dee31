# Cluster API's Talos providers.
name: cluster-api-talos

kinds:
  - {kind: TalosConfigTemplate, extends: wholly-fixed-template, group: bootstrap.cluster.x-k8s.io, freeText: spec}
