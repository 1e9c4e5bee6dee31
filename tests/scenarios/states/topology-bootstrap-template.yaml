# On top of topology.
objects:
  - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata: {name: worker-boot, namespace: prod}
    spec: {template: {spec: {format: cloud-config}}}
given:
  ClusterClass/standard:
    spec.workers.machineDeployments.0.bootstrap.templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker-boot}
