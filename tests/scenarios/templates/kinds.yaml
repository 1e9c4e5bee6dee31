# For each template kind, a field that its provider refuses to change and one that it lets change.
# Nutanix, k0s, k3s and KubeadmConfig have no entry of their own, and stand for the contract.
infrastructure.cluster.x-k8s.io:
  AWSClusterTemplate: {fixed: spec.template.spec.region}
  AWSMachineTemplate: {fixed: spec.template.spec.instanceType}
  AzureClusterTemplate: {fixed: spec.template.spec.location}
  AzureMachineTemplate: {fixed: spec.template.spec.vmSize}
  AzureManagedControlPlaneTemplate: {fixed: spec.template.spec.dnsServiceIP, free: spec.template.spec.sku.tier}
  AzureManagedMachinePoolTemplate: {fixed: spec.template.spec.sku, free: spec.template.spec.scaleDownMode}
  DevClusterTemplate: {fixed: spec.template.spec.backend.docker.loadBalancer.imageTag}
  DevMachineTemplate: {fixed: spec.template.spec.backend.docker.customImage}
  DockerClusterTemplate: {fixed: spec.template.spec.loadBalancer.imageTag}
  DockerMachinePoolTemplate: {free: spec.template.spec.template.customImage}
  DockerMachineTemplate: {fixed: spec.template.spec.customImage}
  GCPClusterTemplate: {fixed: spec.template.spec.region}
  GCPMachineTemplate: {fixed: spec.template.spec.instanceType}
  GCPManagedClusterTemplate: {fixed: spec.template.spec.region}
  GCPManagedControlPlaneTemplate: {fixed: spec.template.spec.location, free: spec.template.spec.releaseChannel}
  GCPManagedMachinePoolTemplate: {fixed: spec.template.spec.machineType, free: spec.template.spec.imageType}
  HCloudMachineTemplate: {fixed: spec.template.spec.type}
  HetznerBareMetalMachineTemplate: {fixed: spec.template.spec.installImage.image.url}
  HetznerClusterTemplate: {fixed: spec.template.spec.hetznerSecretRef.name}
  KubevirtClusterTemplate: {fixed: spec.template.spec.controlPlaneServiceTemplate.spec.type}
  KubevirtMachineTemplate: {fixed: spec.template.spec.virtualMachineTemplate.spec.runStrategy}
  Metal3ClusterTemplate: {free: spec.template.spec.controlPlaneEndpoint.host}
  Metal3DataTemplate: {fixed: spec.metaData.note, free: spec.clusterName}
  Metal3MachineTemplate: {free: spec.template.spec.image.url}
  NutanixMachineTemplate: {free: spec.template.spec.memorySize}
  OpenStackClusterTemplate: {fixed: spec.template.spec.identityRef.cloudName}
  OpenStackMachineTemplate: {fixed: spec.template.spec.flavor}
  ProxmoxClusterTemplate: {fixed: spec.template.spec.cloneSpec.machineSpec.worker.disks.bootVolume.disk, free: spec.template.spec.controlPlaneEndpoint.host}
  ProxmoxMachineTemplate: {fixed: spec.template.spec.sourceNode}
  TinkerbellMachineTemplate: {fixed: spec.template.spec.templateOverride}
  VSphereClusterTemplate: {fixed: spec.template.spec.server}
  VSphereMachineTemplate: {fixed: spec.template.spec.resourcePool}
vmware.infrastructure.cluster.x-k8s.io:
  VSphereClusterTemplate: {fixed: spec.template.spec.network.provider, free: spec.template.spec.controlPlaneEndpoint.host}
  VSphereMachineTemplate: {fixed: spec.template.spec.className}
bootstrap.cluster.x-k8s.io:
  EKSConfigTemplate: {free: spec.template.spec.containerRuntime}
  K0sWorkerConfigTemplate: {free: spec.template.spec.version}
  KubeadmConfig: {free: spec.format}
  KubeadmConfigTemplate: {free: spec.template.spec.format}
  RKE2ConfigTemplate: {free: spec.template.spec.agentConfig.format}
  TalosConfigTemplate: {fixed: spec.template.spec.talosVersion}
controlplane.cluster.x-k8s.io:
  AWSManagedControlPlaneTemplate: {fixed: spec.template.spec.region, free: spec.template.spec.sshKeyName}
  KThreesControlPlaneTemplate: {free: spec.template.spec.kthreesConfigSpec.serverConfig.clusterDomain}
  KamajiControlPlaneTemplate: {fixed: spec.template.spec.dataStoreUsername, free: spec.template.spec.registry}
  KubeadmControlPlaneTemplate: {fixed: spec.template.spec.kubeadmConfigSpec.format}
  RKE2ControlPlaneTemplate: {fixed: spec.template.spec.registrationMethod, free: spec.template.spec.serverConfig.cni}
