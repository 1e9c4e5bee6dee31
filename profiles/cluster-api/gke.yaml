# Cluster API's Google Cloud provider, on GKE. Its controller is in gcp.yaml.
name: cluster-api-gke

kinds:
  - kind: GCPManagedControlPlane
    extends: cloud-control-plane
    signals:
      unpausable: status.conditions[type=GKEControlPlaneUpdating,status=True]
      since: status.conditions[type=GKEControlPlaneUpdating,status=True].lastTransitionTime
      finished: status.conditions[type=GKEControlPlaneUpdating,status=False].lastTransitionTime
    # Its provider does not report a version that GKE turns down, and lets the old one be put back.
    allows: {rollback: true}
    group: infrastructure.cluster.x-k8s.io
    immutable: [{always: spec.enableAutopilot, onceSet: "spec.{project,location,clusterName}"}]

  - kind: GCPManagedMachinePool
    extends: managed-pool
    immutable:
      - always:
          - spec.{nodePoolName,instanceType,machineType,diskSizeGb,diskType,localSsdCount,management,maxPodsPerNode,nodeSecurity,preemptible,spot}
          - spec.nodeNetwork.{podRangeName,createPodRange,podRangeCidrBlock}
    compare:
      zeroCounts:
        "*":
          - spec.{diskSizeGb,localSsdCount,maxPodsPerNode,scaling,preemptible,spot,nodeNetwork.createPodRange}
          - spec.nodeSecurity.{enableSecureBoot,enableIntegrityMonitoring}
      switches: spec.management

  - kind: GCPManagedMachinePoolTemplate
    extends: template
    immutable:
      - always:
          - spec.template.spec.{nodePoolName,instanceType,machineType,diskSizeGb,diskType,localSsdCount,management,maxPodsPerNode,nodeSecurity}
          - spec.template.spec.nodeNetwork.{podRangeName,createPodRange,podRangeCidrBlock}
    compare:
      zeroCounts:
        "*":
          - spec.template.spec.{diskSizeGb,localSsdCount,maxPodsPerNode,scaling,nodeNetwork.createPodRange}
          - spec.template.spec.nodeSecurity.{enableSecureBoot,enableIntegrityMonitoring}
      switches: spec.template.spec.management

  - kind: GCPManagedControlPlaneTemplate
    extends: template
    immutable: [{always: "spec.template.spec.{project,location,enableAutopilot}"}]

  - {kind: GCPManagedClusterTemplate, extends: wholly-fixed-template}
