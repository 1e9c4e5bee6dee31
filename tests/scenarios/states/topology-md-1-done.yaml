# On top of topology-md-0-upgrading: md-1, the only pool of the gpu class, has had its turn.
given:
  Cluster/prod: {spec.topology.workers.machineDeployments.1.class: gpu}
  MachineDeployment/prod-md-1: {spec.template.spec.version: v1.34.1}
  Machine/md-1-a: {spec.version: v1.34.1, status.nodeInfo.kubeletVersion: v1.34.1}
