# wide-rollout
- name: a class edit that rolls two clusters
  state: &two [topology, topology-second-cluster]
  edit: &class {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: gpu}}
  verdict: warn
  rules: [wide-rollout]
- {name: a class edit that rolls one, state: [topology], edit: *class, verdict: allow}
- {name: two clusters where one is allowed, state: *two, policy: {limits: {clustersPerEdit: 1}}, edit: *class, verdict: deny, rules: [wide-rollout]}
- {name: exactly what the limits allow, state: *two, policy: {limits: {clustersPerEdit: 2, machinesPerEdit: 3}}, edit: *class, verdict: allow}
- {name: one machine too many, state: *two, policy: {limits: {machinesPerEdit: 2}}, edit: *class, verdict: deny, rules: [wide-rollout]}
- name: one pool with too many machines
  state: [standalone]
  policy: {limits: {machinesPerEdit: 1}}
  edit: &template {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}
  verdict: deny
  rules: [wide-rollout]
- {name: a topology's upgrade with too many machines, state: [topology], policy: &small {limits: {machinesPerEdit: 3}}, edit: {Cluster/prod: {spec.topology.version: v1.34.1}}, verdict: deny, rules: [wide-rollout]}
- {name: the same with one pool deferred, state: [topology], policy: *small, edit: {Cluster/prod: {spec.topology.version: v1.34.1, spec.topology.workers.machineDeployments.1.metadata.annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}}, verdict: allow}
- {name: a limit counts only its scope, state: *two, policy: {scope: {clusterLabels: {tier: test}}, limits: {machinesPerEdit: 1}}, edit: *class, verdict: allow}

# too-many-rollouts
- name: the one slot is taken
  state: &busy [standalone, hypershift, hypershift-pool-upgrading]
  policy: &one {limits: {clustersAtOnce: 1}}
  edit: *template
  verdict: deny
  rules: [too-many-rollouts]
- {name: a second slot is free, state: *busy, policy: {limits: {clustersAtOnce: 2}}, edit: *template, verdict: allow}
- {name: the busy cluster is outside the scope, state: *busy, policy: {<<: *one, scope: {namespaces: ["ed*"]}}, edit: *template, verdict: allow}
- {name: a stalled cluster keeps its slot, state: [standalone, hypershift, hypershift-pool-stalled], policy: *one, edit: *template, verdict: deny, rules: [too-many-rollouts]}
- name: a rolling cluster has a slot
  state: [standalone, topology]
  given: &rolling {MachineDeployment/gpu: {status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:50:00Z"}]}}
  policy: *one
  edit: &upgrade {Cluster/prod: {spec.topology.version: v1.34.1}}
  verdict: deny
  rules: [too-many-rollouts]
- {name: and needs no second one for another pool, state: [standalone], given: *rolling, policy: *one, edit: *template, verdict: allow}
- {name: one edit that could never fit, state: *two, policy: *one, edit: *class, verdict: deny, rules: [too-many-rollouts, wide-rollout]}

# outside-window. 2026-03-02 is a Monday, when New York is five hours behind UTC.
- name: a second before a window
  state: [standalone]
  policy: &nights {windows: [{schedule: "0 22 * * Mon-Thu", duration: 6h, timeZone: America/New_York}]}
  now: "2026-03-03T02:59:59Z"
  edit: *template
  verdict: deny
  rules: [outside-window]
- {name: as it opens, state: [standalone], policy: *nights, now: "2026-03-03T03:00:00Z", edit: *template, verdict: allow}
- {name: past midnight into a Friday, state: [standalone], policy: *nights, now: "2026-03-06T08:59:59Z", edit: *template, verdict: allow}
- {name: as it closes, state: [standalone], policy: *nights, now: "2026-03-06T09:00:00Z", edit: *template, verdict: deny, rules: [outside-window]}
- name: the second of two windows
  state: [standalone]
  policy: {windows: [{schedule: "0 22 * * *", duration: 1h}, {schedule: "0 11 * * 1", duration: 2h}]}
  now: &noon "2026-03-02T12:00:00Z"
  edit: *template
  verdict: allow
- {name: no windows, state: [standalone], policy: {windows: []}, now: *noon, edit: *template, verdict: allow}
- name: in spring, before the skipped hour is made up
  state: [standalone]
  policy: &spring {windows: [{schedule: "30 2 * * *", duration: 1h, timeZone: America/New_York}]}
  now: "2026-03-08T07:29:00Z"
  edit: *template
  verdict: deny
  rules: [outside-window]
- {name: in spring a skipped opening comes an hour later, state: [standalone], policy: *spring, now: "2026-03-08T08:29:00Z", edit: *template, verdict: allow}
- name: in autumn, at the first pass of the repeated hour
  state: [standalone]
  policy: &autumn {windows: [{schedule: "0 1 * * *", duration: 1h, timeZone: America/New_York}]}
  now: "2026-11-01T05:30:00Z"
  edit: *template
  verdict: allow
- {name: in autumn a window does not open twice, state: [standalone], policy: *autumn, now: "2026-11-01T06:30:00Z", edit: *template, verdict: deny, rules: [outside-window]}

# change-freeze
- name: a freeze outranks an open window
  state: [standalone]
  policy: &frozen
    <<: *nights
    freezes: [{from: "2026-03-03T04:00:00Z", until: "2026-03-04T04:00:00Z", reason: stocktaking}]
  now: "2026-03-03T04:00:00Z"
  edit: *template
  verdict: deny
  rules: [change-freeze]
- {name: just before a freeze, state: [standalone], policy: *frozen, now: "2026-03-03T03:59:59Z", edit: *template, verdict: allow}
- {name: as a freeze ends, state: [standalone], policy: *frozen, now: "2026-03-04T04:00:00Z", edit: *template, verdict: allow}
- name: a class edit that reaches one frozen cluster
  state: *two
  policy: {scope: {clusterLabels: {tier: test}}, freezes: &freeze [{until: "2026-03-04T00:00:00Z"}]}
  edit: *class
  verdict: deny
  rules: [change-freeze, wide-rollout]
- name: the same, where that cluster's policy only warns
  state: *two
  policy: {scope: {clusterLabels: {tier: test}}, freezes: *freeze, mode: warn}
  edit: *class
  verdict: warn
  rules: [change-freeze, wide-rollout]
- name: a freeze that picks the edited cluster by its own labels
  state: *two
  policy: {scope: {matchLabels: {tier: test}}, freezes: *freeze}
  edit: {Cluster/test: {spec.topology.version: v1.34.1}}
  verdict: deny
  rules: [change-freeze]

# With every brake on, and the one slot taken by a HostedCluster.
- name: all four at once
  state: *busy
  policy: &shut {<<: *nights, limits: {clustersAtOnce: 1, machinesPerEdit: 1}, freezes: *freeze}
  now: *noon
  edit: *template
  verdict: deny
  rules: &all [change-freeze, outside-window, too-many-rollouts, wide-rollout]
- name: the override lifts them all
  <<: &braked {state: *busy, policy: *shut, now: *noon}
  given: {MachineDeployment/workers: {metadata.annotations: {upgrade-guard.dev/override: urgent fix, upgrade-guard.dev/override-until: "2026-03-02T13:00:00Z"}}}
  edit: *template
  verdict: warn
  rules: *all
- name: each can be tuned
  <<: *braked
  policy: {<<: *shut, rules: {change-freeze: warn, outside-window: "off", too-many-rollouts: "off", wide-rollout: "off"}}
  edit: *template
  verdict: warn
  rules: [change-freeze]
- {name: scaling, <<: *braked, scale: {MachineDeployment/workers: 9}, verdict: allow}
- {name: a repair, <<: *braked, edit: {MachineDeployment/workers: {spec.paused: true}}, verdict: allow}
- {name: a new pool, <<: *braked, create: {MachineDeployment/gpu: {}}, verdict: allow}
- {name: deleting a pool, <<: *braked, delete: MachineDeployment/gpu, verdict: deny, rules: [change-freeze, outside-window, wide-rollout, deletes-machines]}
- {name: taking a pool out of a topology, <<: *braked, state: [topology], edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1: null}}, verdict: deny, rules: [change-freeze, outside-window, deletes-machines]}
- {name: a controller, <<: *braked, as: "capi-system:capi-manager", edit: *template, verdict: allow}
- name: fixing a rollout that has begun
  <<: *braked
  given: *rolling
  edit: {MachineDeployment/gpu: {spec.template.spec.infrastructureRef.name: workers-v2}}
  verdict: warn
  rules: [rollout-in-progress]
- name: the fix of a stalled upgrade
  <<: *braked
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, standalone-workers-stalled, hypershift, hypershift-pool-upgrading]
  edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: warn
  rules: [pool-upgrading]
