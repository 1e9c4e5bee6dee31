# On top of rancher: a pool for etcd and the control plane, and one for workers.
given:
  Cluster/lab:
    spec.rkeConfig.machinePools:
      - {name: cp, quantity: 3, etcdRole: true, controlPlaneRole: true, machineConfigRef: {kind: Amazonec2Config, name: a}}
      - {name: apps, quantity: 4, workerRole: true, machineConfigRef: {kind: Amazonec2Config, name: a}}
