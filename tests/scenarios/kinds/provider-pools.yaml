# The providers' halves of a MachinePool, and kinds that only Cluster API's contract describes.
- name: an AWSMachinePool
  objects:
    - &cluster {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: c, namespace: lab}, spec: {}}
    - &control-plane
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: &in-cluster {name: c, namespace: lab, labels: {cluster.x-k8s.io/cluster-name: c}}
      spec: {version: v1.33.4}
      status: {version: v1.33.4}
    - &pool
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachinePool
      metadata: *in-cluster
      spec: {template: {spec: {version: v1.32.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool, name: c}}}}
      status: {versions: [{version: v1.32.4, replicas: 2}]}
    - &half {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachinePool, metadata: *in-cluster, spec: {}}
  next: &next {MachinePool/c: {spec.template.spec.version: v1.33.4}}
  fix: {AWSMachinePool/c: {spec.awsLaunchTemplate.ami.id: ami-2}}
- name: an AzureMachinePool
  objects:
    - *cluster
    - *control-plane
    - <<: *pool
      spec: {template: {spec: {version: v1.32.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: c}}}}
    - {<<: *half, kind: AzureMachinePool}
  next: *next
  fix: {AzureMachinePool/c: {spec.template.vmSize: Standard_D4s_v5}}
- name: a GCPMachinePool
  objects:
    - *cluster
    - *control-plane
    - <<: *pool
      spec: {template: {spec: {version: v1.32.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPMachinePool, name: c}}}}
    - {<<: *half, kind: GCPMachinePool}
  next: *next
  fix: {GCPMachinePool/c: {spec.instanceType: n2-standard-4}}
- name: an AKS pool under Azure Service Operator
  objects:
    - *cluster
    - *control-plane
    - <<: *pool
      spec: {template: {spec: {version: v1.32.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: c}}}}
    - {<<: *half, kind: AzureASOManagedMachinePool, spec: {resources: [{spec: {osSKU: Ubuntu}}]}}
  next: *next
  fix: {AzureASOManagedMachinePool/c: {spec.resources.0.spec.osSKU: AzureLinux}}
- name: the pool of a provider with no entry
  objects:
    - *cluster
    - *control-plane
    - <<: *pool
      spec: {template: {spec: {version: v1.32.4, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ExampleMachinePool, name: c}}}}
    - {<<: *half, kind: ExampleMachinePool}
  next: *next
  fix: {ExampleMachinePool/c: {spec.template.image: fixed}}
- name: AzureASOManagedControlPlane
  objects:
    - *cluster
    - {<<: *control-plane, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlane, status: {version: v1.33.6}}
  next: {AzureASOManagedControlPlane/c: {spec.version: v1.34.1}}
  fix: {AzureASOManagedControlPlane/c: {spec.version: v1.34.2}}
- name: ExampleManagedControlPlane
  objects:
    - *cluster
    - {<<: *control-plane, apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ExampleManagedControlPlane, status: {version: v1.33.6}}
  next: {ExampleManagedControlPlane/c: {spec.version: v1.34.1}}
  fix: {ExampleManagedControlPlane/c: {spec.version: v1.34.2}}
