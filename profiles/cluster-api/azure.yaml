# Cluster API's Azure provider, on virtual machines.
name: cluster-api-azure
controllers:
  - system:serviceaccount:capz-system:capz-manager

kinds:
  - kind: AzureClusterTemplate
    extends: fixed-template
    compare:
      zeroCounts: {"*": "spec.template.spec.**.{additionalTags,tags,forwardPeeringProperties,reversePeeringProperties}"}
      switches: spec.template.spec.{bastionSpec.azureBastion,networkSpec.nodeOutboundLB,networkSpec.controlPlaneOutboundLB}

  - kind: AzureMachineTemplate
    extends: template
    immutable:
      # The provider fills these in on the old object too, before it compares.
      - always: spec.template.spec
        onceSet: spec.template.spec.{sshPublicKey,networkInterfaces,networkInterfaces[].privateIPConfigs,dataDisks[].lun,dataDisks[].cachingType}
    compare:
      zeroCounts:
        "*":
          - spec.template.spec.{providerID,failureDomain,additionalTags,additionalCapabilities,capacityReservationGroupID,osDisk.diskSizeGB}
          - spec.template.spec.{acceleratedNetworking,networkInterfaces[].acceleratedNetworking,disableExtensionOperations,disableVMBootstrapExtension}
          - spec.template.spec.{securityProfile.encryptionAtHost,securityProfile.uefiSettings,vmExtensions[].settings,vmExtensions[].protectedSettings}
      switches: spec.template.spec.{spotVMOptions,additionalCapabilities,diagnostics,securityProfile,osDisk.managedDisk}
      aliases:
        - spec.template.spec.{subnetName,networkInterfaces[0].subnetName}
        - spec.template.spec.{acceleratedNetworking,networkInterfaces[0].acceleratedNetworking}

  - kind: AzureMachinePool
    extends: pool-half
    edits:
      rollout: spec.{template,identity,userAssignedIdentities}
      repair: spec.strategy
      cosmetic: [inherited, spec.additionalTags]
    immutable:
      - {onceSet: spec.template.disableVMBootstrapExtension, whileSet: spec.systemAssignedIdentityRole.name}
    compare:
      zeroCounts: {"*": spec.template.disableVMBootstrapExtension}
      switches: spec.template.spotVMOptions
    secrets: spec.template.vmExtensions[].protectedSettings
