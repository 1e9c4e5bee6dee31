- {name: EKS to the next minor, state: [managed], edit: &eks-next {AWSManagedControlPlane/eks: {spec.version: v1.34.1}}, verdict: allow}
- {name: EKS two minors on, state: [managed], edit: {AWSManagedControlPlane/eks: {spec.version: v1.35.0}}, verdict: allow}
- {name: EKS a minor back, state: [managed], given: {MachinePool/eks: null}, edit: {AWSManagedControlPlane/eks: {spec.version: v1.32.9}}, verdict: warn, rules: [version-downgrade]}
- {name: EKS in another region, state: [managed], edit: {AWSManagedControlPlane/eks: {spec.region: eu-west-2}}, verdict: deny, rules: [immutable-change]}
- {name: EKS pool with new bounds, state: [managed], edit: &eks-bounds {AWSManagedMachinePool/eks: {spec.scaling: {minSize: 1, maxSize: 5}}}, verdict: allow}
- {name: EKS pool with new bounds as its control plane upgrades, state: [managed], given: *eks-next, edit: *eks-bounds, verdict: warn, rules: [cluster-upgrading]}
- {name: EKS pool with new bounds as it upgrades, state: [managed], given: &eks-pool {MachinePool/eks: {status.versions.0.version: v1.32.9}}, edit: *eks-bounds, verdict: deny, rules: [pool-upgrading]}
- {name: EKS pool with new taints as it upgrades, state: [managed], given: *eks-pool, edit: {AWSManagedMachinePool/eks: {spec.taints: [{key: gpu}]}}, verdict: allow}
- {name: EKS pool to a new version as its control plane upgrades, state: [managed], given: *eks-next, edit: {MachinePool/eks: {spec.template.spec.version: v1.34.1}}, verdict: deny, rules: [cluster-upgrading]}
- {name: EKS pool with other machines as its control plane upgrades, state: [managed], given: *eks-next, edit: {AWSManagedMachinePool/eks: {spec.amiVersion: 1.31.7-20260301}}, verdict: deny, rules: [cluster-upgrading]}
- {name: EKS pool with a fixed field changed, state: [managed], edit: {AWSManagedMachinePool/eks: {spec.amiType: BOTTLEROCKET_x86_64}}, verdict: deny, rules: [immutable-change]}

- {name: AKS to the next minor, state: [managed], edit: &aks-next {AzureManagedControlPlane/aks: {spec.version: v1.34.1}}, verdict: allow}
- {name: AKS two minors on, state: [managed], edit: {AzureManagedControlPlane/aks: {spec.version: v1.35.0}}, verdict: deny, rules: [version-skip]}
- {name: AKS a minor back, state: [managed], given: {MachinePool/aks: null}, edit: {AzureManagedControlPlane/aks: {spec.version: v1.32.9}}, verdict: deny, rules: [version-downgrade]}
- {name: AKS in another region, state: [managed], edit: {AzureManagedControlPlane/aks: {spec.location: northeurope}}, verdict: deny, rules: [immutable-change]}
- {name: AKS pool with new bounds, state: [managed], edit: &aks-bounds {AzureManagedMachinePool/aks: {spec.scaling: {minSize: 1, maxSize: 5}}}, verdict: allow}
- {name: AKS pool with new bounds as its control plane upgrades, state: [managed], given: *aks-next, edit: *aks-bounds, verdict: warn, rules: [cluster-upgrading]}
- {name: AKS pool with new bounds as it upgrades, state: [managed], given: &aks-pool {MachinePool/aks: {status.versions.0.version: v1.32.9}}, edit: *aks-bounds, verdict: deny, rules: [pool-upgrading]}
- {name: AKS pool with new taints as it upgrades, state: [managed], given: *aks-pool, edit: {AzureManagedMachinePool/aks: {spec.taints: [{key: gpu}]}}, verdict: allow}
- {name: AKS pool to a new version as its control plane upgrades, state: [managed], given: *aks-next, edit: {MachinePool/aks: {spec.template.spec.version: v1.34.1}}, verdict: deny, rules: [cluster-upgrading]}
- {name: AKS pool with a fixed field changed, state: [managed], edit: {AzureManagedMachinePool/aks: {spec.sku: large}}, verdict: deny, rules: [immutable-change]}

