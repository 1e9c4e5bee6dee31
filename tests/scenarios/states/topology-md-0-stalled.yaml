# On top of topology-md-0-upgrading.
given:
  Cluster/prod: {status.conditions.0.lastTransitionTime: "2026-03-02T08:00:00Z"}
  MachineDeployment/prod-md-0: {status.conditions.0.lastTransitionTime: "2026-03-02T08:20:00Z"}
