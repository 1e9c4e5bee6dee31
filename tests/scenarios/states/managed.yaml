# One cluster for each managed service and one of RKE2, all settled on 1.33.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: eks, namespace: managed}
    spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: AWSManagedControlPlane, name: eks}}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: AWSManagedControlPlane
    metadata: {name: eks, namespace: managed}
    spec: {version: v1.33.4, region: eu-west-1}
    status: {version: "1.33", initialized: true}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: {name: eks, namespace: managed}
    spec:
      clusterName: eks
      replicas: 2
      template: {spec: {version: v1.33.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedMachinePool, name: eks}}}
    status: {replicas: 2, readyReplicas: 2, versions: [{version: v1.33.4, replicas: 2}]}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSManagedMachinePool
    metadata: {name: eks, namespace: managed}
    spec: {instanceType: small, amiType: AL2023_x86_64_STANDARD}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: aks, namespace: managed}
    spec: {controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: aks}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureManagedControlPlane
    metadata: {name: aks, namespace: managed}
    spec: {version: v1.33.4, location: westeurope}
    status: {version: v1.33.4, initialized: true}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: {name: aks, namespace: managed}
    spec:
      clusterName: aks
      replicas: 2
      template: {spec: {version: v1.33.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: aks}}}
    status: {replicas: 2, readyReplicas: 2, versions: [{version: v1.33.4, replicas: 2}]}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureManagedMachinePool
    metadata: {name: aks, namespace: managed}
    spec: {sku: small}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: gke, namespace: managed}
    spec: {controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPManagedControlPlane, name: gke}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPManagedControlPlane
    metadata: {name: gke, namespace: managed}
    spec: {version: v1.33.4, location: europe-west1}
    status: {version: 1.33.4-gke.1200, initialized: true}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: {name: gke, namespace: managed}
    spec:
      clusterName: gke
      replicas: 2
      template: {spec: {version: v1.33.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPManagedMachinePool, name: gke}}}
    status: {replicas: 2, readyReplicas: 2, versions: [{version: v1.33.4, replicas: 2}]}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPManagedMachinePool
    metadata: {name: gke, namespace: managed}
    spec: {machineType: small, nodePoolName: workers}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: rke2, namespace: managed}
    spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: RKE2ControlPlane, name: rke2}}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: RKE2ControlPlane
    metadata: {name: rke2, namespace: managed}
    spec: {version: v1.33.4+rke2r1, replicas: 3, registrationMethod: internal-first}
    status: {version: v1.33.4+rke2r1, replicas: 3, initialized: true}
