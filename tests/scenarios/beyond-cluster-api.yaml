- {name: a Crossplane cluster that would leave its node group four minors behind, state: [beyond], edit: {Cluster/crossplane: {spec.forProvider.version: "1.32"}}, verdict: deny, rules: [version-skew]}
- {name: a Crossplane node group's instance type, state: [beyond], edit: &larger {NodeGroup/general: {spec.forProvider.instanceTypes: [large]}}, verdict: deny, rules: [immutable-change]}
- {name: the same put back to what exists, state: [beyond], given: *larger, edit: {NodeGroup/general: {spec.forProvider.instanceTypes: [small]}}, verdict: allow}
- {name: subnets put back in another order than AWS reports, state: [beyond], given: {NodeGroup/general: {spec.forProvider.subnetIds: [c]}}, edit: {NodeGroup/general: {spec.forProvider.subnetIds: [a, b]}}, verdict: allow}
- name: the same in a node group that could not be created
  state: [beyond]
  given: {NodeGroup/general: {status: {atProvider: null, conditions: [{type: Synced, status: "False"}]}}}
  edit: *larger
  verdict: allow
- {name: Crossplane's provider under the name of its release, state: [beyond], as: "crossplane-system:provider-aws-eks-3f1c9a7b2d4e", edit: *larger, verdict: allow}
- {name: that name in a tenant's namespace, state: [beyond], as: "crossplane-system-2:provider-aws-eks-3f1c9a7b2d4e", edit: *larger, verdict: deny, rules: [immutable-change]}
- {name: an ACK node group ahead of its cluster, state: [beyond], edit: {Nodegroup/batch: {spec.version: "1.32"}}, verdict: deny, rules: [version-skew]}
- {name: an ACK cluster that steps through two minors, state: [beyond], edit: {Cluster/ack: {spec.version: "1.33"}}, verdict: allow}
- name: taking back a version that EKS refused to ACK
  state: [beyond]
  given: {Cluster/ack: {spec.version: "1.99", status.conditions: [{type: ACK.Terminal, status: "True", message: unsupported version}]}}
  edit: {Cluster/ack: {spec.version: "1.31"}}
  verdict: warn
  rules: [version-downgrade]
- {name: a capacity type that ACK would ignore, state: [beyond], edit: {Nodegroup/batch: {spec.capacityType: SPOT}}, verdict: warn, rules: [immutable-change]}
- name: Rancher restores etcd, and with it the minor before
  state: [rancher]
  edit: {Cluster/lab: {spec.kubernetesVersion: v1.31.13+rke2r1, spec.rkeConfig.etcdSnapshotRestore: {name: nightly, generation: 1}}}
  verdict: allow
- name: a Rancher pool gets another machine config
  state: [rancher]
  edit: {Cluster/lab: {spec.rkeConfig.machinePools.0.machineConfigRef.name: b}}
  verdict: allow
  plan: ["may-replace 3 lab: spec.rkeConfig.machinePools[all].machineConfigRef.name changes (Rancher decides which nodes it updates or makes anew)"]
