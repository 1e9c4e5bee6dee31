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
        - spec.{platform.aws.endpointAccess,platform.gcp.endpointAccess,networking.apiServer.port,networking.apiServer.advertiseAddress}
        - metadata.annotations["hypershift.openshift.io/{kubevirt-vm-jsonpatch,aws-machine-public-ips,control-plane-operator-image}"]
      repair: spec.pausedUntil
      cosmetic: spec.{channel,updateService,labels,autoscaling,monitoring}
    effects:
      fields:
        # A node that reaches a public API through a proxy runs the control plane operator's image.
        # That image comes from the annotation, or else from controlPlaneRelease, or else from the release.
        - path: spec.release.image
          reach: controlPlane
          when: &overridden 'metadata.annotations["hypershift.openshift.io/control-plane-operator-image"]'
        - {path: spec.release.image, reach: controlPlane, when: spec.controlPlaneRelease}
        - {path: spec.controlPlaneRelease, reach: controlPlane, when: *overridden}
        - path: spec.{release.image,controlPlaneRelease}
          reach: controlPlane
          when: &unproxied
            - spec.platform.aws[endpointAccess={Private,PublicAndPrivate}]
            - spec.platform.azure[topology={Private,PublicAndPrivate}]
            - cel: spec.?configuration.?proxy.?httpsProxy.orValue('') == ''
            - cel: >-
                spec.?configuration.?proxy.?noProxy.orValue('').matches('kubernetes|(^|,) *([*]|' +
                spec.?networking.?apiServer.?advertiseAddress.orValue('172.20.0.1') + '|' +
                spec.?networking.?serviceNetwork[?0].?cidr.orValue('172.31.0.0/16') + '|' +
                spec.?networking.?clusterNetwork[?0].?cidr.orValue('10.132.0.0/14') + '|' +
                status.?controlPlaneEndpoint.?host.orValue('[*]') + ') *(,|$)')
        - {path: *overridden, reach: none, when: *unproxied}
        - path: &operator-image ["spec.{release.image,controlPlaneRelease}", *overridden]
          reach: perhaps
          when: spec.configuration.proxy.noProxy
          reason: its nodes run the control plane operator's image, unless noProxy covers the API's address
        - {path: *operator-image, reach: pools}
        # Nodes know the API by one address when it is public, and by another otherwise.
        - path: spec.platform.{aws,gcp}.endpointAccess
          reach: none
          when: spec.platform.{aws,gcp}[endpointAccess={Private,PublicAndPrivate}]
          unless: {cel: "spec.platform.?aws.hasValue() && spec.platform.aws.?endpointAccess.orValue('Public') == 'Public'"}
        - path: spec.networking.apiServer.port
          reach: none
          unless: {cel: "spec.?networking.?apiServer.?port.orValue(6443) != oldSpec.?networking.?apiServer.?port.orValue(6443)"}
        - {path: spec.configuration.apiServer.tlsSecurityProfile, reach: none, versions: {below: "4.23"}}
        - path: metadata.annotations["hypershift.openshift.io/aws-machine-public-ips"]
          reach: none
          when: {cel: "metadata.?annotations[?'hypershift.openshift.io/aws-machine-public-ips'].orValue('') != 'true'"}
          unless: metadata.annotations[hypershift.openshift.io/aws-machine-public-ips=true]
        - path: metadata.annotations["hypershift.openshift.io/{kubevirt-vm-jsonpatch,aws-machine-public-ips}"]
          reach: replaced
        # Nodes are made from none of these. Any other field that is not listed may roll them.
        - path:
            - spec.{kubeAPIServerDNSName,infrastructureAvailabilityPolicy,autoNode,etcd,serviceAccountSigningKey,operatorConfiguration}
            - spec.{auditWebhook,secretEncryption,nodeSelector,tolerations,dns,infraID,clusterID,networking.apiServer.allowedCIDRBlocks}
            - spec.configuration.{apiServer,authentication,featureGate,ingress,network,oauth,operatorhub,scheduler}
            - spec.platform.aws.{cloudProviderConfig,serviceEndpoints,resourceTags,additionalAllowedPrincipals,multiArch,sharedVPC}
          reach: controlPlane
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
      zeroIsAbsent: [spec, 'metadata.annotations["hypershift.openshift.io/kubevirt-vm-jsonpatch"]']
      switches: spec.operatorConfiguration.clusterNetworkOperator.{ovnKubernetesConfig,ovnKubernetesConfig.ipv6}
      unordered: spec.etcd.{managed,unmanaged}.{shards,shards[].resources}
      defaults:
        - {path: spec.secretEncryption.kms.azure.keyVaultType, value: KeyVault}
        - {path: spec.platform.aws.endpointAccess, value: Public}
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
      # With neither a size nor an autoscaler, a pool that has nodes is taken to zero. A manifest in
      # Git has no status, and may only leave the size to `kubectl scale`.
      asked: [spec.replicas, {cel: "has(spec.autoScaling) || status.?replicas.orValue(0) == 0 ? '' : 0"}]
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
        - metadata.annotations["hypershift.openshift.io/{ec2-instance-metadata-http-tokens,haproxy-image,kubevirt-vm-jsonpatch}"]
      scale: spec.{replicas,autoScaling}
      repair: spec.{nodeDrainTimeout,nodeVolumeDetachTimeout,pausedUntil,management.replace,management.inPlace,management.autoRepair}
      cosmetic: spec.{nodeLabels,taints,platform.aws.resourceTags}
    effects:
      inPlace: spec.management[upgradeType=InPlace]
      fields:
        - path: &tokens 'metadata.annotations["hypershift.openshift.io/ec2-instance-metadata-http-tokens"]'
          reach: none
          when: {cel: "metadata.?annotations[?'hypershift.openshift.io/ec2-instance-metadata-http-tokens'].orValue('') != 'required'"}
          unless: metadata.annotations[hypershift.openshift.io/ec2-instance-metadata-http-tokens=required]
        # This condition names the image that the operator has picked.
        - path: spec.platform.aws.ami
          reach: none
          unless:
            cel: >-
              oldSpec.?platform.?aws.?ami.orValue('') != '' || !status.?conditions.orValue([]).exists(c,
              c.type == 'ValidPlatformImage' && c.?message.orValue('').contains('"' + spec.platform.aws.ami + '"'))
        - path: spec.platform.aws.instanceProfile
          reach: perhaps
          when: spec.management[upgradeType=Replace]
          unless:
            cel: >-
              has(spec.platform.aws.instanceProfile) == has(oldSpec.platform.aws.instanceProfile) ||
              !spec.platform.aws.?instanceProfile.orValue(oldSpec.platform.aws.?instanceProfile.orValue('')).endsWith('-worker-profile')
          reason: this may be the default, which is the cluster's infraID with -worker-profile
        - path: [spec.platform, *tokens, 'metadata.annotations["hypershift.openshift.io/kubevirt-vm-jsonpatch"]']
          reach: replaced
        - path: spec.config
          reach: perhaps
          unless: {cel: "size(spec.?config.orValue([])) != size(oldSpec.?config.orValue([]))"}
          reason: only the content of these ConfigMaps counts, and it may be the same
        - {path: spec.tuningConfig, reach: perhaps, reason: only a tuning that needs a restart rolls nodes}
    immutable:
      - always: spec.{clusterName,arch,platform.type,management.upgradeType}
        onceSet: spec.platform.azure.subnetID
        neverRemoved: spec.osImageStream
      - always: spec.osImageStream.name
        when: spec.osImageStream[name=rhel-10]
        unless: {cel: "spec.?osImageStream.?name.orValue('rhel-9') != 'rhel-9'"}
      - always: spec.management.replace
        when: spec.management[upgradeType=Replace]
        unless: {cel: "spec.management.?replace.?strategy.orValue('') != 'RollingUpdate' || has(spec.management.replace.rollingUpdate)"}
        stops: its operator would stop reconciling it, since the strategy RollingUpdate needs rollingUpdate
        advice: keep rollingUpdate with maxSurge and maxUnavailable, or remove all of replace to get the defaults
    compare:
      # The operator sorts them before it hashes them.
      unordered: spec.{config,tuningConfig}
      zeroCounts:
        "*":
          - spec.{replicas,autoScaling}
          - spec.platform.{aws.rootVolume.encrypted,kubevirt.attachDefaultNetwork,kubevirt.nodeSelector}
      zeroIsAbsent:
        - spec.platform.aws.{ami,imageType,instanceProfile,placement,rootVolume}
        - metadata.annotations["hypershift.openshift.io/{haproxy-image,kubevirt-vm-jsonpatch}"]
      defaults:
        - {path: spec.arch, value: amd64}
        - {path: spec.platform.aws.imageType, value: Linux}
        - {path: spec.platform.aws.rootVolume.type, value: gp3}
        - {path: spec.platform.kubevirt.attachDefaultNetwork, value: true}
