# Cluster API's KubeVirt provider.
name: cluster-api-kubevirt
controllers:
  - system:serviceaccount:capk-system:capk-manager

kinds:
  - kind: KubevirtMachineTemplate
    extends: wholly-fixed-template
    secrets: [inherited, "spec.**.{cloudInitNoCloud,cloudInitConfigDrive}"]
    compare:
      quantities: spec.**.{requests,limits,memory.guest}

  - {kind: KubevirtClusterTemplate, extends: wholly-fixed-template}
