# On top of topology-md-0-upgrading: all is done but md-1, which is waiting.
given:
  Cluster/prod:
    spec.topology.workers.machineDeployments.1.metadata.annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}
  MachineDeployment/prod-md-0: {status.conditions: null}
  Machine/md-0-a: {spec.version: v1.34.1, status.nodeInfo.kubeletVersion: v1.34.1}
