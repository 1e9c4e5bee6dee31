# The objects that OpenShift turns into every node's config.
- name: a kubelet setting reaches its pool and the pools that build on it
  state: &settled [openshift, followed-templates, openshift-configs]
  edit: &pods {KubeletConfig/pods: {spec.kubeletConfig.maxPods: 500}}
  verdict: allow
  plan: ["update 2 infra: spec.kubeletConfig.maxPods changes", "update 3 worker: spec.kubeletConfig.maxPods changes"]
- {name: a kubelet setting in mid-upgrade, state: &upgrading [openshift, followed-templates, openshift-configs, openshift-upgrading], edit: *pods, verdict: deny, rules: [template-in-use]}
- {name: a kubelet setting that picks no pool, state: *upgrading, given: {KubeletConfig/pods: {spec.machineConfigPoolSelector: null}}, edit: *pods, verdict: allow, plan: []}
- name: a selector that takes in one more pool
  state: *settled
  edit: {KubeletConfig/pods: {spec.machineConfigPoolSelector: {matchLabels: null, matchExpressions: [{key: pool, operator: Exists}]}}}
  verdict: allow
  plan: ["update 2 master: spec.machineConfigPoolSelector.matchExpressions changes; spec.machineConfigPoolSelector.matchLabels.pool changes"]
- {name: another proxy in mid-upgrade, state: *upgrading, edit: {Proxy/cluster: {spec.httpsProxy: "http://b.example"}}, verdict: deny, rules: [template-in-use]}
- {name: an empty proxy setting, state: *upgrading, edit: {Proxy/cluster: {spec.noProxy: ""}}, verdict: allow, plan: []}
- {name: a TLS profile in mid-upgrade, state: *upgrading, edit: {APIServer/cluster: {spec.tlsSecurityProfile.type: Modern}}, verdict: deny, rules: [template-in-use]}
- {name: an audit profile in mid-upgrade, state: *upgrading, edit: {APIServer/cluster: {spec.audit.profile: AllRequestBodies}}, verdict: allow, plan: []}
- {name: a new mirror in mid-upgrade, state: *upgrading, create: {ImageDigestMirrorSet/mirror: {}}, verdict: deny, rules: [template-in-use]}
- {name: a paused pool is not updated now, state: [openshift, followed-templates], given: {MachineConfigPool/worker: {spec.paused: true}}, edit: {MachineConfig/tuning: {spec.kernelArguments: [quiet]}}, verdict: allow, plan: []}

# What the operator cannot apply.
- {name: FIPS after the install, state: *settled, edit: &fips {MachineConfig/tuning: {spec.fips: true}}, verdict: warn, rules: [immutable-change], plan: []}
- {name: FIPS in mid-upgrade, state: *upgrading, edit: *fips, verdict: deny, rules: [immutable-change]}
- name: taking FIPS out of a degraded pool in mid-upgrade
  state: *upgrading
  given:
    <<: *fips
    MachineConfigPool/worker: &degraded {status.conditions: [{type: RenderDegraded, status: "True", message: it cannot be rendered}]}
  edit: {MachineConfig/tuning: {spec.fips: null}}
  verdict: warn
  rules: [template-in-use]
- {name: a new config with a second user, state: *settled, create: {MachineConfig/tuning: {spec.config.passwd.users: [{name: admin}]}}, verdict: warn, rules: [immutable-change]}
- {name: a file that appends, state: *settled, edit: {MachineConfig/tuning: {spec.config.storage.files: [{path: /etc/motd, append: [{source: "data:,a"}]}]}}, verdict: warn, rules: [immutable-change]}
- name: files in another order
  state: *upgrading
  given: {MachineConfig/tuning: {spec.config.storage.files: [{path: /etc/a}, {path: /etc/b}]}}
  edit: {MachineConfig/tuning: {spec.config.storage.files: [{path: /etc/b}, {path: /etc/a}]}}
  verdict: allow

# A freeze refuses only what replaces machines.
- {name: a capability in a freeze, state: [openshift], policy: &freeze {freezes: [{from: "2026-03-01T00:00:00Z", until: "2026-03-09T00:00:00Z", reason: release week}]}, edit: {ClusterVersion/version: {spec.capabilities.additionalEnabledCapabilities: [Console]}}, verdict: allow, plan: []}
- {name: a MachineSet's template in a freeze, state: [openshift], policy: *freeze, edit: {MachineSet/zone-a: {spec.template.spec.providerSpec.value.instanceType: large}}, verdict: allow, plan: []}
- {name: a pool's selector in a freeze, state: [openshift], policy: *freeze, edit: &selector {MachineConfigPool/worker: {spec.machineConfigSelector.matchLabels.role: worker}}, verdict: deny, rules: [change-freeze]}
- {name: a degraded pool's selector in a freeze, state: [openshift], policy: *freeze, given: {MachineConfigPool/worker: *degraded}, edit: *selector, verdict: allow}
- {name: a degraded pool's selector in mid-upgrade, state: [openshift, openshift-upgrading], given: {MachineConfigPool/worker: *degraded}, edit: *selector, verdict: warn, rules: [cluster-upgrading]}
