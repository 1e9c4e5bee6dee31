# Cluster API's AWS provider, on EKS. Its controller is in aws.yaml.
name: cluster-api-eks

kinds:
  - kind: AWSManagedControlPlane
    extends: cloud-control-plane
    # EKS takes only a minor, and its provider walks through each one on the way.
    version: {minorOnly: {cel: "true"}, stepwise: {cel: "true"}}
    signals:
      unpausable: status.conditions[type=EKSControlPlaneUpdating,status=True]
      since: status.conditions[type=EKSControlPlaneUpdating,status=True].lastTransitionTime
      finished: status.conditions[type=EKSControlPlaneUpdating,status=False].lastTransitionTime
    immutable:
      - {always: spec.region, onceSet: spec.eksClusterName, neverRemoved: spec.accessConfig}
      - neverRemoved: spec.{encryptionConfig,identityRef}
        onceSet: spec.encryptionConfig.provider
        presence: spec.network.vpc.ipv6
      # Authentication moves one way: from config_map, through api_and_config_map, to api.
      - always: spec.accessConfig.authenticationMode
        when: spec.accessConfig[authenticationMode={api,api_and_config_map}]
        unless: spec.accessConfig[authenticationMode=api]
    compare:
      switches: [spec.accessConfig, spec.encryptionConfig, spec.network.vpc.ipv6]
    allows: {downgrade: minor}

  - kind: AWSManagedMachinePool
    extends: managed-pool
    immutable:
      - always: spec.{subnetIDs,diskSize,amiType,remoteAccess,availabilityZones,availabilityZoneSubnetType,awsLaunchTemplate.name}
        presence: spec.awsLaunchTemplate
        onceSet: spec.{eksNodegroupName,roleName,capacityType}
      # The provider reads it only when it creates the node group.
      - {always: spec.instanceType, ignored: true}
    compare:
      zeroCounts: {"*": "spec.{diskSize,scaling,remoteAccess.sshKeyName}"}
      switches: spec.{awsLaunchTemplate,remoteAccess}

  - kind: AWSManagedControlPlaneTemplate
    extends: template
    group: controlplane.cluster.x-k8s.io
    immutable:
      - always: spec.template.spec.region
      - neverRemoved: spec.template.spec.{encryptionConfig,identityRef}
        onceSet: spec.template.spec.encryptionConfig.provider
        presence: spec.template.spec.network.vpc.ipv6
    compare: {switches: "spec.template.spec.{encryptionConfig,network.vpc.ipv6}"}

  - {kind: EKSConfigTemplate, extends: template, group: bootstrap.cluster.x-k8s.io, freeText: spec}
