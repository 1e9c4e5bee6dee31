# The kinds of any provider that has no entry of its own, as far as Cluster API's contract tells.
# Such a kind is followed once a cluster, class or pool names one of its objects. A missing guard
# never holds up its writes, since its controller's account is not known.
name: cluster-api-contract

kinds:
  - {kind: "*Template", extends: template}
  - {kind: "*Template", extends: template, group: bootstrap.cluster.x-k8s.io, freeText: spec}
  - {kind: "*Template", extends: template, group: controlplane.cluster.x-k8s.io}
  - {kind: "*ManagedControlPlane", extends: cloud-control-plane, group: infrastructure.cluster.x-k8s.io}

  # A Cluster's infrastructure: its network and load balancer, without which no machine works.
  - kind: "*Cluster"
    extends: template
    freeText: spec
    edits: {rollout: null, classRollout: null, cosmetic: spec}
    effects: {takesMachines: {cel: "true"}}

  # The contract names none of its settings, so most edits in mid-upgrade get only a warning.
  - kind: "*MachinePool"
    extends: pool-half
    edits: {rollout: spec.template}

  # A MachinePool names one live bootstrap config, from which each new machine is made.
  - kind: "*Config"
    extends: template
    group: bootstrap.cluster.x-k8s.io
    freeText: spec
    # Every other machine has a config of its own, and those are many.
    labelSelector: "!cluster.x-k8s.io/set-name,!cluster.x-k8s.io/control-plane"
    generatedLabels: [inherited, cluster.x-k8s.io/set-name, cluster.x-k8s.io/control-plane]
    edits:
      classRollout: null
      # Its controller renews the token here.
      cosmetic: spec.joinConfiguration.discovery
