apiVersion: v1
kind: List
items:
- apiVersion: hypershift.openshift.io/v1beta1
  kind: HostedCluster
  metadata:
    name: shop
    namespace: clusters
  spec:
    platform:
      type: AWS
    release:
      image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
  status:
    version:
      desired:
        image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
        version: "4.15.33"
      history:
      - completionTime: "2026-03-02T08:55:00Z"
        image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
        startedTime: "2026-03-02T08:30:00Z"
        state: Completed
        version: "4.15.33"
- apiVersion: hypershift.openshift.io/v1beta1
  kind: NodePool
  metadata:
    name: infra
    namespace: clusters
  spec:
    clusterName: shop
    management:
      upgradeType: Replace
    platform:
      aws:
        instanceType: m7i.large
      type: AWS
    release:
      image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
    replicas: 2
  status:
    replicas: 2
    version: "4.15.33"
- apiVersion: hypershift.openshift.io/v1beta1
  kind: NodePool
  metadata:
    name: workers
    namespace: clusters
  spec:
    clusterName: shop
    management:
      upgradeType: Replace
    platform:
      aws:
        instanceType: m7i.xlarge
      type: AWS
    release:
      image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
    replicas: 3
  status:
    conditions:
    - lastTransitionTime: "2026-03-02T09:18:00Z"
      reason: AsExpected
      status: "True"
      type: UpdatingVersion
    nodesInfo:
      nodeVersions:
      - ocpVersion: "4.15.14"
        readyNodeCount: 2
      - ocpVersion: "4.15.33"
        readyNodeCount: 1
    replicas: 3
    version: "4.15.14"
- apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata:
    annotations:
      upgrade-guard.dev/redacted: "true"
    name: solo
    namespace: default
    uid: solo
  spec:
    kubeadmConfigSpec:
      kubeletConfig:
        containerLogMaxFiles: 5
      mounts:
      - - redacted:01f76e
        - redacted:02e9cf
      preKubeadmCommands:
      - redacted:32c6bf
    version: v1.31.2
  status:
    initialized: true
    version: v1.30.6
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: edge
    namespace: edge
  spec:
    controlPlaneRef:
      apiGroup: controlplane.cluster.x-k8s.io
      kind: KubeadmControlPlane
      name: edge
- apiVersion: controlplane.cluster.x-k8s.io/v1beta2
  kind: KubeadmControlPlane
  metadata:
    labels:
      cluster.x-k8s.io/cluster-name: edge
    name: edge
    namespace: edge
  spec:
    replicas: 1
    version: v1.33.4
  status:
    replicas: 1
    version: v1.33.4
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: "2026-03-02T09:10:00Z"
    labels:
      cluster.x-k8s.io/cluster-name: edge
      cluster.x-k8s.io/control-plane-name: edge
    name: edge-x7k2p
    namespace: edge
  spec:
    clusterName: edge
    version: v1.33.4
  status:
    nodeInfo:
      kubeletVersion: v1.33.4
    nodeRef:
      name: edge-x7k2p
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: "2026-03-02T09:45:00Z"
    labels:
      cluster.x-k8s.io/cluster-name: edge
      cluster.x-k8s.io/deployment-name: general
    name: general-b4m9q
    namespace: edge
  spec:
    clusterName: edge
    version: v1.33.4
  status:
    nodeInfo:
      kubeletVersion: v1.33.4
    nodeRef:
      name: general-b4m9q
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: "2026-01-12T14:00:00Z"
    labels:
      cluster.x-k8s.io/cluster-name: edge
      cluster.x-k8s.io/deployment-name: general
    name: general-f8r2d
    namespace: edge
  spec:
    clusterName: edge
    version: v1.32.8
  status:
    nodeInfo:
      kubeletVersion: v1.32.8
    nodeRef:
      name: general-f8r2d
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: "2026-01-12T14:00:00Z"
    labels:
      cluster.x-k8s.io/cluster-name: edge
      cluster.x-k8s.io/deployment-name: general
    name: general-t5w6z
    namespace: edge
  spec:
    clusterName: edge
    version: v1.32.8
  status:
    nodeInfo:
      kubeletVersion: v1.32.8
    nodeRef:
      name: general-t5w6z
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineDeployment
  metadata:
    name: general
    namespace: edge
  spec:
    clusterName: edge
    replicas: 3
    template:
      spec:
        clusterName: edge
        version: v1.33.4
  status:
    replicas: 3
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: ClusterClass
  metadata:
    name: vsphere-default
    namespace: tkg-system
  spec:
    workers:
      machineDeployments:
      - class: tkg-worker
        template:
          infrastructure:
            ref:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: VSphereMachineTemplate
              name: tkg-vsphere-default-v1.1.1-worker
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: VSphereMachineTemplate
  metadata:
    name: tkg-vsphere-default-v1.1.1-worker
    namespace: tkg-system
  spec:
    template:
      spec:
        cloneMode: fullClone
        datacenter: /dc0
        diskGiB: 40
        memoryMiB: 8192
        network:
          devices:
          - dhcp4: true
            networkName: /dc0/network/nodes
        numCPUs: 2
        powerOffMode: hard
        resourcePool: /dc0/host/east/Resources
        server: vcenter.example.com
        template: " "
