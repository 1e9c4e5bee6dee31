# One change to a pool's machines gets one verdict, whichever object is edited.
- {name: a finished sibling through its Cluster, state: &sibling [topology, topology-md-0-upgrading, topology-md-1-done], edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.failureDomain: b}}, verdict: allow}
- {name: a finished sibling through its class, state: *sibling, edit: &gpu-class {ClusterClass/standard: {spec.workers.machineDeployments.1.failureDomain: b}}, verdict: allow}
- {name: a finished sibling through its template, state: *sibling, edit: {VSphereMachineTemplate/gpu: {spec.template.metadata.labels: {tier: gold}}}, verdict: warn, rules: [template-in-use]}
- {name: the upgrading pool through its class, state: *sibling, edit: &worker-class {ClusterClass/standard: {spec.workers.machineDeployments.0.failureDomain: b}}, verdict: deny, rules: [class-in-use]}
- name: the fix of a stalled pool through its class, while its sibling upgrades
  state: &stalled [topology, topology-md-0-upgrading, topology-md-1-done, topology-md-0-stalled]
  given: &sibling-upgrades
    MachineDeployment/prod-md-1: {status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:55:00Z"}]}
    Machine/md-1-a: {spec.version: v1.33.4, status.nodeInfo.kubeletVersion: v1.33.4}
  edit: *worker-class
  verdict: warn
  rules: [class-in-use]
- {name: that sibling through its class, state: *stalled, given: *sibling-upgrades, edit: *gpu-class, verdict: deny, rules: [class-in-use]}

# A stalled pool is no excuse for its siblings.
- {name: the fix of a stalled pool in a freeze, state: *stalled, policy: &freeze {freezes: [{until: "2026-03-04T00:00:00Z"}]}, edit: *worker-class, verdict: warn, rules: [class-in-use]}
- {name: its finished sibling in a freeze, state: *stalled, policy: *freeze, edit: *gpu-class, verdict: deny, rules: [change-freeze]}
- {name: a later patch for the whole of that topology in a freeze, state: *stalled, policy: *freeze, edit: {Cluster/prod: {spec.topology.version: v1.34.2, metadata.annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ""}}}, verdict: warn, rules: [cluster-upgrading]}
- name: the sibling of a stalled pool under a limit
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, standalone-workers-stalled]
  policy: {limits: {machinesPerEdit: 1}}
  edit: {MachineDeployment/gpu: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [wide-rollout]

# Resuming starts a rollout if the objects prove a change that has moved no machine.
- name: resuming a cluster with a new version in a freeze
  state: &requested [topology, topology-requested]
  given: &paused {Cluster/prod: {spec.paused: true}}
  policy: *freeze
  edit: &resume {Cluster/prod: {spec.paused: false}}
  verdict: deny
  rules: [change-freeze]
- {name: the same with no freeze, state: *requested, given: *paused, edit: *resume, verdict: allow}
- {name: the same under a hold, state: [topology, topology-requested, held-prod], given: *paused, edit: *resume, verdict: deny, rules: [held]}
- {name: the same with every slot taken, state: [topology, topology-requested, hypershift, hypershift-pool-upgrading], given: *paused, policy: {limits: {clustersAtOnce: 1}}, edit: *resume, verdict: deny, rules: [too-many-rollouts]}
- {name: the same with a variable riding on it, state: *requested, given: *paused, policy: *freeze, edit: {Cluster/prod: {spec.paused: false, spec.topology.variables.0.value: large}}, verdict: deny, rules: [change-freeze]}
- name: the same by its annotation
  state: *requested
  given: {Cluster/prod: {metadata.annotations: {cluster.x-k8s.io/paused: ""}}}
  policy: *freeze
  edit: {Cluster/prod: {metadata.annotations: null}}
  verdict: deny
  rules: [change-freeze]
- {name: resuming a restored cluster in a freeze, state: *requested, given: {Cluster/prod: {spec.paused: true, metadata: {creationTimestamp: "2026-03-02T09:00:00Z", labels: &restored {velero.io/restore-name: r}}}}, policy: *freeze, edit: *resume, verdict: allow}
- {name: resuming a cluster that was restored weeks ago, state: *requested, given: {Cluster/prod: {spec.paused: true, metadata: {creationTimestamp: "2026-02-02T09:00:00Z", labels: *restored}}}, policy: *freeze, now: "2026-03-02T12:00:00Z", edit: *resume, verdict: deny, rules: [change-freeze]}
- name: resuming a moved cluster, which has no status yet, in a freeze
  state: *requested
  given:
    <<: *paused
    KubeadmControlPlane/prod: {status: null}
    MachineDeployment/prod-md-0: {status: null}
    MachineDeployment/prod-md-1: {status: null}
    MachinePool/prod-mp-0: {status: null}
    Machine/prod-a: {status: null}
    Machine/md-0-a: {status: null}
    Machine/md-1-a: {status: null}
  policy: *freeze
  edit: *resume
  verdict: allow
  plan: []
- {name: resuming a cluster that shows no change in a freeze, state: [topology], given: *paused, policy: *freeze, edit: *resume, verdict: allow}
- name: resuming a pool halfway in a freeze
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading]
  given: {MachineDeployment/workers: {spec.paused: true}}
  policy: *freeze
  edit: &resume-pool {MachineDeployment/workers: {spec.paused: false}}
  verdict: allow
