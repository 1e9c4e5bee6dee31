# The EKS clusters and node groups of AWS Controllers for Kubernetes.
name: ack
controllers:
  - system:serviceaccount:ack-system:ack-eks-controller
marks:
  restoreLabel: velero.io/restore-name

bases:
  ack-eks:
    group: eks.services.k8s.aws
    version:
      asked: spec.version
      # No field says what runs. It is what was asked for while EKS is idle and has refused nothing.
      running:
        cel: |
          status.?status.orValue('') == 'ACTIVE' && !status.?conditions.orValue([]).exists(c,
            c.type == 'ACK.Terminal' && c.status == 'True' || c.type == 'ACK.ResourceSynced' && c.status != 'True')
          ? spec.?version.orValue('') : ''
      minorOnly: {cel: "true"}
    signals:
      started: {cel: "!(status.?status.orValue('CREATING') in ['CREATING', 'CREATE_FAILED'])"}
      failure: status.conditions[type=ACK.Terminal,status=True]
    edits:
      version: spec.version
      cosmetic: spec
    effects:
      takesMachines: {cel: "metadata.?annotations[?'services.k8s.aws/deletion-policy'].orValue('') != 'retain'"}
    # Nothing says what ran before, so a downgrade may be the undoing of a version that EKS refused.
    allows: {queuedEdits: true, downgrade: any}

kinds:
  - kind: Cluster
    extends: ack-eks
    role: cluster
    knownAs: spec.name
    version: {stepwise: {cel: "true"}}
    signals: {upgrading: "status[status=UPDATING]"}
    immutable: [{onceSet: spec.name}]

  - kind: Nodegroup
    extends: ack-eks
    role: pool
    links:
      cluster:
        - group: eks.services.k8s.aws
          kind: Cluster
          name: [spec.clusterRef.from.name, spec.clusterName]
          namespace: spec.clusterRef.from.namespace
    replicas: {asked: spec.scalingConfig.desiredSize}
    signals:
      # It shows for scaling too, so it proves no upgrade.
      rolling: status[status=UPDATING]
      trouble: status.health.issues[].message
    edits:
      rollout: spec.{releaseVersion,launchTemplate}
      scale: spec.scalingConfig
      repair: spec.updateConfig
    immutable:
      - whileSet: spec.{amiType,clusterName,diskSize,instanceTypes,name,nodeRole,remoteAccess,subnets}
      # The CRD lets these come and go, and the controller reads them only at creation.
      - always: spec.{amiType,capacityType,diskSize,instanceTypes,remoteAccess}
        when: status.ackResourceMetadata.arn
        ignored: true
    compare:
      zeroCounts: {"*": "spec.{scalingConfig,diskSize}"}
    allows: {stalledScale: true}
