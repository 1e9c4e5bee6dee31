# rollout.after, at noon on a Monday. The machines of the pool workers are from January, but for one.
- name: a time in the past
  state: [standalone]
  given: &one-is-newer {Machine/workers-a: {metadata.creationTimestamp: "2026-02-20T09:00:00Z"}}
  edit: {MachineDeployment/workers: {spec.rollout.after: "2026-02-10T00:00:00Z"}}
  verdict: allow
  plan: ["replace 1 workers: spec.rollout.after changes"]
- name: a time before every machine, in a freeze
  state: [standalone]
  policy: &frozen-now {freezes: [{until: "2026-03-03T00:00:00Z"}]}
  edit: {MachineDeployment/workers: {spec.rollout.after: "2026-01-01T00:00:00Z"}}
  verdict: allow
  plan: []
- {name: a time in the past in a freeze, state: [standalone], policy: *frozen-now, edit: {MachineDeployment/workers: {spec.rollout.after: "2026-02-10T00:00:00Z"}}, verdict: deny, rules: [change-freeze]}
- {name: scheduled for after the freeze, state: [standalone], given: *one-is-newer, policy: *frozen-now, now: &noon "2026-03-02T12:00:00Z", edit: &tuesday {MachineDeployment/workers: {spec.rollout.after: "2026-03-03T22:30:00Z"}}, verdict: allow, plan: ["replace 2 workers: spec.rollout.after changes"]}
- name: the same with a template that rolls now
  state: [standalone]
  policy: *frozen-now
  now: *noon
  edit: {MachineDeployment/workers: {spec.rollout.after: "2026-03-03T22:30:00Z", spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [change-freeze]
- {name: scheduled into a freeze, state: [standalone], policy: &frozen-later {freezes: [{from: "2026-03-03T12:00:00Z", until: "2026-03-05T00:00:00Z"}]}, now: *noon, edit: *tuesday, verdict: deny, rules: [change-freeze]}
- name: scheduled into a freeze on a pool that is rolling
  state: [standalone]
  given: {MachineDeployment/workers: {status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:55:00Z"}]}}
  policy: *frozen-later
  now: *noon
  edit: *tuesday
  verdict: deny
  rules: [change-freeze, rollout-in-progress]
- {name: scheduled into a freeze through a topology, state: [topology], policy: *frozen-later, now: *noon, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.rollout.after: "2026-03-03T22:30:00Z"}}, verdict: deny, rules: [change-freeze]}
- {name: scheduled into a window, state: [standalone], policy: &nights {windows: [{schedule: "0 22 * * *", duration: 2h}]}, now: *noon, edit: *tuesday, verdict: allow}
- {name: scheduled between two windows, state: [standalone], policy: *nights, now: "2026-03-02T22:30:00Z", edit: {KubeadmControlPlane/edge: {spec.rollout.after: "2026-03-03T12:00:00Z"}}, verdict: deny, rules: [outside-window]}
- {name: scheduled while every slot is taken, state: [standalone, hypershift, hypershift-pool-upgrading], policy: {limits: {clustersAtOnce: 1}}, now: *noon, edit: *tuesday, verdict: deny, rules: [too-many-rollouts]}
- name: a start while another cluster's scheduled rollout has the slot
  state: [standalone, hypershift]
  given: *tuesday
  policy: &one-at-a-time {limits: {clustersAtOnce: 1}}
  now: *noon
  edit: &start {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33-multi"}}
  verdict: deny
  rules: [too-many-rollouts]
- {name: a start once that time is past and nothing rolls, state: [standalone, hypershift], given: *tuesday, policy: *one-at-a-time, now: "2026-03-05T12:00:00Z", edit: *start, verdict: allow}
- {name: put off under a hold, state: [standalone, held-workers], given: {MachineDeployment/workers: {spec.rollout.after: "2026-03-02T22:30:00Z"}}, now: *noon, edit: *tuesday, verdict: allow}
- {name: brought forward under a hold, state: [standalone, held-workers], given: {MachineDeployment/workers: {spec.rollout.after: "2026-03-09T22:30:00Z"}}, now: *noon, edit: *tuesday, verdict: deny, rules: [held]}
- {name: put off into a freeze, state: [standalone], given: {MachineDeployment/workers: {spec.rollout.after: "2026-03-02T22:30:00Z"}}, policy: *frozen-later, now: *noon, edit: *tuesday, verdict: deny, rules: [change-freeze]}

# A pause with an end is a schedule too.
- name: a pause that is cut short to end in a freeze
  state: [hypershift]
  given: &pending {NodePool/workers-1: {spec.pausedUntil: "true", spec.release.image: "registry.example/release:4.15.33-multi"}}
  policy: *frozen-later
  now: *noon
  edit: &until-tuesday {NodePool/workers-1: {spec.pausedUntil: "2026-03-03T22:30:00Z"}}
  verdict: deny
  rules: [change-freeze]
- {name: a pause that is cut short to end after a freeze, state: [hypershift], given: *pending, policy: *frozen-now, now: *noon, edit: *until-tuesday, verdict: allow}
- {name: a pause that is cut short with nothing pending, state: [hypershift], given: {NodePool/workers-1: {spec.pausedUntil: "true"}}, policy: *frozen-later, now: *noon, edit: *until-tuesday, verdict: allow, plan: []}

# A pause holds a rollout back past its time.
- name: resuming a pool whose time has come, in a freeze
  state: [standalone]
  given: {MachineDeployment/workers: &overdue {spec.paused: true, spec.rollout.after: "2026-02-10T00:00:00Z"}}
  policy: *frozen-now
  edit: &resume {MachineDeployment/workers: {spec.paused: false}}
  verdict: deny
  rules: [change-freeze]
  plan: ["replace 2 workers: the time for its rollout has come"]
- {name: resuming it once a machine is newer, state: [standalone], given: {<<: *one-is-newer, MachineDeployment/workers: *overdue}, policy: *frozen-now, edit: *resume, verdict: allow, plan: ["replace 1 workers: the time for its rollout has come"]}
- {name: resuming a pool whose machines are all newer than its time, state: [standalone], given: {MachineDeployment/workers: {spec.paused: true, spec.rollout.after: "2026-01-01T00:00:00Z"}}, policy: *frozen-now, edit: *resume, verdict: allow, plan: []}
- {name: resuming a pool and taking its time back, state: [standalone], given: {MachineDeployment/workers: *overdue}, policy: *frozen-now, edit: {MachineDeployment/workers: {spec.paused: false, spec.rollout.after: null}}, verdict: allow, plan: []}
