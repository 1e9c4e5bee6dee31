# Cluster API's Google Cloud provider, on Compute Engine.
name: cluster-api-gcp
controllers:
  - system:serviceaccount:capg-system:capg-manager

kinds:
  - kind: GCPClusterTemplate
    extends: wholly-fixed-template
    compare:
      zeroCounts: {"*": "spec.template.spec.{additionalLabels,network.autoCreateSubnetworks,network.subnets[].privateGoogleAccess,network.subnets[].enableFlowLogs}"}

  - kind: GCPMachineTemplate
    extends: wholly-fixed-template
    compare:
      zeroCounts: {"*": "spec.template.spec.{subnet,providerID,imageFamily,image,publicIP,additionalLabels,additionalMetadata[].value,additionalDisks[].size}"}
      switches: spec.template.spec.{serviceAccounts,shieldedInstanceConfig}

  - kind: GCPMachinePool
    extends: pool-half
    # All of it goes into the instance template.
    edits: {rollout: spec}
    secrets: spec.{additionalMetadata,**.suppliedKey}
