# Cluster API's Azure provider, on AKS. Its controller is in azure.yaml.
name: cluster-api-aks

kinds:
  - kind: AzureManagedControlPlane
    extends: cloud-control-plane
    # Its controller copies spec.version into status.version, whatever AKS has done since.
    version: {running: "status.{version,autoUpgradeVersion}"}
    group: infrastructure.cluster.x-k8s.io
    immutable:
      - always:
          - spec.{subscriptionID,location,dnsServiceIP,networkPlugin,networkPolicy,networkDataplane,loadBalancerSKU,outboundType}
          - spec.apiServerAccessProfile.{enablePrivateCluster,privateDNSZone,enablePrivateClusterPublicFQDN}
          - spec.extensions[].{scope,identity}
        onceSet:
          - spec.virtualNetwork.{cidrBlock,subnet.name,subnet.cidrBlock}
          - spec.aadProfile.managed
        neverRemoved:
          - spec.{aadProfile,aadProfile.adminGroupObjectIDs}
          - spec.securityProfile.{azureKeyVaultKms,workloadIdentity,imageCleaner,defender}
        whileSet: spec.extensions[].{extensionType,plan,releaseTrain,version}
      - always: spec.{sshPublicKey,httpProxyConfig}
        # The provider fills these in when it creates the object.
        onceSet:
          - spec.{resourceGroupName,nodeResourceGroupName,azureEnvironment,virtualNetwork.name,virtualNetwork.resourceGroup}
          - spec.{disableLocalAccounts,oidcIssuerProfile.enabled}
        neverRemoved: spec.{addonProfiles[],autoUpgradeProfile.upgradeChannel}
        whileSet: spec.{dnsPrefix,fleetsMember.name}
    compare:
      zeroCounts: {"*": "spec.{disableLocalAccounts,apiServerAccessProfile.enablePrivateCluster,apiServerAccessProfile.enablePrivateClusterPublicFQDN}"}
      switches: spec.securityProfile.{azureKeyVaultKms,workloadIdentity,imageCleaner,defender}
      defaults:
        - {path: spec.networkPlugin, value: azure}
        - {path: spec.loadBalancerSKU, value: Standard}
      unordered: spec.{addonProfiles,extensions}

  - kind: AzureManagedMachinePool
    extends: managed-pool
    immutable:
      - always: spec.{sku,osDiskSizeGB,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}
        onceSet: spec.{name,osType,osDiskType,subnetName,enableFIPS,enableEncryptionAtHost}
    compare:
      zeroCounts: {"*": "spec.{osDiskSizeGB,maxPods,scaling,enableUltraSSD,enableNodePublicIP,enableFIPS,enableEncryptionAtHost,kubeletConfig,linuxOSConfig}"}
      switches: spec.{kubeletConfig,linuxOSConfig}
      unordered: spec.availabilityZones

  - kind: AzureManagedMachinePoolTemplate
    extends: template
    immutable:
      - always: spec.template.spec.{name,sku,osType,osDiskSizeGB,osDiskType,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}
        onceSet: spec.template.spec.{subnetName,enableFIPS}
    compare:
      zeroCounts: {"*": "spec.template.spec.{osDiskSizeGB,maxPods,scaling,enableUltraSSD,enableNodePublicIP,enableFIPS,enableEncryptionAtHost,kubeletConfig,linuxOSConfig}"}
      switches: spec.template.spec.{kubeletConfig,linuxOSConfig}
      unordered: spec.template.spec.availabilityZones

  - kind: AzureManagedControlPlaneTemplate
    extends: template
    immutable:
      - always:
          - spec.template.spec.{subscriptionID,location,dnsServiceIP,networkPlugin,networkPolicy,networkDataplane,loadBalancerSKU,outboundType}
          - spec.template.spec.apiServerAccessProfile.{enablePrivateCluster,privateDNSZone,enablePrivateClusterPublicFQDN}
          - spec.template.spec.extensions[].{scope,identity}
        onceSet:
          - spec.template.spec.virtualNetwork.{name,cidrBlock,subnet.name,subnet.cidrBlock}
          - spec.template.spec.aadProfile.managed
        neverRemoved:
          - spec.template.spec.{aadProfile,aadProfile.adminGroupObjectIDs}
          - spec.template.spec.securityProfile.{azureKeyVaultKms,workloadIdentity,imageCleaner,defender}
        whileSet: spec.template.spec.extensions[].{extensionType,plan,releaseTrain,version}
    compare:
      zeroCounts: {"*": "spec.template.spec.{apiServerAccessProfile.enablePrivateCluster,apiServerAccessProfile.enablePrivateClusterPublicFQDN}"}
      switches: spec.template.spec.securityProfile.{azureKeyVaultKms,workloadIdentity,imageCleaner,defender}
      defaults:
        - {path: spec.template.spec.networkPlugin, value: azure}
        - {path: spec.template.spec.loadBalancerSKU, value: Standard}
      unordered: spec.template.spec.{addonProfiles,extensions}

  # These two hold whole objects of Azure Service Operator.
  - kind: AzureASOManagedControlPlane
    extends: cloud-control-plane
    group: infrastructure.cluster.x-k8s.io
    edits:
      cosmetic: spec.resources

  - kind: AzureASOManagedMachinePool
    extends: pool-half
    edits:
      rollout: spec.resources[].spec.{vmSize,osSKU,osDiskSizeGB,osDiskType,enableFIPS,securityProfile,kubeletConfig,linuxOSConfig}
      scale: spec.resources[].spec.{count,minCount,maxCount,enableAutoScaling}
      repair: spec.resources[].spec.upgradeSettings
      cosmetic: [inherited, "spec.resources[].{metadata,spec.tags,spec.nodeLabels,spec.nodeTaints}"]
    compare:
      zeroCounts: {"*": "spec.resources[].spec.{count,minCount}"}
