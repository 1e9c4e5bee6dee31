- {name: requirements that one node no longer meets, state: &settled [openshift, followed-templates], edit: &narrower {NodePool/spot: {spec.template.spec.requirements.0.values: [a]}}, verdict: allow, plan: ["replace 1 spot: spec.template.spec.requirements[0].values changes"]}
- {name: requirements that every node still meets, state: &upgrading [openshift, followed-templates, openshift-upgrading], edit: {NodePool/spot: {spec.template.spec.requirements.1.values: [t2, t3, t4]}}, verdict: allow, plan: []}
- {name: narrower requirements in mid-upgrade, state: *upgrading, edit: *narrower, verdict: deny, rules: [cluster-upgrading]}
- {name: a node class's tag, state: *settled, edit: &tag {EC2NodeClass/standard: {spec.tags.team: billing}}, verdict: allow, plan: ["replace 2 spot: spec.tags.team changes"]}
- {name: a node class's tag in mid-upgrade, state: *upgrading, edit: *tag, verdict: deny, rules: [template-in-use]}
- {name: a node class's field that drifts nothing, state: *upgrading, edit: {EC2NodeClass/standard: {spec.ipPrefixCount: 2}}, verdict: allow, plan: []}
- name: a node class's image
  state: *settled
  edit: {EC2NodeClass/standard: {spec.amiSelectorTerms.0.alias: al2023@latest}}
  verdict: allow
  plan: ["may-replace 2 spot: spec.amiSelectorTerms[0].alias changes (nodes are replaced only if AWS resolves the terms otherwise than before)"]
- {name: a kernel argument, state: *settled, edit: &kernel {MachineConfig/tuning: {spec.kernelArguments: [quiet]}}, verdict: allow, plan: ["update 3 worker: spec.kernelArguments changes"]}
- {name: a kernel argument in mid-upgrade, state: *upgrading, edit: *kernel, verdict: deny, rules: [template-in-use]}
- {name: a config that no pool selects, state: *upgrading, given: {MachineConfig/tuning: {metadata.labels.role: other}}, edit: *kernel, verdict: allow, plan: []}
- {name: a new config, state: *settled, create: {MachineConfig/tuning: {}}, verdict: allow, plan: [update 3 worker]}
- {name: a label that brings a config into a pool, state: *upgrading, given: {MachineConfig/tuning: {metadata.labels.role: other}}, edit: {MachineConfig/tuning: {metadata.labels.role: worker}}, verdict: deny, rules: [template-in-use]}
- {name: a label that takes a config out of a pool, state: *settled, edit: &out {MachineConfig/tuning: {metadata.labels.role: other}}, verdict: allow, plan: ["update 3 worker: metadata.labels.role changes"]}
- {name: a label that no pool selects by, state: *upgrading, edit: {MachineConfig/tuning: {metadata.labels.team: shop}}, verdict: allow, plan: []}
- {name: a new config with only SSH keys, state: *upgrading, given: &keys {MachineConfig/tuning: {spec.kernelArguments: null, spec.config: {ignition: {version: 3.2.0}, passwd: {users: [{name: core, sshAuthorizedKeys: [key]}]}}}}, create: {MachineConfig/tuning: {}}, verdict: allow, plan: []}
- {name: deleting a config with only SSH keys, state: *upgrading, given: *keys, delete: MachineConfig/tuning, verdict: allow, plan: []}
- {name: a new config with more than SSH keys, state: *upgrading, given: *keys, create: {MachineConfig/tuning: {spec.kernelArguments: [quiet]}}, verdict: deny, rules: [template-in-use]}
- {name: a new config under a hold, state: &held [openshift, followed-templates, held-everything], create: {MachineConfig/tuning: {}}, verdict: deny, rules: [held]}
- {name: a new config that no pool selects under a hold, state: *held, create: {MachineConfig/tuning: {metadata.labels.role: other}}, verdict: allow}
- {name: deleting a config under a hold, state: *held, delete: MachineConfig/tuning, verdict: deny, rules: [held]}
- {name: deleting a config that nodes are leaving, state: *settled, given: {MachineConfigPool/worker: {spec.configuration.name: rendered-2}}, delete: MachineConfig/rendered-1, verdict: deny, rules: [template-in-use]}
- {name: deleting an empty config that nodes are leaving, state: *settled, given: {MachineConfigPool/worker: {spec.configuration.name: rendered-2}, MachineConfig/rendered-1: {spec: {}}}, delete: MachineConfig/rendered-1, verdict: deny, rules: [template-in-use]}

- name: a hosted cluster's SSH key, with a pool that updates in place
  state: [hypershift]
  given: &in-place {NodePool/workers-1: {spec.management.upgradeType: InPlace}}
  edit: {HostedCluster/prod: {spec.sshKey.name: other}}
  verdict: allow
  plan: ["update 3 workers-1: spec.sshKey.name changes", "replace 3 workers-2: spec.sshKey.name changes"]
- {name: a hosted cluster's own release, state: [hypershift], edit: {HostedCluster/prod: {spec.controlPlaneRelease.image: "registry.example/release:4.15.15"}}, verdict: allow, plan: []}
- {name: an instance type for a pool that updates in place, state: [hypershift], given: *in-place, edit: {NodePool/workers-1: {spec.platform.aws.instanceType: other}}, verdict: allow, plan: []}
- {name: the fix of a config that has degraded its pool in mid-upgrade, state: *upgrading, given: &degraded {MachineConfigPool/worker: {status.conditions: [{type: RenderDegraded, status: "True"}]}}, edit: *kernel, verdict: warn, rules: [template-in-use]}
- {name: deleting that config, state: *upgrading, given: *degraded, delete: MachineConfig/tuning, verdict: warn, rules: [template-in-use]}
- {name: deleting the degraded pool's rendered config, state: *upgrading, given: *degraded, delete: MachineConfig/rendered-1, verdict: deny, rules: [template-in-use]}
- {name: a node class's tag beside a degraded pool, state: *upgrading, given: *degraded, edit: *tag, verdict: deny, rules: [template-in-use]}
- {name: an OpenShift release, state: *settled, edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.12}}, verdict: allow, plan: ["update 3 worker: spec.desiredUpdate.version changes"]}
- name: an OpenShift release that was turned down is taken back
  state: *settled
  given: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.99, status.conditions: [{type: ReleaseAccepted, status: "False"}]}}
  edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.9}}
  verdict: warn
  rules: [rollout-in-progress]
  plan: []
- {name: an OpenShift capability, state: *settled, edit: {ClusterVersion/version: {spec.capabilities.additionalEnabledCapabilities: [Console]}}, verdict: allow, plan: []}
- name: a MachineConfigPool is resumed
  state: *settled
  given: {MachineConfigPool/worker: {spec.paused: true, spec.configuration.name: rendered-2, status.updatedMachineCount: 2}}
  edit: {MachineConfigPool/worker: {spec.paused: false}}
  verdict: allow
  plan: ["update 1 worker: its rollout goes on"]
- name: a NodePool goes back, and keeps the nodes that have not moved
  state: [hypershift, hypershift-pool-upgrading]
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.14-multi"}}
  verdict: deny
  rules: [pool-upgrading, version-downgrade]
  plan: ["replace 1 workers-1: spec.release.image changes"]
