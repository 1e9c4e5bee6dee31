given:
  Cluster/prod:
    spec.topology.version: v1.34.1
    status.conditions: [{type: TopologyReconciled, status: "False", reason: ClusterUpgrading, lastTransitionTime: "2026-03-02T11:30:00Z"}]
  KubeadmControlPlane/prod: {spec.version: v1.34.1, status.version: v1.34.1}
  Machine/prod-a: {spec.version: v1.34.1, status.nodeInfo.kubeletVersion: v1.34.1}
  MachinePool/prod-mp-0: {spec.template.spec.version: v1.34.1}
  MachineDeployment/prod-md-0:
    spec.template.spec.version: v1.34.1
    status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:50:00Z"}]
