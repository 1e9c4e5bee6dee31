# HyperShift, which ROSA's hosted control planes run on.
name: hypershift
controllers:
  - system:serviceaccount:hypershift:operator
marks:
  restoreLabel: velero.io/restore-name

kinds:
  # A HostedCluster is its own control plane.
  - group: hypershift.openshift.io
    kind: HostedCluster
    role: cluster
    version:
      asked: spec.release.image
      # With no workers, an entry of status.version.history never completes.
      running: ["status.version.history[state=Completed].version", "status.controlPlaneVersion.history[state=Completed].version"]
      hosted: status.controlPlaneVersion.history[0][state=Completed].version
      counts: {each: "status.version.history[0]", version: version}
      releases: status.version.{desired,history[],availableUpdates[]}
    signals:
      started: status.conditions[type=Available,status=True]
      # Only the newest entry says what runs: a superseded one stays Partial for good. The
      # installation is no upgrade.
      upgrading:
        - cel: |
            status.?version.?history.orValue([]).exists(h, h.?state.orValue('') == 'Completed') &&
            (status.version.history[0].?state.orValue('') == 'Partial' ||
             status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'True'))
        - cel: |
            status.?controlPlaneVersion.?history.orValue([]).exists(h, h.?state.orValue('') == 'Completed') &&
            status.controlPlaneVersion.history[0].?state.orValue('') == 'Partial'
      since:
        - status.conditions[type=Progressing,status=True].lastTransitionTime
        - status.{version,controlPlaneVersion}.history[0][state=Partial].startedTime
      finished: status.version.history[0][state=Completed].completionTime
      failure:
        - status.conditions[type={ValidReleaseImage,ValidConfiguration,SupportedHostedCluster},status=False]
        # A pause reads as Blocked too, and is no failure.
        - cel: |
            status.?conditions.orValue([]).exists(c, c.type == 'ReconciliationActive' && c.status == 'False') ? '' :
            (status.?conditions.orValue([]).map(c, c.type == 'Progressing' && c.?reason.orValue('') == 'Blocked', 'Progressing: ' + c.?message.orValue('Blocked')) + [''])[0]
      obstacles:
        - when: status.conditions[type=ClusterVersionUpgradeable,status=False]
          minorOnly: true
      trouble:
        - status.conditions[type=ClusterVersionSucceeding,status=False]
        - status.conditions[type=ClusterVersionProgressing,status=True]
      pausedUntil: spec.pausedUntil
    edits:
      version: spec.release.image
      rollout:
        - spec.{controlPlaneRelease,pullSecret,additionalTrustBundle,sshKey,imageContentSources}
        - spec.configuration.{proxy,image,apiServer.tlsSecurityProfile}
        - metadata.annotations["hypershift.openshift.io/{kubevirt-vm-jsonpatch,aws-machine-public-ips}"]
      repair: spec.pausedUntil
      cosmetic: spec.{channel,updateService,labels,autoscaling,monitoring}
    effects:
      fields:
        - {path: spec.controlPlaneRelease, reach: controlPlane}
        - {path: spec.configuration.apiServer.tlsSecurityProfile, reach: perhaps, reason: only pools on 4.23 or later take it}
    immutable:
      - always:
          - spec.{platform.type,fips,issuerURL,capabilities,controllerAvailabilityPolicy,olmCatalogPlacement,dns.baseDomainPrefix}
          - spec.networking.{clusterNetwork,serviceNetwork,machineNetwork,allocateNodeCIDRs}
          - spec.etcd.{managementType,managed.storage.restoreSnapshotURL}
          - spec.etcd.{managed,unmanaged}.shards[].{replicas,resources,storage,endpoint}
          - spec.platform.gcp.{project,region,workloadIdentity,networkConfig.network,networkConfig.privateServiceConnectSubnet}
          # Documented as fixed, though the CRD has no rule for them.
          - spec.{platform.aws.region,platform.aws.rolesRef,networking.networkType}
        onceSet:
          - spec.{infraID,clusterID,dns.baseDomain,dns.publicZoneID,dns.privateZoneID,configuration.ingress.domain}
          - spec.networking.apiServer.{port,advertiseAddress}
          - spec.etcd.managed.storage.persistentVolume.{size,storageClassName}
          - spec.operatorConfiguration.clusterNetworkOperator.disableMultiNetwork
          - spec.operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.{mtu,v4InternalSubnet,v6InternalSubnet,ipv6.internalJoinSubnet,ipv6.internalTransitSwitchSubnet}
          - spec.platform.azure.{location,resourceGroup,subscriptionID,vnetID,subnetID,securityGroupID,private.type,private.privateLink.natSubnetID,private.swift}
          - spec.platform.kubevirt.{generateID,baseDomainPassthrough,credentials,storageDriver}
        presence: [spec.platform.azure.private, "spec.etcd.{managed,unmanaged}.shards[]"]
      - always: spec.services
        when: {cel: "spec.?platform.?type.orValue('') != 'IBMCloud'"}
      - always: spec.configuration.featureGate.featureSet
        when: {cel: "spec.?configuration.?featureGate.?featureSet.orValue('').endsWith('NoUpgrade')"}
      - neverRemoved:
          - spec.{secretEncryption,platform.azure.topology,configuration.apiServer.tlsAdherence}
          - spec.operatorConfiguration.clusterNetworkOperator.{ovnKubernetesConfig,ovnKubernetesConfig.ipv6}
      - neverRemoved: spec.configuration.featureGate.featureSet
        when: spec.configuration.featureGate[featureSet=OKD]
      # An Azure cluster is public for good, or has a private endpoint for good.
      - whileSet: spec.platform.azure.topology
        when: spec.platform.azure[topology=Public]
      - whileSet: spec.platform.azure.topology
        unless: spec.platform.azure[topology={Private,PublicAndPrivate}]
      - always: spec.secretEncryption.kms.azure.keyVaultType
        presence: spec.secretEncryption.kms.azure.kms
        when: spec.secretEncryption.kms.azure
        unless: {cel: "!spec.?secretEncryption.?kms.?azure.hasValue()"}
    compare:
      zeroCounts: {"*": "spec.{operatorConfiguration.clusterNetworkOperator.disableMultiNetwork,platform.kubevirt.baseDomainPassthrough}"}
      switches: spec.operatorConfiguration.clusterNetworkOperator.{ovnKubernetesConfig,ovnKubernetesConfig.ipv6}
      unordered: spec.etcd.{managed,unmanaged}.{shards,shards[].resources}
      defaults:
        - {path: spec.secretEncryption.kms.azure.keyVaultType, value: KeyVault}
        - {path: spec.networking.networkType, value: OVNKubernetes}
        - {path: spec.controllerAvailabilityPolicy, value: HighlyAvailable}
        - {path: spec.olmCatalogPlacement, value: management}
        - {path: spec.issuerURL, value: "https://kubernetes.default.svc"}

  - group: hypershift.openshift.io
    kind: NodePool
    role: pool
    scale: true
    links:
      cluster: [{group: hypershift.openshift.io, kind: HostedCluster, name: spec.clusterName}]
    version:
      asked: spec.release.image
      running: status.version
      counts: {each: "status.nodesInfo.nodeVersions[]", version: ocpVersion, ready: readyNodeCount}
    # Its autoscaler scales the Cluster API objects behind it, never the NodePool.
    replicas:
      asked: spec.replicas
      # A pool that has never had a node has no count in its status.
      current:
        - status.replicas
        - cel: "status.?conditions.orValue([]).exists(c, c.type == 'AllMachinesReady' && c.status != 'True') ? 0 : ''"
    signals:
      upgrading: status.conditions[type=UpdatingVersion,{status=True,reason=InplaceUpgradeFailed}]
      rolling: status.conditions[type={UpdatingConfig,UpdatingPlatformMachineTemplate},{status=True,reason=InplaceUpgradeFailed}]
      since:
        - status.conditions[type=UpdatingVersion,status=True].lastTransitionTime
        - status.conditions[type={UpdatingConfig,UpdatingPlatformMachineTemplate},status=True].lastTransitionTime
      idle: status.conditions[type=UpdatingVersion,status=False]
      failure:
        - status.conditions[reason=InplaceUpgradeFailed]
        - status.conditions[type={ValidReleaseImage,ValidMachineConfig,ValidTuningConfig,ValidPlatformImage,ValidArchPlatform,UpdateManagementEnabled},status=False]
        # This one fails with an empty status. It is False at the start of every rollout.
        - status.conditions[type=ValidGeneratedPayload,{status=,reason=InvalidConfig}]
      # A node that is updated in place is drained and restarted, and nothing says when it is done.
      stalledAfter: [{when: "spec.management[upgradeType=InPlace]", minutes: 120}]
      trouble: status.conditions[type={AllMachinesReady,AllNodesHealthy,ReachedIgnitionEndpoint},status=False]
      pausedUntil: spec.pausedUntil
      # Only the in-place upgrader writes this message, and a pause does not stop it.
      unpausable:
        cel: >-
          status.?conditions.orValue([]).exists(c, c.type == 'UpdatingVersion' && c.status == 'True' &&
          c.?message.orValue('').startsWith('Nodepool update in progress'))
      parked:
        - when: spec.management[upgradeType=Replace].replace[strategy=OnDelete]
          reason: its strategy is OnDelete
    edits:
      version: spec.release.image
      rollout:
        - spec.{config,tuningConfig,osImageStream,platform}
        - metadata.annotations["hypershift.openshift.io/{ec2-instance-metadata-http-tokens,enable-spot,haproxy-image,kubevirt-vm-jsonpatch}"]
      scale: spec.{replicas,autoScaling}
      repair: spec.{nodeDrainTimeout,nodeVolumeDetachTimeout,pausedUntil,management.replace,management.inPlace,management.autoRepair}
      cosmetic: spec.{nodeLabels,taints,platform.aws.resourceTags}
    effects:
      inPlace: spec.management[upgradeType=InPlace]
      # In place, this reaches only the nodes that are made later.
      fields: [{path: spec.platform, reach: none, when: "spec.management[upgradeType=InPlace]"}]
    immutable:
      - always: spec.{clusterName,arch,platform.type,management.upgradeType}
        onceSet: spec.platform.azure.subnetID
        neverRemoved: spec.osImageStream
      - always: spec.osImageStream.name
        when: spec.osImageStream[name=rhel-10]
        unless: {cel: "spec.?osImageStream.?name.orValue('rhel-9') != 'rhel-9'"}
    compare:
      # The operator sorts them before it hashes them.
      unordered: spec.{config,tuningConfig}
      zeroCounts: {"*": "spec.{replicas,autoScaling}"}
      defaults: [{path: spec.arch, value: amd64}]
