# On top of standalone-workers-behind: one machine is done, and the next is being drained.
given:
  MachineDeployment/workers:
    spec.template.spec: {version: v1.34.1, infrastructureRef: {name: workers-v2}}
    status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:40:00Z"}]
  Machine/workers-a:
    metadata.creationTimestamp: "2026-03-02T11:41:00Z"
    spec.version: v1.34.1
    status.nodeInfo.kubeletVersion: v1.34.1
  Machine/workers-b:
    status.conditions: [{type: Deleting, status: "True", message: "Drain not completed yet:\n* Pod shop/db-0: its disruption budget allows no eviction"}]
