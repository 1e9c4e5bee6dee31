- name: the fix for a failed machine
  state: &failed [standalone, standalone-workers-behind, standalone-workers-upgrading, standalone-workers-stalled]
  edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: warn
  rules: [pool-upgrading]
- {name: a later patch, state: *failed, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.34.2}}, verdict: warn, rules: [pool-upgrading]}
- {name: an earlier patch, state: *failed, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.34.0}}, verdict: deny, rules: [pool-upgrading]}
- {name: scaling a stalled Cluster API pool, state: *failed, scale: {MachineDeployment/workers: 3}, verdict: warn, rules: [pool-upgrading]}
- {name: deleting the template that it stalled on, state: *failed, delete: VSphereMachineTemplate/workers-v2, verdict: warn, rules: [template-in-use]}
- name: scaling a stalled NodePool
  state: &quiet [hypershift, hypershift-pool-stalled]
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- {name: another instance type, state: *quiet, edit: {NodePool/workers-1: {spec.platform.aws.instanceType: m6i.large}}, verdict: warn, rules: [pool-upgrading]}
- name: another instance type under a more patient policy
  state: *quiet
  policy: {stalledAfter: 4h}
  edit: {NodePool/workers-1: {spec.platform.aws.instanceType: m6i.large}}
  verdict: deny
  rules: [pool-upgrading]
- name: correcting a release that does not exist
  state: [hypershift]
  given: &mistyped
    NodePool/workers-1:
      spec.release.image: registry.example/release:4.15.31
      status.conditions.1: {type: ValidReleaseImage, status: "False", message: manifest unknown}
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.30"}}
  verdict: warn
  rules: [rollout-in-progress]
- {name: undoing a release that does not exist, state: [hypershift], given: *mistyped, edit: {NodePool/workers-1: &undo {spec.release.image: "registry.example/release:4.15.14-multi"}}, verdict: warn, rules: [rollout-in-progress]}
- {name: a scale riding on that, state: [hypershift], given: *mistyped, edit: {NodePool/workers-1: {<<: *undo, spec.replicas: 4}}, verdict: warn, rules: [rollout-in-progress]}
- name: undoing a release that the pool has begun on
  state: [hypershift]
  given:
    NodePool/workers-1:
      spec.release.image: registry.example/release:4.15.31
      status.conditions: [{type: UpdatingVersion, status: "True"}, {type: ValidMachineConfig, status: "False", message: no such ConfigMap}]
  edit: {NodePool/workers-1: *undo}
  verdict: deny
  rules: [pool-upgrading]
- name: undoing a control plane's upgrade that was blocked
  state: [hypershift]
  given:
    HostedCluster/prod:
      spec.release.image: registry.example/release:4.16.5-multi
      status.conditions: [{type: Progressing, status: "False", reason: Blocked, message: not upgradeable}]
  edit: {HostedCluster/prod: {spec.release.image: "registry.example/release:4.15.33-multi"}}
  verdict: warn
  rules: [rollout-in-progress]
- name: an update in place has failed
  state: [hypershift]
  given:
    NodePool/workers-1:
      spec.release.image: registry.example/release@sha256:unlisted
      status.conditions.0: {reason: InplaceUpgradeFailed, message: Node a is degraded}
  edit: {NodePool/workers-1: {spec.config: [{name: fixed}]}}
  verdict: warn
  rules: [pool-upgrading]
- name: a variable of a stalled topology
  state: &topology [topology, topology-md-0-upgrading, topology-md-0-stalled]
  edit: {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: warn
  rules: [cluster-upgrading]
- {name: a later patch of a stalled topology, state: *topology, edit: {Cluster/prod: {spec.topology.version: v1.34.2, metadata.annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ""}}}, verdict: warn, rules: [cluster-upgrading]}
- {name: the same without Cluster API's annotation, state: *topology, edit: {Cluster/prod: {spec.topology.version: v1.34.2}}, verdict: deny, rules: [cluster-upgrading, immutable-change]}
- {name: the next minor of a stalled topology, state: *topology, edit: {Cluster/prod: {spec.topology.version: v1.35.0}}, verdict: deny, rules: [cluster-upgrading]}
- {name: a pool that is queued behind it, state: *topology, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.failureDomain: b}}, verdict: warn, rules: [cluster-upgrading]}
- name: a topology that never hands the version down
  state: [topology, topology-requested]
  given:
    Cluster/prod:
      status.conditions: [{type: TopologyReconciled, status: "False", reason: ReconcileFailed, message: patch image failed, lastTransitionTime: "2026-03-02T09:00:00Z"}]
  edit: {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: warn
  rules: [cluster-upgrading]
- name: a pool whose turn has only just come
  state: &behind [standalone, standalone-workers-behind]
  given:
    MachineDeployment/workers: &asked-long-ago
      spec.template.spec.version: v1.34.1
      status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}]
    Machine/edge-a: {status.conditions: [{type: NodeHealthy, status: "True", lastTransitionTime: "2026-03-02T11:58:00Z"}]}
  edit: &other-template {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [pool-upgrading]
- {name: a pool whose turn came long ago, state: *behind, given: {MachineDeployment/workers: *asked-long-ago}, edit: *other-template, verdict: warn, rules: [pool-upgrading]}
