# On top of openshift: the workers were paused for the upgrade, and have just been resumed.
objects:
  - &node
    apiVersion: v1
    kind: Node
    metadata: {name: new}
    status: {nodeInfo: {kubeletVersion: v1.30.7}, conditions: &ready [{type: Ready, status: "True"}]}
  - {<<: *node, metadata: {name: old}, status: {nodeInfo: {kubeletVersion: v1.29.10}, conditions: *ready}}
given:
  MachineConfigPool/worker:
    spec.configuration.name: rendered-2
    status: {updatedMachineCount: 1, conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-03-02T11:45:00Z"}]}
