# Cluster API's Google Cloud provider, on GKE. Its controller is in gcp.yaml.
name: cluster-api-gke

kinds:
  - kind: GCPManagedControlPlane
    extends: cloud-control-plane
    signals:
      since: status.conditions[type=GKEControlPlaneUpdating,status=True].lastTransitionTime
      finished: status.conditions[type=GKEControlPlaneUpdating,status=False].lastTransitionTime
    # Its provider does not report a version that GKE turns down, and lets the old one be put back.
    allows: {rollback: true}
    group: infrastructure.cluster.x-k8s.io
    immutable: [{onceSet: "spec.{project,location,clusterName}"}]

  - kind: GCPManagedMachinePool
    extends: managed-pool
    immutable: [{onceSet: spec.nodePoolName}]
