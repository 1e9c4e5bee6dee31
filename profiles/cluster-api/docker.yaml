# Cluster API's own test provider.
name: cluster-api-docker
controllers:
  - system:serviceaccount:capd-system:capd-manager

kinds:
  - {kind: DockerMachinePoolTemplate, extends: template}
  - {kind: DockerMachineTemplate, extends: fixed-template}
  - {kind: DockerClusterTemplate, extends: fixed-template}
  - {kind: DevMachineTemplate, extends: fixed-template}
  - {kind: DevClusterTemplate, extends: fixed-template}
