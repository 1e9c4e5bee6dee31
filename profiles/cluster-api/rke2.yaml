# Cluster API's RKE2 providers.
name: cluster-api-rke2
controllers:
  - system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager
  - system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager

kinds:
  - kind: RKE2ControlPlane
    extends: "*ControlPlane"
    immutable: [{onceSet: spec.registrationMethod}]
    allows: {downgrade: patch}

  - kind: RKE2ControlPlaneTemplate
    extends: template
    group: controlplane.cluster.x-k8s.io
    immutable: [{onceSet: spec.template.spec.registrationMethod}]

  - {kind: RKE2ConfigTemplate, extends: template, group: bootstrap.cluster.x-k8s.io, freeText: spec}
