- name: a cluster with only a deferred pool left
  state: &deferred [topology, topology-md-0-upgrading, topology-md-1-deferred]
  edit: {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: warn
  rules: [rollout-in-progress]
- {name: scaling the deferred pool, state: *deferred, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.replicas: 2}}, verdict: allow}
- name: a pool held by an earlier entry
  state: *deferred
  given:
    Cluster/prod:
      spec.topology.workers.machineDeployments.0.metadata.annotations: {topology.cluster.x-k8s.io/hold-upgrade-sequence: ""}
      spec.topology.workers.machineDeployments.1.metadata: null
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.failureDomain: b}}
  verdict: warn
  rules: [rollout-in-progress]
- name: a queue behind an OnDelete pool
  state: [topology, topology-md-0-upgrading]
  given: {MachineDeployment/prod-md-0: {spec.rollout.strategy.type: OnDelete}}
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.failureDomain: b}}
  verdict: warn
  rules: [rollout-in-progress]
- name: paused before any machine moved
  state: [topology, topology-requested]
  given: {Cluster/prod: {spec.paused: true}}
  edit: {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: warn
  rules: [rollout-in-progress]
- name: a pause halfway is no way round
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading]
  given: {Cluster/edge: {spec.paused: true}, MachineDeployment/workers: {spec.paused: true}}
  edit: {MachineDeployment/workers: {spec.replicas: 3}}
  verdict: deny
  rules: [pool-upgrading]
- name: a pause in the same edit is no way round
  state: [hypershift, hypershift-pool-upgrading]
  edit: {NodePool/workers-1: {spec.pausedUntil: "true", spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- name: a pause that has yet to end
  state: [hypershift]
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33", spec.pausedUntil: "2026-03-03T12:00:00Z"}}
  scale: {NodePool/workers-1: 4}
  verdict: allow
- name: a pause that has ended
  state: [hypershift]
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33", spec.pausedUntil: "2026-03-01T12:00:00Z"}}
  scale: {NodePool/workers-1: 4}
  verdict: deny
  rules: [pool-upgrading]
- name: a pool that asks for more than its control plane
  state: [standalone]
  given: {MachineDeployment/workers: {spec.template.spec.version: v1.34.1}}
  edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}
  verdict: allow
- name: another template while rolling
  state: [standalone]
  given: &rolling {MachineDeployment/workers: {status.conditions: [{type: RollingOut, status: "True"}]}}
  edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}
  verdict: warn
  rules: [rollout-in-progress]
- {name: scaling while rolling, state: [standalone], given: *rolling, scale: {MachineDeployment/workers: 3}, verdict: allow}
- name: a policy that refuses edits while rolling
  state: [tanzu]
  given: {MachineDeployment/legacy-md-0: {status.updatedReplicas: 0}}
  policy: {rules: {rollout-in-progress: deny}}
  edit: {MachineDeployment/legacy-md-0: {spec.template.spec.infrastructureRef.name: other}}
  verdict: deny
  rules: [rollout-in-progress]
- name: that policy, and the rollback of a paused pool
  state: [standalone, standalone-workers-behind]
  given: {MachineDeployment/workers: {spec.paused: true, spec.template.spec.version: v1.34.1}}
  policy: {rules: {rollout-in-progress: deny}}
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.4}}
  verdict: warn
  rules: [rollout-in-progress]

# What an edit lets go on is in its plan.
- name: a deferral is lifted
  state: *deferred
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.metadata: null}}
  verdict: allow
  plan: ["replace 1 prod-md-1: its upgrade to v1.34.1 goes on"]
- name: a pool is resumed halfway
  state: &halfway [standalone, standalone-workers-behind, standalone-workers-upgrading]
  given: {MachineDeployment/workers: {spec.paused: true}}
  edit: &resume {MachineDeployment/workers: {spec.paused: false}}
  verdict: allow
  plan: ["replace 1 workers: its upgrade to v1.34.1 goes on"]
- {name: a pool is resumed in a paused cluster, state: *halfway, given: {Cluster/edge: {spec.paused: true}, MachineDeployment/workers: {spec.paused: true}}, edit: *resume, verdict: allow, plan: []}
- {name: a settled pool is resumed, state: [standalone], given: {MachineDeployment/workers: {spec.paused: true}}, edit: *resume, verdict: allow, plan: []}
- {name: a timeout for a pool that moves already, state: *halfway, edit: {MachineDeployment/workers: {spec.template.spec.deletion.nodeDrainTimeoutSeconds: 60}}, verdict: allow, plan: []}
- name: OnDelete is given up
  state: *halfway
  given: {MachineDeployment/workers: {spec.rollout.strategy.type: OnDelete}}
  edit: {MachineDeployment/workers: {spec.rollout.strategy.type: RollingUpdate}}
  verdict: allow
  plan: ["replace 1 workers: its upgrade to v1.34.1 goes on"]
- name: a rolling pool is resumed
  state: [standalone]
  given: {MachineDeployment/workers: {spec.paused: true, status.conditions: [{type: RollingOut, status: "True"}]}}
  edit: *resume
  verdict: allow
  plan: ["may-replace 2 workers: its rollout goes on (some of them may be done already)"]
- name: OnDelete is given up by a pool that rolls
  state: [standalone]
  given: {MachineDeployment/workers: {spec.rollout.strategy.type: OnDelete, status.conditions: [{type: RollingOut, status: "True"}]}}
  edit: {MachineDeployment/workers: {spec.rollout.strategy.type: RollingUpdate}}
  verdict: allow
  plan: ["may-replace 2 workers: its rollout goes on (some of them may be done already)"]
- name: a control plane loses its pause annotation
  state: [standalone]
  given: {KubeadmControlPlane/edge: {spec.version: v1.34.1, metadata.annotations: {cluster.x-k8s.io/paused: ""}}}
  edit: {KubeadmControlPlane/edge: {metadata.annotations: null}}
  verdict: allow
  plan: ["replace 1 edge: its upgrade to v1.34.1 goes on"]
