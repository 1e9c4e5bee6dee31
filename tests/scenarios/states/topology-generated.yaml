# What Cluster API has generated from `topology-patched`: the control plane's spec and the copies.
objects:
  - &copy
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: VSphereMachineTemplate
    metadata: {name: md-0-machines, namespace: prod, labels: &owned {topology.cluster.x-k8s.io/owned: "", cluster.x-k8s.io/cluster-name: prod}}
    spec: {template: {spec: {template: ubuntu, numCPUs: 2, folder: /vm/small}}}
  - {<<: *copy, metadata: {name: md-1-machines, namespace: prod, labels: *owned}}
  - {<<: *copy, metadata: {name: plane-machines, namespace: prod, labels: *owned}, spec: {template: {spec: {template: ubuntu, numCPUs: 2}}}}
  - &join
    apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata: {name: md-0-join, namespace: prod, labels: *owned}
    spec: {template: {spec: {preKubeadmCommands: [swapoff -a, tier none, site none, login first-secret], format: cloud-config}}}
  - {<<: *join, metadata: {name: md-1-join, namespace: prod, labels: *owned}}
given:
  KubeadmControlPlane/prod:
    spec.kubeadmConfigSpec.clusterConfiguration.imageRepository: registry.example
    spec.rollout.strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
    spec.machineTemplate.spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: plane-machines}
  MachineDeployment/prod-md-0:
    spec.template.spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: md-0-machines}
    spec.template.spec.bootstrap.configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: md-0-join}
  MachineDeployment/prod-md-1:
    spec.template.spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: md-1-machines}
    spec.template.spec.bootstrap.configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: md-1-join}
