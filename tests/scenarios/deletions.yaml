# With no policy a deletion only warns.
- {name: deleting a pool, state: &edge [standalone, standalone-infrastructure], delete: MachineDeployment/gpu, verdict: warn, rules: [deletes-machines], plan: [delete 2 gpu]}
- {name: deleting a cluster, state: *edge, delete: Cluster/edge, verdict: warn, rules: [deletes-machines]}
- {name: deleting its infrastructure object, state: *edge, delete: VSphereCluster/edge, verdict: warn, rules: [deletes-machines]}
- {name: deleting an infrastructure object that no cluster names, state: *edge, given: {Cluster/edge: {spec.infrastructureRef: null}}, delete: VSphereCluster/edge, verdict: allow}
- {name: deleting a set that no deployment owns, state: *edge, given: {MachineSet/workers-old: {metadata.labels: null}}, delete: MachineSet/workers-old, verdict: warn, rules: [deletes-machines]}
- {name: deleting a set that a deployment owns, state: *edge, delete: MachineSet/workers-old, verdict: allow, plan: []}
- {name: deleting a HostedCluster, state: [hypershift], delete: HostedCluster/prod, verdict: warn, rules: [deletes-machines]}
- {name: deleting a Rancher cluster, state: &rancher [rancher, rancher-roles], delete: Cluster/lab, verdict: warn, rules: [deletes-machines]}
- {name: deleting a Karpenter pool, state: [openshift, followed-templates], delete: NodePool/spot, verdict: warn, rules: [deletes-machines]}
- {name: deleting the cloud's half of a pool, state: [managed], delete: AWSManagedMachinePool/eks, verdict: warn, rules: [deletes-machines]}
- {name: deleting a MachineConfigPool leaves its nodes, state: [openshift], delete: MachineConfigPool/worker, verdict: allow, plan: []}
- {name: deleting a node group that is to be orphaned, state: [beyond], given: {NodeGroup/general: {spec.deletionPolicy: Orphan}}, delete: NodeGroup/general, verdict: allow}
- {name: deleting a node group, state: [beyond], delete: NodeGroup/general, verdict: warn, rules: [deletes-machines]}
- name: renaming a pool of a topology
  state: [topology]
  edit: &rename {Cluster/prod: {spec.topology.workers.machineDeployments.1.name: other}}
  verdict: warn
  rules: [deletes-machines]
  plan: ["delete 1 prod-md-1: pool md-1 is dropped or renamed"]
- {name: the same where its class is not known, state: [topology], given: {ClusterClass/standard: null}, edit: *rename, verdict: warn, rules: [deletes-machines]}
- {name: dropping a Rancher pool, state: *rancher, edit: {Cluster/lab: {spec.rkeConfig.machinePools.1: null}}, verdict: warn, rules: [deletes-machines], plan: ["delete 4 lab: pool apps is dropped or renamed"]}

# A size of zero.
- {name: a pool scaled to zero, state: *edge, edit: &zero {MachineDeployment/gpu: {spec.replicas: 0}}, verdict: warn, rules: [deletes-machines], plan: ["delete 2 gpu: it is scaled to zero"]}
- {name: a pool scaled to one, state: *edge, edit: {MachineDeployment/gpu: {spec.replicas: 1}}, verdict: allow}
- {name: a person's scale to zero, state: *edge, scale: {MachineDeployment/gpu: 0}, verdict: warn, rules: [deletes-machines]}
- {name: a ServiceAccount's scale to zero, state: *edge, as: "edge:scaler", scale: {MachineDeployment/gpu: 0}, verdict: allow}
- {name: a pool with autoscaler bounds scaled to zero, state: *edge, given: {MachineDeployment/gpu: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"}}}, edit: *zero, verdict: allow}
- {name: a topology's pool scaled to zero, state: [topology], edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.replicas: 0}}, verdict: warn, rules: [deletes-machines]}

# control-plane-lost
- {name: deleting a control plane whose cluster stays, state: *edge, delete: KubeadmControlPlane/edge, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: the same once its cluster is being deleted, state: *edge, given: &deleting {Cluster/edge: {metadata: {deletionTimestamp: "2026-03-02T11:59:00Z", finalizers: [example.com/wait]}}}, delete: KubeadmControlPlane/edge, verdict: allow}
- {name: the same once its cluster is gone, state: *edge, given: {Cluster/edge: null}, delete: KubeadmControlPlane/edge, verdict: warn, rules: [deletes-machines]}
- {name: deleting a control plane that never came up, state: *edge, given: {KubeadmControlPlane/edge: {status: null}, Machine/edge-a: {status: null}}, delete: KubeadmControlPlane/edge, verdict: warn, rules: [deletes-machines]}
- {name: a topology's control plane scaled to zero, state: [topology], edit: {Cluster/prod: {spec.topology.controlPlane.replicas: 0}}, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: the only etcd pool scaled to zero, state: *rancher, edit: {Cluster/lab: {spec.rkeConfig.machinePools.0.quantity: 0}}, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: the only etcd pool renamed, state: *rancher, edit: &rename-etcd {Cluster/lab: {spec.rkeConfig.machinePools.0.name: main}}, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- name: one of two etcd pools renamed
  state: *rancher
  given: {Cluster/lab: {spec.rkeConfig.machinePools.1: {etcdRole: true, controlPlaneRole: true}}}
  edit: *rename-etcd
  verdict: warn
  rules: [deletes-machines]

# What holds them.
- {name: deleting their Namespace, state: &held-by [standalone, containers], delete: Namespace/edge, verdict: warn, rules: [deletes-machines]}
- {name: deleting another Namespace, state: *held-by, delete: Namespace/shop, verdict: allow}
- {name: deleting the pools' CRD, state: *held-by, delete: CustomResourceDefinition/machinedeployments.cluster.x-k8s.io, verdict: warn, rules: [deletes-machines]}
- {name: deleting the control planes' CRD, state: *held-by, delete: CustomResourceDefinition/kubeadmcontrolplanes.controlplane.cluster.x-k8s.io, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: deleting the CRD of a kind with no objects, state: *held-by, delete: CustomResourceDefinition/machinepools.cluster.x-k8s.io, verdict: allow}

# Deletion protection.
- {name: a protected pool, state: *edge, policy: &protected {scope: {namespaces: [edge]}, rules: {deletes-machines: deny}}, delete: MachineDeployment/gpu, verdict: deny, rules: [deletes-machines]}
- {name: a protected cluster that is paused, state: *edge, given: {Cluster/edge: {spec.paused: true}}, policy: *protected, delete: VSphereCluster/edge, verdict: deny, rules: [deletes-machines]}
- {name: a protected cluster's Namespace, state: *held-by, policy: *protected, delete: Namespace/edge, verdict: deny, rules: [deletes-machines]}
- {name: a protected pool's CRD, state: *held-by, policy: *protected, delete: CustomResourceDefinition/machinedeployments.cluster.x-k8s.io, verdict: deny, rules: [deletes-machines]}
- {name: a protected pool dropped from its topology, state: [topology], policy: {rules: {deletes-machines: deny}}, edit: *rename, verdict: deny, rules: [deletes-machines]}
- {name: a protected cluster that has moved, state: *edge, given: {Cluster/edge: {metadata.annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ""}}}, policy: *protected, delete: Cluster/edge, verdict: allow}
- name: a protected cluster with an override
  state: *edge
  given: {Cluster/edge: {metadata.annotations: {upgrade-guard.dev/override: retired, upgrade-guard.dev/override-until: "2026-03-02T13:00:00Z"}}}
  policy: *protected
  delete: Cluster/edge
  verdict: warn
  rules: [deletes-machines]
- {name: a protected pool's machine, state: *edge, policy: *protected, delete: Machine/gpu-a, verdict: allow}
- name: a protected pool that is empty
  state: *edge
  given: {Machine/gpu-a: null, Machine/gpu-b: null, MachineDeployment/gpu: {spec.replicas: 0, status.replicas: 0}}
  policy: *protected
  delete: MachineDeployment/gpu
  verdict: allow
- {name: the garbage collector under protection, state: *edge, policy: *protected, as: "kube-system:generic-garbage-collector", delete: MachineDeployment/gpu, verdict: allow}

# Freezes, windows, holds and limits count deleted machines, but they take no slot.
- {name: a deletion in a freeze, state: *edge, policy: &freeze {freezes: [{until: "2026-03-04T00:00:00Z"}]}, delete: MachineDeployment/gpu, verdict: deny, rules: [change-freeze, deletes-machines]}
- {name: a deletion outside a window, state: *edge, policy: {windows: [{schedule: "0 22 * * *", duration: 1h}]}, now: "2026-03-02T12:00:00Z", delete: Cluster/edge, verdict: deny, rules: [outside-window, deletes-machines]}
- {name: a deletion past a limit, state: *edge, policy: {limits: {machinesPerEdit: 1}}, delete: MachineDeployment/gpu, verdict: deny, rules: [wide-rollout, deletes-machines]}
- {name: a deletion at a limit, state: *edge, policy: {limits: {machinesPerEdit: 2}}, delete: MachineDeployment/gpu, verdict: warn, rules: [deletes-machines]}
- {name: a deletion while every slot is taken, state: [standalone, hypershift, hypershift-pool-upgrading], policy: {limits: {clustersAtOnce: 1}}, delete: MachineDeployment/gpu, verdict: warn, rules: [deletes-machines]}
- name: deleting a stalled pool in a freeze
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, standalone-workers-stalled]
  policy: *freeze
  delete: MachineDeployment/workers
  verdict: warn
  rules: [deletes-machines]
- {name: a cluster past a limit, state: *edge, policy: {limits: {machinesPerEdit: 1}}, delete: Cluster/edge, verdict: deny, rules: [wide-rollout, deletes-machines]}

# What a topology has generated.
- {name: a GitOps tool prunes a topology's control plane, state: [topology], as: flux, delete: KubeadmControlPlane/prod, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: it prunes a protected pool that the topology lists, state: [topology], as: flux, policy: &all-protected {rules: {deletes-machines: deny}}, delete: MachineDeployment/prod-md-1, verdict: deny, rules: [deletes-machines]}
- name: a renamed controller deletes a protected pool that the topology has dropped
  state: [topology]
  given: {Cluster/prod: {spec.topology.workers.machineDeployments.1: null}}
  as: "platform:capi"
  policy: *all-protected
  delete: MachineDeployment/prod-md-1
  verdict: allow

# Less plain ways to a size of zero, or to no etcd.
- {name: a NodePool loses its size, state: [hypershift], edit: {NodePool/workers-1: {spec.replicas: null}}, verdict: warn, rules: [deletes-machines]}
- {name: a NodePool trades its size for an autoscaler, state: [hypershift], edit: {NodePool/workers-1: {spec.replicas: null, spec.autoScaling: &bounds {min: 1, max: 5}}}, verdict: allow}
- {name: a NodePool loses its autoscaler, state: [hypershift], given: {NodePool/workers-1: {spec.replicas: null, spec.autoScaling: *bounds}}, edit: {NodePool/workers-1: {spec.autoScaling: null}}, verdict: warn, rules: [deletes-machines]}
- name: autoscaler bounds that come with the zero
  state: *edge
  edit: {MachineDeployment/gpu: {spec.replicas: 0, metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"}}}
  verdict: warn
  rules: [deletes-machines]
- {name: an autoscaled pool of workers at zero, state: *rancher, given: {Cluster/lab: {spec.rkeConfig.machinePools.1.autoscalingMaxSize: 5}}, edit: {Cluster/lab: {spec.rkeConfig.machinePools.1.quantity: 0}}, verdict: allow}
- {name: an autoscaled etcd pool at zero, state: *rancher, given: {Cluster/lab: {spec.rkeConfig.machinePools.0.autoscalingMaxSize: 5}}, edit: {Cluster/lab: {spec.rkeConfig.machinePools.0.quantity: 0}}, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: the only etcd pool gives up the role, state: *rancher, edit: &no-etcd {Cluster/lab: {spec.rkeConfig.machinePools.0.etcdRole: false}}, verdict: deny, rules: [control-plane-lost, deletes-machines]}
- {name: one of two etcd pools gives up the role, state: *rancher, given: {Cluster/lab: {spec.rkeConfig.machinePools.1.etcdRole: true}}, edit: *no-etcd, verdict: allow}
- {name: a Rancher pool's new config past a limit, state: *rancher, policy: {limits: {machinesPerEdit: 3}}, edit: &config {Cluster/lab: {spec.rkeConfig.machinePools.1.machineConfigRef.name: b}}, verdict: deny, rules: [wide-rollout]}
- {name: a Rancher pool's new config at a limit, state: *rancher, policy: {limits: {machinesPerEdit: 4}}, edit: *config, verdict: allow}
