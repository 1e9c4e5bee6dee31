# A Cluster API cluster whose control plane runs v1.33.4. One of three workers has followed.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: edge, namespace: edge}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: edge}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: edge
  namespace: edge
  labels: {cluster.x-k8s.io/cluster-name: edge}
spec: {version: v1.33.4, replicas: 1}
status: {version: v1.33.4, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: general, namespace: edge}
spec:
  clusterName: edge
  replicas: 3
  template:
    spec: {clusterName: edge, version: v1.33.4}
status: {replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: edge-x7k2p
  namespace: edge
  creationTimestamp: "2026-03-02T09:10:00Z"
  labels: {cluster.x-k8s.io/cluster-name: edge, cluster.x-k8s.io/control-plane-name: edge}
spec: {clusterName: edge, version: v1.33.4}
status:
  phase: Running
  nodeRef: {name: edge-x7k2p}
  nodeInfo: {kubeletVersion: v1.33.4}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: general-b4m9q
  namespace: edge
  creationTimestamp: "2026-03-02T09:45:00Z"
  labels: {cluster.x-k8s.io/cluster-name: edge, cluster.x-k8s.io/deployment-name: general}
spec: {clusterName: edge, version: v1.33.4}
status:
  phase: Running
  nodeRef: {name: general-b4m9q}
  nodeInfo: {kubeletVersion: v1.33.4}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: general-f8r2d
  namespace: edge
  creationTimestamp: "2026-01-12T14:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: edge, cluster.x-k8s.io/deployment-name: general}
spec: {clusterName: edge, version: v1.32.8}
status:
  phase: Running
  nodeRef: {name: general-f8r2d}
  nodeInfo: {kubeletVersion: v1.32.8}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: general-t5w6z
  namespace: edge
  creationTimestamp: "2026-01-12T14:00:00Z"
  labels: {cluster.x-k8s.io/cluster-name: edge, cluster.x-k8s.io/deployment-name: general}
spec: {clusterName: edge, version: v1.32.8}
status:
  phase: Running
  nodeRef: {name: general-t5w6z}
  nodeInfo: {kubeletVersion: v1.32.8}
