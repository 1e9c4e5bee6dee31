# Cluster API's Azure provider, on AKS. Its controller is in azure.yaml.
name: cluster-api-aks

kinds:
  - kind: AzureManagedControlPlane
    extends: cloud-control-plane
    # Its controller copies spec.version into status.version, whatever AKS has done since.
    version: {running: "status.{version,autoUpgradeVersion}"}
    group: infrastructure.cluster.x-k8s.io
    immutable: [{onceSet: "spec.{subscriptionID,resourceGroupName,location}"}]

  - kind: AzureManagedMachinePool
    extends: managed-pool
    immutable:
      - always: spec.{sku,osDiskSizeGB,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}
        onceSet: spec.{name,osType,osDiskType}

  - kind: AzureManagedMachinePoolTemplate
    extends: template
    immutable:
      - always: spec.template.spec.{name,sku,osType,osDiskSizeGB,osDiskType,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}
