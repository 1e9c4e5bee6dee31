- {name: a settled ROSA pool is scaled, state: [rosa], scale: &more {MachinePool/rosa: 3}, verdict: allow}
- {name: a settled ROSA pool takes the next minor, state: [rosa], edit: &next {ROSAMachinePool/rosa: {spec.version: 4.18.9}}, verdict: allow}
- {name: a ROSA pool goes a patch past its control plane, state: [rosa], edit: {ROSAMachinePool/rosa: {spec.version: 4.18.10}}, verdict: deny, rules: [version-skew]}
- {name: a ROSA control plane goes two minors past its pool, state: [rosa], edit: &control-plane {ROSAControlPlane/rosa: {spec.version: 4.19.3}}, verdict: allow}
- {name: a ROSA control plane goes three minors past its pool, state: [rosa], given: {ROSAMachinePool/rosa: {spec.version: 4.16.40}}, edit: *control-plane, verdict: deny, rules: [version-skew]}
- {name: a ROSA cluster is renamed, state: [rosa], edit: {ROSAControlPlane/rosa: {spec.rosaClusterName: other}}, verdict: deny, rules: [immutable-change]}
- {name: a ROSA pool gets a security group, state: [rosa], edit: {ROSAMachinePool/rosa: {spec.additionalSecurityGroups: [sg-1]}}, verdict: deny, rules: [immutable-change]}

- name: the ROSA incident, through the MachinePool
  state: [rosa]
  given: &started
    ROSAMachinePool/rosa:
      spec.version: 4.17.31
      status.conditions: [{type: RosaMachinePoolUpgrading, status: "True", reason: started, lastTransitionTime: "2026-03-02T09:00:00Z"}]
  scale: *more
  verdict: deny
  rules: [pool-upgrading]
- {name: the ROSA incident through autoscaling, state: [rosa], given: *started, edit: {ROSAMachinePool/rosa: {spec.autoscaling: {minReplicas: 2, maxReplicas: 6}}}, verdict: deny, rules: [pool-upgrading]}
- {name: a ROSA pool gets a second version in mid-upgrade, state: [rosa], given: *started, edit: *next, verdict: deny, rules: [pool-upgrading]}
- {name: a ROSA pool gets a drain timeout in mid-upgrade, state: [rosa], given: *started, edit: {ROSAMachinePool/rosa: {spec.nodeDrainGracePeriod: 10m}}, verdict: allow}
- {name: the provider scales an upgrading ROSA pool, state: [rosa], given: *started, as: "capa-system:capa-controller-manager", scale: *more, verdict: allow}
- {name: a ROSA pool is scaled before its condition shows, state: [rosa], given: *next, scale: *more, verdict: deny, rules: [pool-upgrading]}
- name: a ROSA pool that is too unready to upgrade is scaled
  state: [rosa]
  given:
    ROSAMachinePool/rosa:
      spec.version: 4.17.31
      status.conditions: [{type: RosaMachinePoolReady, status: "False", lastTransitionTime: "2026-03-02T09:00:00Z"}]
  scale: *more
  verdict: allow
- name: a ROSA pool is scaled while its upgrade is delayed
  state: [rosa]
  given:
    ROSAMachinePool/rosa:
      spec.version: 4.17.31
      status.conditions: [{type: RosaMachinePoolUpgrading, status: "True", reason: delayed, lastTransitionTime: "2026-02-27T09:00:00Z"}]
  scale: *more
  verdict: deny
  rules: [pool-upgrading]
- name: a ROSA version that could not be scheduled is taken back
  state: [rosa]
  given:
    ROSAControlPlane/rosa:
      spec.version: 4.18.99
      status.conditions: [{type: ROSAControlPlaneUpgrading, status: "False", reason: failed, lastTransitionTime: "2026-03-02T11:58:00Z"}]
  edit: {ROSAControlPlane/rosa: {spec.version: 4.18.9}}
  verdict: warn
  rules: [rollout-in-progress]

- name: the ROSA incident, with the cluster paused
  state: [rosa]
  given: {<<: *started, Cluster/rosa: &paused {spec.paused: true}}
  scale: *more
  verdict: deny
  rules: [pool-upgrading]
- name: a ROSA version that a pause keeps from the service
  state: [rosa]
  given: {ROSAMachinePool/rosa: {spec.version: 4.17.31, status.availableUpgrades: [4.17.31]}, Cluster/rosa: *paused}
  scale: *more
  verdict: allow