- name: resuming a pool whose sets lack its template in a freeze
  state: [standalone]
  given: {MachineDeployment/workers: {spec.paused: true, spec.template.spec.infrastructureRef.name: workers-v2}}
  policy: *freeze
  edit: *resume-pool
  verdict: deny
  rules: [change-freeze]
  plan: ["replace 2 workers: its rollout goes on"]
- name: resuming a pool whose objects cannot show a change in a freeze
  state: [hypershift]
  given: {NodePool/workers-1: {spec.pausedUntil: "true"}}
  policy: *freeze
  edit: {NodePool/workers-1: {spec.pausedUntil: null}}
  verdict: allow
  plan: ["may-replace 3 workers-1: it is resumed (it may have been edited in the meantime)"]
- name: lifting a deferral in a freeze
  state: [topology, topology-md-0-upgrading, topology-md-1-deferred]
  policy: *freeze
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.metadata: null}}
  verdict: deny
  rules: [change-freeze]
- name: withdrawing a paused pool's version in a freeze
  state: [hypershift]
  given: {NodePool/workers-1: {spec.pausedUntil: "true", spec.release.image: "registry.example/release:4.15.33-multi"}}
  policy: *freeze
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.14-multi"}}
  verdict: warn
  rules: [rollout-in-progress]

# A template in use goes only when its users could be pointed at another.
- {name: deleting a class's template in a freeze, state: [topology], policy: *freeze, delete: VSphereMachineTemplate/worker, verdict: deny, rules: [change-freeze, template-in-use]}
- {name: deleting a pool's template under a hold, state: [standalone, held-workers], delete: VSphereMachineTemplate/workers-v1, verdict: deny, rules: [held, template-in-use]}
- {name: deleting an unused template in a freeze, state: [standalone], policy: *freeze, delete: VSphereMachineTemplate/spare, verdict: allow}
- {name: editing a pool's template while only its control plane upgrades, state: [standalone, standalone-control-plane-upgrading], edit: {KubeadmConfigTemplate/workers: {spec.template.spec.preKubeadmCommands: [sync]}}, verdict: warn, rules: [template-in-use]}

# A pool asks for more than its control plane only if that could start.
- name: an override on the workers alone
  state: [standalone]
  given: {MachineDeployment/workers: &overridden {metadata.annotations: {upgrade-guard.dev/override: urgent, upgrade-guard.dev/override-until: "2026-03-02T13:00:00Z"}}}
  policy: *freeze
  as: flux
  edit: &ahead {MachineDeployment/workers: {spec.template.spec.version: v1.34.1}}
  verdict: deny
  rules: [change-freeze, version-skew]
- {name: an override on their cluster, state: [standalone], given: {Cluster/edge: *overridden}, policy: *freeze, as: flux, edit: *ahead, verdict: warn, rules: [change-freeze, version-skew]}
- name: a freeze on the control plane alone
  state: [standalone]
  given: {KubeadmControlPlane/edge: {metadata.labels: {frozen: "yes"}}}
  policy: {<<: *freeze, scope: {matchLabels: {frozen: "yes"}}}
  as: flux
  edit: *ahead
  verdict: deny
  rules: [change-freeze, version-skew]
- {name: a control plane whose pool has asked first in a freeze, state: [standalone], given: *ahead, policy: *freeze, edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}, verdict: deny, rules: [change-freeze]}
- name: the same once that pool has moved
  state: [standalone]
  given:
    MachineDeployment/workers: {spec.template.spec.version: v1.33.5}
    Machine/workers-a: {spec.version: v1.33.5, metadata.creationTimestamp: "2026-03-02T11:59:00Z"}
  policy: *freeze
  edit: {KubeadmControlPlane/edge: {spec.version: v1.33.5}}
  verdict: deny
  rules: [change-freeze]

# No policy turns a way out into a denial.
- name: the fix of a version that was turned down, under a strict policy
  state: [hypershift]
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.31", status.conditions.1: {type: ValidReleaseImage, status: "False"}}}
  policy: {<<: *freeze, rules: {rollout-in-progress: deny}}
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.30"}}
  verdict: warn
  rules: [rollout-in-progress]

- name: a deferred pool that still rolls at its old version keeps its cluster's slot
  state: [standalone, topology, topology-md-0-upgrading, topology-md-1-deferred]
  given: {MachineDeployment/prod-md-1: {status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:50:00Z"}]}}
  policy: &one-slot {limits: {clustersAtOnce: 1}}
  edit: &other-template {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [too-many-rollouts]
- {name: a deferred pool at rest takes none, state: [standalone, topology, topology-md-0-upgrading, topology-md-1-deferred], policy: *one-slot, edit: *other-template, verdict: allow}
