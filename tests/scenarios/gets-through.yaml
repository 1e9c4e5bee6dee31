- name: the controller
  state: &workers [standalone, standalone-workers-behind, standalone-workers-upgrading]
  as: capi-system:capi-manager
  edit: &scale {MachineDeployment/workers: {spec.replicas: 3}}
  verdict: allow
- {name: an account in a namespace that looks like the controller's, state: *workers, as: "capi-system-2:capi-manager", edit: *scale, verdict: deny, rules: [pool-upgrading]}
- {name: another account in the controller's namespace, state: *workers, as: "capi-system:default", edit: *scale, verdict: deny, rules: [pool-upgrading]}
- {name: an account that a policy exempts, state: *workers, policy: {exempt: {serviceAccounts: [ops/roller]}}, as: "ops:roller", edit: *scale, verdict: allow}
- {name: a plain dry run, state: *workers, dryRun: true, edit: *scale, verdict: deny, rules: [pool-upgrading]}
- name: a topology controller's probe
  state: [topology]
  as: renamed:manager
  dryRun: true
  edit: &probe {VSphereMachineTemplate/worker: {spec.template.spec.numCPUs: 4, metadata.annotations: {topology.cluster.x-k8s.io/dry-run: ""}}}
  verdict: allow
- {name: the probe's annotation on a real write, state: [topology], as: "renamed:manager", edit: *probe, verdict: deny, rules: [immutable-change]}
- name: a renamed controller writes what it generated
  state: &topology [topology, topology-md-0-upgrading]
  as: renamed:manager
  edit: &owned {MachineDeployment/prod-md-0: {spec.replicas: 3}}
  verdict: allow
- {name: a person writes what it generated, state: *topology, edit: *owned, verdict: deny, rules: [pool-upgrading]}
- name: the label added in the same edit
  state: *workers
  as: flux
  edit: {MachineDeployment/workers: {spec.replicas: 3, metadata.labels: {topology.cluster.x-k8s.io/owned: ""}}}
  verdict: deny
  rules: [pool-upgrading]
- {name: a renamed controller scales a set, state: *workers, as: "renamed:manager", edit: {MachineSet/workers-old: {spec.replicas: 1}}, verdict: allow}
- {name: the autoscaler, state: *workers, as: "kube-system:cluster-autoscaler", scale: {MachineDeployment/workers: 3}, verdict: allow}
- name: an autoscaler under another name
  state: *workers
  given: &bounds {MachineDeployment/workers: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"}}}
  as: edge:scaler
  scale: {MachineDeployment/workers: 3}
  verdict: allow
- {name: a person scales a pool with bounds, state: *workers, given: *bounds, scale: {MachineDeployment/workers: 3}, verdict: deny, rules: [pool-upgrading]}
- {name: an account scales a pool without bounds, state: *workers, as: "edge:scaler", scale: {MachineDeployment/workers: 3}, verdict: deny, rules: [pool-upgrading]}
- name: HyperShift's own Cluster API objects
  state: *workers
  given: {MachineDeployment/workers: {metadata.annotations: {hypershift.openshift.io/nodePool: clusters/workers-1}}}
  edit: *scale
  verdict: allow
- name: HyperShift's annotation added in the same edit
  state: *workers
  edit: {MachineDeployment/workers: {spec.replicas: 3, metadata.annotations: {hypershift.openshift.io/nodePool: clusters/workers-1}}}
  verdict: deny
  rules: [pool-upgrading]

- {name: deleting the pool, state: *workers, delete: MachineDeployment/workers, verdict: warn, rules: [deletes-machines]}
- {name: deleting a machine, state: *workers, delete: Machine/workers-b, verdict: allow}
- {name: deleting the cluster, state: *workers, delete: Cluster/edge, verdict: warn, rules: [deletes-machines]}
- {name: a new pool beside the upgrading one, state: *workers, create: {MachineDeployment/workers: {spec.replicas: 9}}, verdict: allow}
- name: an edit in a cluster that is being deleted
  state: *workers
  given: &deleting {Cluster/edge: {metadata: {deletionTimestamp: "2026-03-02T11:59:00Z", finalizers: [example.com/wait]}}}
  edit: *scale
  verdict: allow
- {name: a template of a cluster that is being deleted, state: *workers, given: *deleting, delete: VSphereMachineTemplate/workers-v2, verdict: allow}
- name: a template that has moved
  state: *topology
  given: {VSphereMachineTemplate/worker: {metadata.annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ""}}}
  delete: VSphereMachineTemplate/worker
  verdict: allow
- {name: a template of a paused cluster, state: *workers, given: &paused {Cluster/edge: {spec.paused: true}}, delete: VSphereMachineTemplate/workers-v2, verdict: allow}
- {name: a skewed pool arrives in a paused cluster, state: [standalone], given: *paused, create: {MachineDeployment/workers: {spec.template.spec.version: v1.29.0}}, verdict: allow}
- {name: a skewed pool is restored, state: [standalone], create: {MachineDeployment/workers: {spec.template.spec.version: v1.29.0, metadata.labels: {velero.io/restore-name: r}}}, verdict: allow}
- {name: the restore's label frees no edit, state: *workers, given: {MachineDeployment/workers: {metadata.labels: {velero.io/restore-name: r}}}, edit: *scale, verdict: deny, rules: [pool-upgrading]}

- name: a rollback with its template
  state: *workers
  edit: {MachineDeployment/workers: {spec.template.spec: {version: v1.33.4, infrastructureRef: {name: workers-v1}}}}
  verdict: warn
  rules: [pool-upgrading, version-downgrade]
- name: the old version with a template that the pool never had
  state: *workers
  edit: {MachineDeployment/workers: {spec.template.spec: {version: v1.33.4, infrastructureRef: {name: spare}}}}
  verdict: deny
  rules: [pool-upgrading, version-downgrade]
- name: a rollback that keeps the new template, and so no machine
  state: *workers
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.4}}
  verdict: warn
  rules: [pool-upgrading, version-downgrade]
  plan: ["replace 2 workers: spec.template.spec.version changes"]
- name: a rollback riding on a scale
  state: *workers
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.4, spec.replicas: 3}}
  verdict: deny
  rules: [pool-upgrading, version-downgrade]
