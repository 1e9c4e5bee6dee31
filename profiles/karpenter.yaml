# Karpenter's pools show no upgrade of their own: they are judged by the cluster that stores them, or a hold.
name: karpenter
marks:
  restoreLabel: velero.io/restore-name

kinds:
  - group: karpenter.sh
    kind: NodePool
    role: pool
    clusterScoped: true
    scale: true
    local: true
    links: {templates: spec.template.spec.nodeClassRef}
    replicas: {asked: spec.replicas, current: status.nodes}
    signals:
      parked:
        - when:
            cel: >-
              spec.?disruption.?budgets.orValue([]).exists(b, b.?nodes.orValue('') in ['0', '0%'] &&
              'Drifted' in b.?reasons.orValue(['Drifted']) && !has(b.schedule))
          reason: its disruption budget for drift is zero
      # A budget with a schedule may leave only one window in a week.
      stalledAfter:
        - when:
            cel: >-
              spec.?disruption.?budgets.orValue([]).exists(b, b.?nodes.orValue('') in ['0', '0%'] &&
              'Drifted' in b.?reasons.orValue(['Drifted']))
          minutes: 10080
    edits:
      rollout: spec.template
      scale: spec.{replicas,limits}
      repair: spec.disruption
      cosmetic: spec.weight
    effects:
      fields: [{path: spec.template.spec.requirements, reach: unfit}]
    immutable: [{always: "spec.template.spec.nodeClassRef.{group,kind}", presence: spec.replicas}]
    compare:
      # The hash takes in every entry of a map, and tells an empty map or list from none.
      zeroCounts: {"*": "spec.{replicas,limits,template.metadata.labels,template.metadata.annotations}"}
      zeroIsAbsent: spec.template.spec
      switches: spec.template.{metadata.labels,metadata.annotations,spec.taints,spec.startupTaints}
      defaults:
        - {path: spec.template.spec.expireAfter, value: 720h}
        - {path: spec.template.spec.expireAfter, value: 720h0m0s}
      durations: spec.{template.spec.expireAfter,template.spec.terminationGracePeriod,disruption.consolidateAfter}
      quantities: spec.limits
      unordered: spec.template.spec.{taints,startupTaints,requirements,requirements[].values}

  - group: karpenter.sh
    kind: NodeClaim
    role: machine
    clusterScoped: true
    links:
      owner: [{group: karpenter.sh, kind: NodePool, name: 'metadata.labels["karpenter.sh/nodepool"]'}]
    signals:
      started: status.nodeName
      since: status.conditions[type=Registered,status=True].lastTransitionTime
      rolling: status.conditions[type=Drifted,status=True]
      trouble: status.conditions[type={Launched,Registered,Initialized,Drained},status={False,Unknown}]
    effects: {byLabels: true}
    immutable: [{always: spec, advice: "edit its NodePool, from which Karpenter makes new claims"}]

  - group: karpenter.k8s.aws
    kind: EC2NodeClass
    resource: ec2nodeclasses
    role: template
    clusterScoped: true
    edits: {rollout: spec, cosmetic: spec.ipPrefixCount}
    effects:
      followed: true
      fields:
        # A node drifts only once its own subnet or reservation is no longer selected.
        - path: spec.subnetSelectorTerms
          reach: none
          unless: {cel: "oldSpec.?subnetSelectorTerms.orValue([]).exists(t, !(t in spec.?subnetSelectorTerms.orValue([])))"}
        - path: spec.capacityReservationSelectorTerms
          reach: none
          unless: {cel: "oldSpec.?capacityReservationSelectorTerms.orValue([]).exists(t, !(t in spec.?capacityReservationSelectorTerms.orValue([])))"}
        # Beside an alias, the CRD allows only the alias's own family, or Custom.
        - path: spec.amiFamily
          reach: none
          when: spec.amiSelectorTerms[].alias
          unless: {cel: "'Custom' in [spec.?amiFamily.orValue(''), oldSpec.?amiFamily.orValue('')]"}
        - path: spec.{ami,subnet,securityGroup,capacityReservation}SelectorTerms
          reach: perhaps
          reason: nodes are replaced only if AWS resolves the terms otherwise than before
    compare:
      zeroCounts: {"*": spec}
      zeroIsAbsent: spec.{role,metadataOptions,blockDeviceMappings[].rootVolume,amiSelectorTerms,subnetSelectorTerms,securityGroupSelectorTerms,capacityReservationSelectorTerms}
      defaults:
        - {path: spec.metadataOptions.httpEndpoint, value: enabled}
        - {path: spec.metadataOptions.httpProtocolIPv6, value: disabled}
        - {path: spec.metadataOptions.httpPutResponseHopLimit, value: 1}
        - {path: spec.metadataOptions.httpTokens, value: required}
      quantities: spec.blockDeviceMappings[].ebs.volumeSize
      unordered: spec.{amiSelectorTerms,subnetSelectorTerms,securityGroupSelectorTerms,capacityReservationSelectorTerms,blockDeviceMappings}
    secrets: spec.userData

  - group: karpenter.azure.com
    kind: AKSNodeClass
    role: template
    clusterScoped: true
    edits: {rollout: spec, cosmetic: spec.tags}
    effects: {followed: true}
    compare:
      zeroCounts: {"*": spec}
      defaults:
        - {path: spec.osDiskSizeGB, value: 128}
        - {path: spec.imageFamily, value: Ubuntu}

  # EKS Auto Mode's source is closed.
  - group: eks.amazonaws.com
    kind: NodeClass
    role: template
    clusterScoped: true
    edits: {rollout: spec}
    effects: {followed: true, doubt: EKS Auto Mode decides which settings make its nodes drift}
