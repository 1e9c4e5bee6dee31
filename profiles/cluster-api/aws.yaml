# Cluster API's AWS provider, on EC2.
name: cluster-api-aws
controllers:
  - system:serviceaccount:capa-system:capa-controller-manager

kinds:
  - kind: AWSClusterTemplate
    extends: wholly-fixed-template
    compare:
      zeroCounts: {"*": "spec.template.spec.{sshKeyName,**.additionalTags,**.tags,s3Bucket.bestEffortDeleteObjects}"}
      switches: spec.template.spec.network.{cni,vpc.ipv6}

  - kind: AWSMachineTemplate
    extends: template
    immutable: [{always: spec.template.spec, onceSet: spec.template.spec.instanceMetadataOptions}]
    compare:
      zeroCounts:
        "*":
          - spec.template.spec.{providerID,instanceID,sshKeyName,publicIP,uncompressedUserData,capacityReservationId,hostID,hostAffinity}
          - spec.template.spec.{additionalTags,securityGroupOverrides,dynamicHostAllocation.tags,privateDnsName,spotMarketOptions}
          - spec.template.spec.{ami,subnet,additionalSecurityGroups[]}.id
          - spec.template.spec.{rootVolume,nonRootVolumes[]}.{throughput,encrypted}
      switches: spec.template.spec.{spotMarketOptions,elasticIpPool,subnet,ignition,privateDnsName,dynamicHostAllocation}

  - kind: AWSMachinePool
    extends: pool-half
    edits:
      rollout: spec.{awsLaunchTemplate,mixedInstancesPolicy,ignition,subnets,availabilityZones,availabilityZoneSubnetType}
      scale: spec.{minSize,maxSize}
      repair: spec.{refreshPreferences,suspendProcesses,lifecycleHooks,defaultCoolDown,defaultInstanceWarmup,capacityRebalance}
      cosmetic: [inherited, spec.additionalTags]
    compare:
      zeroCounts: {"*": "spec.{minSize,awsLaunchTemplate.sshKeyName}"}
      switches: spec.awsLaunchTemplate.spotMarketOptions