- {name: back to a version that nothing runs, state: *workers, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.3}}, verdict: deny, rules: [pool-upgrading, version-downgrade]}
- name: a control plane goes back in time
  state: &control-plane [standalone, standalone-control-plane-upgrading]
  edit: &back {KubeadmControlPlane/edge: {spec.version: v1.33.4}}
  verdict: warn
  rules: [cluster-upgrading]
- name: a control plane goes back with its config, while it moves
  state: *control-plane
  edit: &reverted {KubeadmControlPlane/edge: {spec.version: v1.33.4, spec.kubeadmConfigSpec.preKubeadmCommands: [sync]}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a control plane goes back with its config, once it has stalled
  state: *control-plane
  now: "2026-03-02T14:00:00Z"
  edit: *reverted
  verdict: warn
  rules: [cluster-upgrading]
  plan: ["may-replace 1 edge: spec.kubeadmConfigSpec.preKubeadmCommands changes; spec.version changes (those that still run v1.33.4 stay if all goes back as it was)"]
- name: a stalled topology goes back with a variable
  state: [topology, topology-requested]
  given: {KubeadmControlPlane/prod: {spec.version: v1.34.1, status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}]}}
  edit: {Cluster/prod: {spec.topology.version: v1.33.4, spec.topology.variables.0.value: large, metadata.annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ""}}}
  verdict: warn
  rules: [cluster-upgrading]
- name: a control plane goes back too late
  state: *control-plane
  given: {Machine/edge-a: {spec.version: v1.34.1, status.nodeInfo.kubeletVersion: v1.34.1}}
  edit: *back
  verdict: deny
  rules: [cluster-upgrading, version-downgrade]
- name: a HyperShift rollback
  state: [hypershift, hypershift-pool-upgrading]
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.14-multi"}}
  verdict: deny
  rules: [pool-upgrading, version-downgrade]

- name: a commit's pool is tried first
  state: [standalone]
  as: flux
  edit: &raise {MachineDeployment/workers: {spec.template.spec: {version: v1.34.1, infrastructureRef: {name: workers-v2}}}}
  verdict: warn
  rules: [version-skew]
- {name: a commit's pool goes two minors ahead, state: [standalone], as: flux, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.35.0}}, verdict: deny, rules: [version-skew]}
- {name: a commit's pool comes second, state: *control-plane, as: flux, edit: *raise, verdict: warn, rules: [cluster-upgrading]}
- {name: a person's pool comes second, state: *control-plane, edit: *raise, verdict: deny, rules: [cluster-upgrading]}
- {name: a commit's pool misses the target, state: *control-plane, as: flux, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.34.2}}, verdict: deny, rules: [cluster-upgrading]}
- name: a commit's control plane follows its moving pool
  state: [standalone]
  given: &ahead
    MachineDeployment/workers: {spec.template.spec.version: v1.33.5}
    Machine/workers-a: {spec.version: v1.33.5, metadata.creationTimestamp: "2026-03-02T11:59:00Z"}
  as: flux
  edit: &follow {KubeadmControlPlane/edge: {spec.version: v1.33.5}}
  verdict: allow
- {name: a person's control plane follows it, state: [standalone], given: *ahead, edit: *follow, verdict: allow}
- {name: a commit's control plane overtakes it, state: [standalone], given: *ahead, as: flux, edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}, verdict: deny, rules: [cluster-upgrading]}
- name: a commit that fixes a stalled control plane raises its pool again
  state: *control-plane
  given:
    KubeadmControlPlane/edge: {status.conditions.0.lastTransitionTime: "2026-03-02T09:00:00Z"}
    MachineDeployment/workers: {spec.template.spec.version: v1.34.1}
  as: flux
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.34.2}}
  verdict: warn
  rules: [pool-upgrading]
- name: a commit that fixes a stalled pool raises its control plane first
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, standalone-workers-stalled]
  given: &second-patch {KubeadmControlPlane/edge: {spec.version: v1.34.2}}
  as: flux
  edit: &pool-too {MachineDeployment/workers: {spec.template.spec.version: v1.34.2}}
  verdict: warn
  rules: [pool-upgrading]
- {name: a commit raises a pool that is moving, state: *workers, given: *second-patch, as: flux, edit: *pool-too, verdict: deny, rules: [pool-upgrading]}
- name: a commit's pool comes second, by an unlisted digest
  state: [hypershift]
  given: &cluster-by-digest {HostedCluster/prod: &digest {spec.release.image: "mirror.example/release@sha256:new"}}
  as: flux
  edit: {NodePool/workers-1: *digest}
  verdict: warn
  rules: [cluster-upgrading]
- name: a commit's pool comes second, by another digest
  state: [hypershift]
  given: *cluster-by-digest
  as: flux
  edit: {NodePool/workers-1: {spec.release.image: "mirror.example/release@sha256:other"}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a commit's cluster comes second, by an unlisted digest
  state: [hypershift]
  given: {NodePool/workers-1: {<<: *digest, status.conditions.0: {status: "True", lastTransitionTime: "2026-03-02T11:59:00Z"}}}
  as: flux
  edit: *cluster-by-digest
  verdict: allow