- {name: GKE to the next minor, state: [managed], edit: &gke-next {GCPManagedControlPlane/gke: {spec.version: v1.34.1}}, verdict: allow}
- {name: GKE two minors on, state: [managed], edit: {GCPManagedControlPlane/gke: {spec.version: v1.35.0}}, verdict: deny, rules: [version-skip]}
- {name: GKE a minor back, state: [managed], given: {MachinePool/gke: null}, edit: {GCPManagedControlPlane/gke: {spec.version: v1.32.9}}, verdict: deny, rules: [version-downgrade]}
- {name: GKE in another region, state: [managed], edit: {GCPManagedControlPlane/gke: {spec.location: europe-west4}}, verdict: deny, rules: [immutable-change]}
- {name: GKE pool with new bounds, state: [managed], edit: &gke-bounds {GCPManagedMachinePool/gke: {spec.scaling: {minSize: 1, maxSize: 5}}}, verdict: allow}
- {name: GKE pool with new bounds as its control plane upgrades, state: [managed], given: *gke-next, edit: *gke-bounds, verdict: warn, rules: [cluster-upgrading]}
- {name: GKE pool with new bounds as it upgrades, state: [managed], given: &gke-pool {MachinePool/gke: {status.versions.0.version: v1.32.9}}, edit: *gke-bounds, verdict: deny, rules: [pool-upgrading]}
- {name: GKE pool with new taints as it upgrades, state: [managed], given: *gke-pool, edit: {GCPManagedMachinePool/gke: {spec.taints: [{key: gpu}]}}, verdict: allow}
- {name: GKE pool to a new version as its control plane upgrades, state: [managed], given: *gke-next, edit: {MachinePool/gke: {spec.template.spec.version: v1.34.1}}, verdict: deny, rules: [cluster-upgrading]}
- {name: GKE pool with other machines as its control plane upgrades, state: [managed], given: *gke-next, edit: {GCPManagedMachinePool/gke: {spec.imageType: UBUNTU_CONTAINERD}}, verdict: deny, rules: [cluster-upgrading]}
- {name: GKE pool with a fixed field changed, state: [managed], edit: {GCPManagedMachinePool/gke: {spec.nodePoolName: other}}, verdict: deny, rules: [immutable-change]}

- {name: RKE2 to the next minor, state: [managed], edit: &rke2-next {RKE2ControlPlane/rke2: {spec.version: v1.34.1+rke2r1}}, verdict: allow}
- {name: RKE2 two minors on, state: [managed], edit: {RKE2ControlPlane/rke2: {spec.version: v1.35.0+rke2r1}}, verdict: deny, rules: [version-skip]}
- {name: RKE2 with another network, state: [managed], edit: &rke2-config {RKE2ControlPlane/rke2: {spec.serverConfig.cni: cilium}}, verdict: allow}
- {name: RKE2 with another network as it upgrades, state: [managed], given: *rke2-next, edit: *rke2-config, verdict: deny, rules: [cluster-upgrading]}
- {name: RKE2 with a drain timeout as it upgrades, state: [managed], given: *rke2-next, edit: {RKE2ControlPlane/rke2: {spec.machineTemplate.nodeDrainTimeout: 2m}}, verdict: allow}
- {name: RKE2 with another way to register, state: [managed], edit: {RKE2ControlPlane/rke2: {spec.registrationMethod: address}}, verdict: deny, rules: [immutable-change]}
- name: EKS image in the commit that raises its pool
  state: [managed]
  given: {<<: *eks-next, MachinePool/eks: {spec.template.spec.version: v1.34.1}}
  as: flux
  edit: &eks-image {AWSManagedMachinePool/eks: {spec.amiVersion: 1.34.1-20260301}}
  verdict: warn
  rules: [pool-upgrading]
- {name: EKS image in a commit that leaves its pool, state: [managed], given: *eks-next, as: flux, edit: *eks-image, verdict: deny, rules: [cluster-upgrading]}

- {name: GKE catches up with its cloud's own upgrade, state: [managed], given: {GCPManagedControlPlane/gke: {status.version: 1.33.5-gke.100}}, edit: {GCPManagedControlPlane/gke: {spec.version: v1.33.5}}, verdict: allow}
- {name: EKS pool with new bounds after its cloud's own upgrade, state: [managed], given: {AWSManagedControlPlane/eks: {status.version: "1.34"}}, edit: *eks-bounds, verdict: allow}
- {name: EKS pool on a later patch than it asks for, state: [managed], given: {MachinePool/eks: &later-patch {status.versions.0.version: v1.33.5-eks-113cf36}}, scale: {MachinePool/eks: 3}, verdict: allow}
- {name: EKS pool of its own instances on a later patch, state: [managed], given: {MachinePool/eks: {<<: *later-patch, spec.template.spec.infrastructureRef.kind: AWSMachinePool}}, scale: {MachinePool/eks: 3}, verdict: allow}
- name: another kind of pool on a later patch than it asks for
  state: [managed]
  given: {MachinePool/aks: {status.versions.0.version: v1.33.5, spec.template.spec.infrastructureRef.kind: AzureMachinePool}}
  scale: {MachinePool/aks: 3}
  verdict: deny
  rules: [pool-upgrading]
- name: EKS pool with an instance type that its provider ignores, which is no rollout
  state: [managed]
  edit: {AWSManagedMachinePool/eks: {spec.instanceType: other}}
  verdict: warn
  rules: [immutable-change]
  plan: []
