# On top of standalone: a new image, of which one machine joined 20 minutes ago.
given:
  MachineDeployment/workers:
    status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:30:00Z"}]
  Machine/workers-a:
    status.conditions: [{type: NodeHealthy, status: "True", lastTransitionTime: "2026-03-02T11:40:00Z"}]
  Machine/workers-b:
    status.conditions: [{type: UpToDate, status: "False", lastTransitionTime: "2026-03-02T11:30:00Z"}]
