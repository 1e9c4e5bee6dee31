# The templates and managed pools of Cluster API's providers, each as immutable as its provider makes it.
name: cluster-api-providers
controllers:
  - system:serviceaccount:capv-system:default
  - system:serviceaccount:capv-system:capv-manager
  - system:serviceaccount:capa-system:capa-controller-manager
  - system:serviceaccount:capz-system:capz-manager
  - system:serviceaccount:capg-system:capg-manager
  - system:serviceaccount:capo-system:capo-manager
  - system:serviceaccount:capm3-system:capm3-manager
  - system:serviceaccount:capd-system:capd-manager
marks:
  probeAnnotation: topology.cluster.x-k8s.io/dry-run
  moveAnnotation: clusterctl.cluster.x-k8s.io/delete-for-move
  restoreLabel: velero.io/restore-name
  foreignAnnotations: [hypershift.openshift.io/nodePool, hypershift.openshift.io/cluster]

kinds:
  # Templates that can be edited in place.
  - &mutable
    group: infrastructure.cluster.x-k8s.io
    kind: Metal3MachineTemplate
    role: template
    generatedLabels: &topology-owned [topology.cluster.x-k8s.io/owned]
    links: &in-cluster
      cluster: [{group: cluster.x-k8s.io, kind: Cluster, name: 'metadata.labels["cluster.x-k8s.io/cluster-name"]'}]
    edits: {rollout: spec, classRollout: spec.template.metadata}
    secrets: spec.**.{files,users,bootCommands,preKubeadmCommands,postKubeadmCommands,preRKE2Commands,postRKE2Commands,preBootstrapCommands,postBootstrapCommands,ignition,discovery,configPatches,strategicPatches,data,customVMXKeys,additionalMetadata,serverMetadata,protectedSettings}
  - {<<: *mutable, kind: Metal3ClusterTemplate}
  - {<<: *mutable, kind: DockerMachinePoolTemplate}
  - {<<: *mutable, kind: VSphereClusterTemplate, group: vmware.infrastructure.cluster.x-k8s.io}
  - {<<: *mutable, kind: RKE2ConfigTemplate, group: bootstrap.cluster.x-k8s.io}
  - {<<: *mutable, kind: EKSConfigTemplate, group: bootstrap.cluster.x-k8s.io}
  - <<: *mutable
    kind: KubeadmConfigTemplate
    group: bootstrap.cluster.x-k8s.io
    compare:
      defaults:
        - &cloud-config {path: spec.**.format, value: cloud-config}
        - &if-not-present {path: spec.**.imagePullPolicy, value: IfNotPresent}
      durations: &kubeadm-durations spec.**.{nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout,timeoutForControlPlane,discovery.timeout,retryPeriod,minHealthyPeriod}

  # Templates of which only some fields are fixed.
  - {<<: *mutable, kind: Metal3DataTemplate, immutable: [{always: "spec.{metaData,networkData}"}]}
  - <<: *mutable
    kind: RKE2ControlPlaneTemplate
    group: controlplane.cluster.x-k8s.io
    immutable: [{onceSet: spec.template.spec.registrationMethod}]
  - <<: *mutable
    kind: AWSManagedControlPlaneTemplate
    group: controlplane.cluster.x-k8s.io
    immutable:
      - always: spec.template.spec.region
        presence: spec.template.spec.network.vpc.ipv6
        onceSet: spec.template.spec.encryptionConfig.provider
    compare: {switches: spec.template.spec.network.vpc.ipv6}
  - <<: *mutable
    kind: AzureManagedMachinePoolTemplate
    immutable:
      - always: spec.template.spec.{name,sku,osType,osDiskSizeGB,osDiskType,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}

  # Templates that are replaced, never edited.
  - &fixed {<<: *mutable, kind: DockerMachineTemplate, immutable: [{always: spec.template.spec}]}
  - {<<: *fixed, kind: DockerClusterTemplate}
  - {<<: *fixed, kind: DevMachineTemplate}
  - {<<: *fixed, kind: DevClusterTemplate}
  - {<<: *fixed, kind: AzureClusterTemplate}
  - {<<: *fixed, kind: OpenStackClusterTemplate}
  - &wholly-fixed {<<: *mutable, kind: AWSClusterTemplate, immutable: [{always: spec}]}
  - {<<: *wholly-fixed, kind: GCPClusterTemplate}
  - {<<: *wholly-fixed, kind: GCPMachineTemplate}
  - {<<: *wholly-fixed, kind: TalosConfigTemplate, group: bootstrap.cluster.x-k8s.io}
  - <<: *mutable
    kind: OpenStackMachineTemplate
    immutable: [{always: spec.template.spec, except: "spec.template.spec.ports[].allowedAddressPairs"}]
  - <<: *mutable
    kind: AWSMachineTemplate
    immutable: [{always: spec.template.spec, onceSet: spec.template.spec.instanceMetadataOptions}]
    compare:
      zeroCounts: {"*": "spec.template.spec.{sshKeyName,publicIP}"}
      switches: spec.template.spec.spotMarketOptions
  - <<: *mutable
    kind: AzureMachineTemplate
    immutable:
      # The provider fills these in on the old object too, before it compares.
      - always: spec.template.spec
        onceSet: spec.template.spec.{sshPublicKey,networkInterfaces,networkInterfaces[].privateIPConfigs,dataDisks[].lun,dataDisks[].cachingType}
    compare: {switches: spec.template.spec.spotVMOptions}
  - <<: *fixed
    kind: KubeadmControlPlaneTemplate
    group: controlplane.cluster.x-k8s.io
    compare:
      defaults:
        - *cloud-config
        - *if-not-present
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.type", value: RollingUpdate}
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.rollingUpdate.maxSurge", value: 1}
      durations: *kubeadm-durations
  - <<: *fixed
    kind: VSphereMachineTemplate
    group: vmware.infrastructure.cluster.x-k8s.io
    compare: {defaults: [&power-off-hard {path: spec.template.spec.powerOffMode, value: hard}]}
  - <<: *fixed
    kind: VSphereClusterTemplate
    hints:
      - path: spec.template.spec.server
        text: Tanzu sets this from VSPHERE_SERVER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.thumbprint
        text: Tanzu sets this from VSPHERE_TLS_THUMBPRINT in Secret tkg-system/tkg-pkg-tkg-system-values
  - <<: *fixed
    kind: VSphereMachineTemplate
    compare:
      defaults: [*power-off-hard]
      zeroCounts:
        "*": spec.template.spec.{providerID,failureDomain,nestedHV,network.devices[].mtu}
        v1beta2: spec.template.spec.{numCoresPerSocket,network.devices[].dhcp4,network.devices[].dhcp6,network.devices[].skipIPAllocation}
    hints:
      - path: spec.template.spec.server
        text: Tanzu sets this from VSPHERE_SERVER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.datacenter
        text: Tanzu sets this from VSPHERE_DATACENTER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.datastore
        text: Tanzu sets this from VSPHERE_DATASTORE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.folder
        text: Tanzu sets this from VSPHERE_FOLDER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.resourcePool
        text: Tanzu sets this from VSPHERE_RESOURCE_POOL in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.storagePolicyName
        text: Tanzu sets this from VSPHERE_STORAGE_POLICY_ID in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.cloneMode
        text: Tanzu sets this from VSPHERE_CLONE_MODE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.network.devices[0].networkName
        text: Tanzu sets this from VSPHERE_NETWORK in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.template
        text: Tanzu sets this from VSPHERE_TEMPLATE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.numCPUs
        when: &for-control-plane {cel: "metadata.name.endsWith('control-plane')"}
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_NUM_CPUS in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.memoryMiB
        when: *for-control-plane
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_MEM_MIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.diskGiB
        when: *for-control-plane
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_DISK_GIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.numCPUs
        when: &for-workers {cel: "metadata.name.endsWith('worker')"}
        text: Tanzu sets this from VSPHERE_WORKER_NUM_CPUS in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.memoryMiB
        when: *for-workers
        text: Tanzu sets this from VSPHERE_WORKER_MEM_MIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.diskGiB
        when: *for-workers
        text: Tanzu sets this from VSPHERE_WORKER_DISK_GIB in Secret tkg-system/tkg-pkg-tkg-system-values

  # The cloud's half of a MachinePool: EKS, AKS and GKE node groups.
  - &managed-pool
    group: infrastructure.cluster.x-k8s.io
    kind: AWSManagedMachinePool
    role: pool
    partOfPool: true
    generatedLabels: *topology-owned
    links: *in-cluster
    edits:
      rollout: spec.{amiVersion,awsLaunchTemplate,instanceType,machineType,imageType,diskType,diskSizeGb,diskSizeGB}
      scale: spec.scaling
      repair: spec.{updateConfig,management,nodeRepairConfig,upgradeSettings}
      cosmetic: spec.{providerIDList,labels,nodeLabels,kubernetesLabels,taints,kubernetesTaints,additionalTags,additionalLabels}
    immutable:
      - always: spec.{subnetIDs,diskSize,amiType,remoteAccess,availabilityZones,availabilityZoneSubnetType,awsLaunchTemplate.name}
        presence: spec.awsLaunchTemplate
        onceSet: spec.{eksNodegroupName,roleName,capacityType}
    compare: {switches: spec.awsLaunchTemplate}
    allows: {stalledScale: true}
  - <<: *managed-pool
    kind: AzureManagedMachinePool
    immutable:
      - always: spec.{sku,osDiskSizeGB,maxPods,availabilityZones,scaleSetPriority,enableUltraSSD,enableNodePublicIP,nodePublicIPPrefixID,kubeletConfig,kubeletDiskType,linuxOSConfig}
        onceSet: spec.{name,osType,osDiskType}
  - <<: *managed-pool
    kind: GCPManagedMachinePool
    immutable: [{onceSet: spec.nodePoolName}]
