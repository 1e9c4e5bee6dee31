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
    replicas: {asked: spec.replicas, current: status.nodes}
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
    signals: {started: status.nodeName}
    effects: {byLabels: true}