- name: a rollback
  <<: *braked
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, hypershift, hypershift-pool-upgrading]
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.4}}
  verdict: warn
  rules: [pool-upgrading, version-downgrade]
- name: a pool follows a control plane that is upgrading
  <<: *braked
  state: [standalone, standalone-control-plane-upgrading, hypershift, hypershift-pool-upgrading]
  as: flux
  edit: &follow {MachineDeployment/workers: {spec.template.spec: {version: v1.34.1, infrastructureRef: {name: workers-v2}}}}
  verdict: warn
  rules: [cluster-upgrading]
- name: a pool follows a control plane that has just finished
  <<: *braked
  state: &behind [standalone, standalone-workers-behind, hypershift, hypershift-pool-upgrading]
  given: {Machine/edge-a: {metadata.creationTimestamp: "2026-03-01T12:00:01Z"}}
  edit: *follow
  verdict: allow
- name: a pool that catches up a day later starts anew
  <<: *braked
  state: *behind
  given: {Machine/edge-a: {metadata.creationTimestamp: "2026-03-01T12:00:00Z"}}
  edit: *follow
  verdict: deny
  rules: *all
- name: a NodePool follows its HostedCluster
  <<: *braked
  state: [hypershift]
  given: {HostedCluster/prod: {status.version.history.0.completionTime: "2026-03-02T09:30:00Z"}}
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33-multi"}}
  verdict: allow
