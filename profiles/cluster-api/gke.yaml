# Cluster API's Google Cloud provider, on GKE. Its controller is in gcp.yaml.
name: cluster-api-gke

kinds:
  - kind: GCPManagedControlPlane
    extends: cloud-control-plane
    group: infrastructure.cluster.x-k8s.io
    immutable: [{onceSet: "spec.{project,location,clusterName}"}]

  - kind: GCPManagedMachinePool
    extends: managed-pool
    immutable: [{onceSet: spec.nodePoolName}]
