- name: a first machine that has booted for 10 minutes
  state: &upgrading [standalone, standalone-workers-behind, standalone-workers-upgrading]
  given: {Machine/workers-a: {metadata.creationTimestamp: "2026-03-02T11:50:00Z", status: null}}
  edit: &fix {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [pool-upgrading]
- {name: one that has for 19, state: *upgrading, given: &dead {Machine/workers-a: {status: null}}, edit: *fix, verdict: warn, rules: [pool-upgrading]}
- {name: scaling is no fix for that, state: *upgrading, given: *dead, scale: {MachineDeployment/workers: 3}, verdict: deny, rules: [pool-upgrading]}
- name: one that a health check has just remade
  state: *upgrading
  given:
    MachineDeployment/workers: {status.conditions.0.lastTransitionTime: "2026-03-02T11:25:00Z"}
    Machine/workers-a: &remade {metadata.creationTimestamp: "2026-03-02T11:58:00Z", status: null}
  edit: *fix
  verdict: warn
  rules: [pool-upgrading]
- name: a remade machine is no progress, where only its MachineSet tells the time
  state: *upgrading
  given:
    MachineDeployment/workers: {status.conditions: null}
    MachineSet/workers-old: {metadata.creationTimestamp: "2026-03-02T09:00:00Z", spec.template.spec.version: v1.34.1}
    Machine/workers-a: *remade
  scale: {MachineDeployment/workers: 3}
  verdict: warn
  rules: [pool-upgrading]
- name: a Node back from an update in place is progress
  state: *upgrading
  given:
    MachineDeployment/workers: {status.conditions.0.lastTransitionTime: "2026-03-02T09:00:00Z"}
    Machine/workers-a:
      metadata.creationTimestamp: "2026-01-05T09:00:00Z"
      status.conditions:
        - {type: NodeHealthy, status: "True", lastTransitionTime: "2026-01-05T09:05:00Z"}
        - {type: Updating, status: "False", lastTransitionTime: "2026-03-02T11:55:00Z"}
  edit: *fix
  verdict: deny
  rules: [pool-upgrading]
- name: a patch that is being put on in place
  state: [standalone]
  given:
    MachineDeployment/workers: {status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:50:00Z"}]}
    Machine/workers-a: {status.nodeInfo.kubeletVersion: v1.33.2, status.conditions: [{type: Updating, status: "True"}]}
  scale: {MachineDeployment/workers: 3}
  verdict: deny
  rules: [pool-upgrading]

- name: a topology that has just failed to reconcile
  state: &requested [topology, topology-requested]
  given: {Cluster/prod: {status.conditions: [{type: TopologyReconciled, status: "False", reason: ReconcileFailed, message: patch image failed, lastTransitionTime: "2026-03-02T11:59:00Z"}]}}
  edit: &variable {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: warn
  rules: [cluster-upgrading]
- name: a topology that an extension holds back
  state: *requested
  given: {Cluster/prod: {status.conditions: [{type: TopologyReconciled, status: "False", reason: ClusterUpgrading, message: "Following hooks are blocking upgrade: BeforeClusterUpgrade"}]}}
  edit: *variable
  verdict: warn
  rules: [rollout-in-progress]
- name: a topology whose last hook is outstanding
  state: [topology]
  given: {Cluster/prod: {status.conditions: [{type: TopologyReconciled, status: "False", reason: ClusterUpgrading, lastTransitionTime: "2026-03-02T11:30:00Z"}]}}
  edit: &next {Cluster/prod: {spec.topology.version: v1.34.1}}
  verdict: deny
  rules: [cluster-upgrading]
- name: one that has said so for hours
  state: [topology]
  given: {Cluster/prod: {status.conditions: [{type: TopologyReconciled, status: "False", reason: ClusterUpgrading, lastTransitionTime: "2026-03-02T08:30:00Z"}]}}
  edit: *next
  verdict: allow
- name: an upgrade while a new pool's first machine boots
  state: [topology]
  given: {MachineDeployment/prod-md-1: {status.readyReplicas: 0}, Machine/md-1-a: {status: null}}
  edit: *next
  verdict: warn
  rules: [not-upgradeable]
- name: a pool is added while a hook holds the upgrade back
  state: *requested
  given: {Cluster/prod: {status.conditions: [{type: TopologyReconciled, status: "False", reason: LifecycleHookBlocking}]}}
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.2: {name: extra, class: worker}}}
  verdict: warn
  rules: [rollout-in-progress]
- name: a certificate trigger is taken away in mid-upgrade
  state: [standalone, standalone-control-plane-upgrading]
  given: {KubeadmControlPlane/edge: {spec.rollout.before.certificatesExpiryDays: 21}}
  edit: {KubeadmControlPlane/edge: {spec.rollout: null}}
  verdict: allow
