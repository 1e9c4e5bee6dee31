# On top of standalone: its infrastructure object.
objects:
  - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereCluster, metadata: {name: edge, namespace: edge}, spec: {server: vcenter.example}}
given:
  Cluster/edge: {spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: edge}}
