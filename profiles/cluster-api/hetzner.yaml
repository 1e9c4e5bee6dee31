# Cluster API's Hetzner provider.
name: cluster-api-hetzner
controllers:
  - system:serviceaccount:caph-system:caph-controller-manager

kinds:
  - {kind: HCloudMachineTemplate, extends: wholly-fixed-template}
  - {kind: HetznerBareMetalMachineTemplate, extends: wholly-fixed-template}
  - {kind: HetznerClusterTemplate, extends: wholly-fixed-template}
