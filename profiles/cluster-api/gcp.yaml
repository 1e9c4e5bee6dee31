# Cluster API's Google Cloud provider, on Compute Engine.
name: cluster-api-gcp
controllers:
  - system:serviceaccount:capg-system:capg-manager

kinds:
  - {kind: GCPClusterTemplate, extends: wholly-fixed-template}
  - {kind: GCPMachineTemplate, extends: wholly-fixed-template}
