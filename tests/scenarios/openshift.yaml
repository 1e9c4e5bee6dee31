- {name: OpenShift two minors on, state: &settled [openshift], edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.19.2}}, verdict: deny, rules: [version-skip]}
- {name: a preflight two minors on, state: *settled, edit: &preflight {ClusterVersion/version: {spec.desiredUpdate: {version: 4.19.2, mode: Preflight}}}, verdict: allow}
- {name: that preflight made real, state: *settled, given: *preflight, edit: {ClusterVersion/version: {spec.desiredUpdate.mode: null}}, verdict: deny, rules: [version-skip]}
- name: a minor past Upgradeable=False
  state: *settled
  given: &not-upgradeable
    ClusterVersion/version: {status.conditions: [{type: Upgradeable, status: "False", message: removed APIs are still in use}]}
    MachineConfigPool/worker: {spec.paused: true}
  edit: &minor {ClusterVersion/version: {spec.desiredUpdate.version: 4.18.3}}
  verdict: warn
  rules: [not-upgradeable]
- {name: a patch past Upgradeable=False, state: *settled, given: *not-upgradeable, edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.12}}, verdict: allow}
- name: a pool while the version is invalid
  state: *settled
  given:
    ClusterVersion/version: {spec.desiredUpdate.version: 4.17.99, status.conditions: [{type: Invalid, status: "True", message: not an available update}]}
  edit: &selector {MachineConfigPool/worker: {spec.nodeSelector.matchLabels.role: batch}}
  verdict: allow

- {name: a pool 70 minutes into a healthy upgrade, state: &upgrading [openshift, openshift-upgrading], edit: *selector, verdict: deny, rules: [cluster-upgrading]}
- {name: pausing a pool then, state: *upgrading, edit: {MachineConfigPool/worker: {spec.paused: true}}, verdict: allow}
- {name: the next minor then, state: *upgrading, edit: *minor, verdict: deny, rules: [cluster-upgrading]}
- {name: the patch before then, state: *upgrading, edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.9}}, verdict: warn, rules: [cluster-upgrading, version-downgrade]}
- {name: clearing the request then, state: *upgrading, edit: {ClusterVersion/version: {spec.desiredUpdate: null}}, verdict: allow}
- name: taking back a second request that was refused
  state: *upgrading
  given:
    ClusterVersion/version: {spec.desiredUpdate.version: 4.17.99, status.conditions: [{type: ReleaseAccepted, status: "False", message: manifest unknown}]}
  edit: {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.12}}
  verdict: warn
  rules: [cluster-upgrading]
- {name: scaling a MachineSet then, state: *upgrading, scale: {MachineSet/zone-a: 4}, verdict: warn, rules: [cluster-upgrading]}
- {name: a MachineSet's other machines then, state: *upgrading, edit: &larger {MachineSet/zone-a: {spec.template.spec.providerSpec.value.instanceType: large}}, verdict: deny, rules: [cluster-upgrading]}
- {name: the same from its Cluster API twin, state: *upgrading, as: "openshift-cluster-api:capi-controllers", edit: *larger, verdict: allow}
- {name: Karpenter with another node class then, state: *upgrading, edit: {NodePool/spot: {spec.template.spec.nodeClassRef.name: other}}, verdict: deny, rules: [cluster-upgrading]}

- {name: scaling a Hive pool in mid-upgrade, state: [hive], scale: {MachinePool/workers: 4}, verdict: warn, rules: [cluster-upgrading]}
- {name: a Hive pool's labels in mid-upgrade, state: [hive], edit: {MachinePool/workers: {spec.labels.tier: batch}}, verdict: allow}
- name: a Hive pool's freed platform in mid-upgrade
  state: [hive]
  edit: {MachinePool/workers: {spec.platform.aws.type: large, metadata.annotations: {hive.openshift.io/override-machinepool-platform: "true"}}}
  verdict: warn
  rules: [cluster-upgrading]

- name: a paused HostedCluster is no failed one
  state: [hypershift, hypershift-cluster-upgrading]
  given:
    HostedCluster/prod:
      spec.pausedUntil: "true"
      status.conditions: [{type: ReconciliationActive, status: "False"}, {type: Progressing, status: "False", reason: Blocked}]
  edit: {HostedCluster/prod: {spec.pullSecret.name: other}}
  verdict: deny
  rules: [cluster-upgrading]
- name: an annotation that rolls every pool
  state: [hypershift, hypershift-pool-upgrading]
  edit: {HostedCluster/prod: {metadata.annotations: {hypershift.openshift.io/aws-machine-public-ips: "true"}}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a HostedCluster whose workers have all gone
  state: [hypershift]
  given:
    NodePool/workers-1: null
    NodePool/workers-2: {spec.replicas: 0, status.replicas: 0}
    HostedCluster/prod: &only-the-control-plane
      status.version.history.0: {state: Partial, completionTime: null}
      status.controlPlaneVersion.history: [{state: Completed, version: 4.15.33}]
  edit: &hosted-minor {HostedCluster/prod: {spec.release.image: "registry.example/release:4.16.5-multi"}}
  verdict: allow
- {name: the same with workers, state: [hypershift], given: {HostedCluster/prod: *only-the-control-plane}, edit: *hosted-minor, verdict: deny, rules: [cluster-upgrading]}
- name: a HostedCluster that never had workers skips a minor
  state: [hypershift]
  given:
    HostedCluster/prod: {<<: *only-the-control-plane, status.version.history.1: null}
  edit: {HostedCluster/prod: {spec.release.image: "registry.example/release:4.17.5-multi"}}
  verdict: deny
  rules: [version-skip]
- name: a NodePool whose payload is not made yet
  state: &pool [hypershift, hypershift-pool-upgrading]
  given: {NodePool/workers-1: {status.conditions.1: {type: ValidGeneratedPayload, status: "False", reason: NotFound}}}
  edit: &config {NodePool/workers-1: {spec.config: [{name: fixed}]}}
  verdict: deny
  rules: [pool-upgrading]
- name: a NodePool whose payload cannot be made
  state: *pool
  given: {NodePool/workers-1: {status.conditions.1: {type: ValidGeneratedPayload, status: "", reason: InvalidConfig, message: cannot render it}}}
  edit: *config
  verdict: warn
  rules: [pool-upgrading]
- name: two hours into an update in place
  state: *pool
  given: {NodePool/workers-1: {spec.management.upgradeType: InPlace, status.conditions.0.lastTransitionTime: "2026-03-02T10:00:00Z"}}
  edit: *config
  verdict: deny
  rules: [pool-upgrading]
- name: three hours into it
  state: *pool
  given: {NodePool/workers-1: {spec.management.upgradeType: InPlace, status.conditions.0.lastTransitionTime: "2026-03-02T09:00:00Z"}}
  edit: *config
  verdict: warn
  rules: [pool-upgrading]
- name: a patch while unpaused workers catch up
  state: [openshift, openshift-workers-catching-up]
  edit: &patch {ClusterVersion/version: {spec.desiredUpdate.version: 4.17.12}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a patch while workers only take a new config
  state: [openshift, openshift-workers-catching-up]
  given: {Node/old: null}
  edit: *patch
  verdict: warn
  rules: [rollout-in-progress]
