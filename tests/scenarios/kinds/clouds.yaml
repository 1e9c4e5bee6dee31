# EKS, AKS and GKE under Cluster API. Each pool is a minor behind its control plane.
- name: EKS, which picks the patch
  objects: &eks
    - &cluster
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: c, namespace: lab}
      spec: {}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: AWSManagedControlPlane
      metadata: &in-cluster {name: c, namespace: lab, labels: {cluster.x-k8s.io/cluster-name: c}}
      spec: {version: v1.32.0}
      status: {version: "1.32"}
    - &pool
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachinePool
      metadata: *in-cluster
      spec: {template: {spec: {version: v1.31.9, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedMachinePool, name: c}}}}
      status: {versions: [{version: v1.31.3-eks-113cf36, replicas: 2}]}
    - &half
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSManagedMachinePool
      metadata: *in-cluster
      spec: {}
  next: {AWSManagedControlPlane/c: {spec.version: v1.33.0}}
  fix: {AWSManagedMachinePool/c: {spec.amiVersion: 1.31.9-20260301}}
- name: an EKS node group
  objects: *eks
  next: {MachinePool/c: {spec.template.spec.version: v1.32.0}}
  fix: {AWSManagedMachinePool/c: {spec.amiVersion: 1.32.9-20260301}}

- name: AKS, which has upgraded by itself
  objects: &aks
    - *cluster
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureManagedControlPlane
      metadata: *in-cluster
      spec: {version: v1.32.1}
      status: {version: v1.32.1, autoUpgradeVersion: v1.32.4}
    - <<: *pool
      spec: {template: {spec: {version: v1.31.2, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: c}}}}
      status: {versions: [{version: v1.31.8, replicas: 2}]}
    - {<<: *half, kind: AzureManagedMachinePool}
  next: {AzureManagedControlPlane/c: {spec.version: v1.33.1}}
  fix: {AzureManagedControlPlane/c: {spec.version: v1.33.2}}
- name: an AKS node pool
  objects: *aks
  next: {MachinePool/c: {spec.template.spec.version: v1.32.4}}
  fix: {AzureManagedMachinePool/c: {spec.scaling: {minSize: 3, maxSize: 5}}}

- name: GKE, whose status drops the build
  objects: &gke
    - *cluster
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: GCPManagedControlPlane
      metadata: *in-cluster
      spec: {version: 1.32.4-gke.1200}
      status: {version: 1.32.4, currentVersion: 1.32.4}
    - <<: *pool
      spec: {template: {spec: {version: v1.31.8-gke.1200, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPManagedMachinePool, name: c}}}}
      status: {versions: [{version: v1.31.8-gke.1100, replicas: 2}]}
    - {<<: *half, kind: GCPManagedMachinePool}
  next: {GCPManagedControlPlane/c: {spec.version: 1.33.1-gke.100}}
  fix: {GCPManagedControlPlane/c: {spec.version: 1.33.2-gke.100}}
- name: a GKE node pool
  objects: *gke
  next: {MachinePool/c: {spec.template.spec.version: v1.32.4}}
  fix: {GCPManagedMachinePool/c: {spec.imageType: UBUNTU_CONTAINERD}}
