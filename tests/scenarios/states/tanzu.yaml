# v1beta1 objects as Tanzu makes them, settled on v1.28.7+vmware.1.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: ClusterClass
    metadata: {name: default, namespace: tkg-system}
    spec:
      workers:
        machineDeployments:
          - class: md-0
            template:
              infrastructure:
                ref: &worker {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereMachineTemplate, name: default-worker}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: VSphereMachineTemplate
    metadata: {name: default-worker, namespace: tkg-system}
    spec:
      template:
        spec:
          template: " "
          resourcePool: /dc0/host/a/Resources
          powerOffMode: hard
          numCPUs: 2
          network: {devices: [{networkName: vm}]}
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Cluster
    metadata: {name: legacy, namespace: tkg-system}
    spec:
      controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: legacy}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    metadata: {name: legacy, namespace: tkg-system}
    spec: {version: v1.28.7+vmware.1, replicas: 1}
    status: {version: v1.28.7+vmware.1, replicas: 1, initialized: true}
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: MachineDeployment
    metadata: {name: legacy-md-0, namespace: tkg-system}
    spec: {clusterName: legacy, replicas: 1, template: {spec: {version: v1.28.7+vmware.1, infrastructureRef: *worker}}}
    status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1}
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Machine
    metadata: {name: legacy-md-0-a, namespace: tkg-system, labels: {cluster.x-k8s.io/deployment-name: legacy-md-0}}
    spec: {clusterName: legacy, version: v1.28.7+vmware.1}
    status: {nodeRef: {name: node}, nodeInfo: {kubeletVersion: v1.28.7+vmware.1}}
