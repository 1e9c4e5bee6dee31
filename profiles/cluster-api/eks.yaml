# Cluster API's AWS provider, on EKS. Its controller is in aws.yaml.
name: cluster-api-eks

kinds:
  - kind: AWSManagedControlPlane
    extends: cloud-control-plane
    # EKS takes only a minor, and its provider walks through each one on the way.
    version: {minorOnly: {cel: "true"}, stepwise: {cel: "true"}}
    signals:
      since: status.conditions[type=EKSControlPlaneUpdating,status=True].lastTransitionTime
      finished: status.conditions[type=EKSControlPlaneUpdating,status=False].lastTransitionTime
    immutable: [{onceSet: "spec.{region,eksClusterName}"}]
    allows: {downgrade: minor}

  - kind: AWSManagedMachinePool
    extends: managed-pool
    immutable:
      - always: spec.{subnetIDs,diskSize,amiType,remoteAccess,availabilityZones,availabilityZoneSubnetType,awsLaunchTemplate.name}
        presence: spec.awsLaunchTemplate
        onceSet: spec.{eksNodegroupName,roleName,capacityType}

  - kind: AWSManagedControlPlaneTemplate
    extends: template
    group: controlplane.cluster.x-k8s.io
    immutable:
      - always: spec.template.spec.region
        presence: spec.template.spec.network.vpc.ipv6
        onceSet: spec.template.spec.encryptionConfig.provider
    compare: {switches: spec.template.spec.network.vpc.ipv6}

  - {kind: EKSConfigTemplate, extends: template, group: bootstrap.cluster.x-k8s.io}
