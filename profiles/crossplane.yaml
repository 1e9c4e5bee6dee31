# Crossplane's EKS clusters and node groups, in their cluster-scoped and their namespaced form.
name: crossplane
# The provider's account ends in the hash of its release. Crossplane's own account carries the edits
# of people's composites, so it is judged.
controllers:
  - system:serviceaccount:crossplane-system:provider-aws-eks-*
  - system:serviceaccount:crossplane-system:upbound-provider-aws-eks-*
  - system:serviceaccount:crossplane-system:crossplane-contrib-provider-aws-eks-*
  - system:serviceaccount:upbound-system:provider-aws-eks-*
  - system:serviceaccount:upbound-system:upbound-provider-aws-eks-*
marks:
  restoreLabel: velero.io/restore-name

bases:
  # While its own update runs, the provider does not refresh the status. Only versions tell.
  crossplane-eks:
    group: eks.aws.upbound.io
    clusterScoped: true
    version:
      asked: spec.forProvider.version
      running: status.atProvider.version
      automatic: {cel: "true"}
      minorOnly: {cel: "true"}
    signals:
      failure: status.conditions[type=LastAsyncOperation,status=False]
      trouble: status.conditions[type=Synced,status=False]
      paused: metadata.annotations[crossplane.io/paused=true]
    edits:
      version: spec.forProvider.version
      repair: metadata.annotations["crossplane.io/paused"]
      cosmetic: spec
    effects:
      takesMachines:
        cel: spec.?deletionPolicy.orValue('') != 'Orphan' && spec.?managementPolicies.orValue(['*']).exists(p, p in ['*', 'Delete'])
    allows: {queuedEdits: true, rollback: true, downgrade: minor}

kinds:
  - kind: Cluster
    extends: crossplane-eks
    role: cluster
    knownAs: metadata.annotations["crossplane.io/external-name"]
    immutable:
      - whileSet: spec.forProvider.{roleArn,bootstrapSelfManagedAddons,kubernetesNetworkConfig.ipFamily,kubernetesNetworkConfig.serviceIpv4Cidr}
        when: &exists [status.atProvider.id, status.atProvider.version, {cel: "!has(status.conditions)"}]
        observed: {spec.forProvider: status.atProvider}

  - kind: NodeGroup
    extends: crossplane-eks
    role: pool
    links:
      cluster:
        - group: eks.aws.upbound.io
          kind: Cluster
          name: [spec.forProvider.clusterNameRef.name, spec.forProvider.clusterName]
    replicas:
      asked: ["spec.forProvider.scalingConfig.desiredSize", "spec.forProvider.scalingConfig[0].desiredSize"]
    signals:
      rolling:
        cel: spec.?forProvider.?releaseVersion.orValue('') != '' && status.?atProvider.?releaseVersion.orValue(spec.forProvider.releaseVersion) != spec.forProvider.releaseVersion
    edits:
      # v1beta1 holds these maps as lists of one entry.
      rollout: spec.forProvider.{releaseVersion,launchTemplate}
      scale: spec.forProvider.scalingConfig
      repair: spec.forProvider.{updateConfig,forceUpdateVersion,nodeRepairConfig}
    immutable:
      # The provider accepts these, and then fails every update until they are put back.
      - onceSet:
          - spec.forProvider.{amiType,capacityType,clusterName,diskSize,instanceTypes,nodeRoleArn,subnetIds}
          - spec.forProvider.{launchTemplate,launchTemplate[]}.{id,name}
        always: spec.forProvider.remoteAccess
        except: spec.forProvider.{remoteAccess,remoteAccess[]}.{sourceSecurityGroupIdRefs,sourceSecurityGroupIdSelector}
        when: *exists
        observed: {spec.forProvider: status.atProvider}
    compare:
      zeroCounts: {"*": spec.forProvider.scalingConfig}
      unordered: spec.forProvider.subnetIds
    allows: {stalledScale: true, downgrade: none}

  - {kind: Cluster, extends: Cluster.eks.aws.upbound.io, group: eks.aws.m.upbound.io, clusterScoped: false}

  - kind: NodeGroup
    extends: NodeGroup.eks.aws.upbound.io
    group: eks.aws.m.upbound.io
    clusterScoped: false
    links:
      cluster:
        - group: eks.aws.m.upbound.io
          kind: Cluster
          name: [spec.forProvider.clusterNameRef.name, spec.forProvider.clusterName]
          namespace: spec.forProvider.clusterNameRef.namespace
