# Cluster API's Azure provider, on virtual machines.
name: cluster-api-azure
controllers:
  - system:serviceaccount:capz-system:capz-manager

kinds:
  - {kind: AzureClusterTemplate, extends: fixed-template}

  - kind: AzureMachineTemplate
    extends: template
    immutable:
      # The provider fills these in on the old object too, before it compares.
      - always: spec.template.spec
        onceSet: spec.template.spec.{sshPublicKey,networkInterfaces,networkInterfaces[].privateIPConfigs,dataDisks[].lun,dataDisks[].cachingType}
    compare: {switches: spec.template.spec.spotVMOptions}
