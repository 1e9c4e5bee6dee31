# Karpenter's pools show no upgrade of their own: they follow the cluster that stores them, or a hold.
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
      zeroCounts: {"*": "spec.{replicas,limits}"}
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
        - path: spec.{ami,subnet,securityGroup,capacityReservation}SelectorTerms
          reach: perhaps
          reason: nodes are replaced only if AWS resolves the terms otherwise than before
    compare:
      unordered: spec.{amiSelectorTerms,subnetSelectorTerms,securityGroupSelectorTerms,capacityReservationSelectorTerms,blockDeviceMappings}
    secrets: spec.userData
