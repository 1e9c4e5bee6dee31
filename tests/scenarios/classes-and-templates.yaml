- name: a class edit that reaches an upgrading cluster
  state: &upgrading [topology, topology-md-0-upgrading]
  edit: &repoint {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: not-there-yet}}
  verdict: deny
  rules: [class-in-use]
- {name: a class edit that reaches a settled cluster, state: [topology], edit: *repoint, verdict: allow}
- {name: a class edit that reaches a stalled cluster, state: [topology, topology-md-0-upgrading, topology-md-0-stalled], edit: *repoint, verdict: warn, rules: [class-in-use]}
- {name: a class edit that reaches a waiting cluster, state: [topology, topology-md-0-upgrading, topology-md-1-deferred], edit: *repoint, verdict: warn, rules: [class-in-use]}
- {name: a worker class that it does not use, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.1.infrastructure.templateRef.name: other}}, verdict: allow}
- name: a new worker class, and a listed version
  state: *upgrading
  edit: {ClusterClass/standard: {spec.workers.machineDeployments.2: {class: arm}, spec.kubernetesVersions: [v1.33.4, v1.34.1]}}
  verdict: allow
- name: a default that reaches a cluster which lacks the variable
  state: *upgrading
  given: {Cluster/prod: {spec.topology.variables.0: null}}
  edit: {ClusterClass/standard: {spec.variables.0.schema.openAPIV3Schema.default: large}}
  verdict: deny
  rules: [class-in-use]
- {name: a variable's description, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.0.schema.openAPIV3Schema.description: Size}}, verdict: allow}
- {name: a class's drain timeout, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.deletion.nodeDrainTimeoutSeconds: 60}}, verdict: allow}
- name: a reference's API version
  state: *upgrading
  given: {ClusterClass/standard: {spec.patches: null}}
  edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}
  verdict: allow
- {name: deleting the class, state: *upgrading, delete: ClusterClass/standard, verdict: deny, rules: [class-in-use]}

- {name: deleting a template that an upgrade needs through its class, state: *upgrading, delete: VSphereMachineTemplate/worker, verdict: deny, rules: [template-in-use]}
- {name: deleting the template of a control plane whose pools upgrade, state: *upgrading, delete: VSphereMachineTemplate/control-plane, verdict: deny, rules: [template-in-use]}
- {name: deleting the template of a control plane that is next, state: [topology, topology-requested], delete: VSphereMachineTemplate/control-plane, verdict: deny, rules: [template-in-use]}
- name: a label inside a class's template
  state: [topology]
  edit: {VSphereMachineTemplate/worker: {spec.template.metadata.labels: {tier: gold}}}
  verdict: warn
  rules: [template-in-use]
- name: a label inside a pool's own template
  state: &workers [standalone, standalone-workers-behind, standalone-workers-upgrading]
  edit: {VSphereMachineTemplate/workers-v2: {spec.template.metadata.labels: {tier: gold}}}
  verdict: allow
- {name: deleting the template of an upgrading pool, state: *workers, delete: VSphereMachineTemplate/workers-v2, verdict: deny, rules: [template-in-use]}
- {name: deleting the template that it is leaving, state: *workers, given: {MachineDeployment/gpu: null}, delete: VSphereMachineTemplate/workers-v1, verdict: warn, rules: [template-in-use]}
- {name: deleting a template that nothing names, state: *workers, delete: VSphereMachineTemplate/spare, verdict: allow}
- name: editing a bootstrap template in mid-upgrade
  state: *workers
  edit: &file {KubeadmConfigTemplate/workers: {spec.template.spec.files.0.content: second-secret}}
  verdict: deny
  rules: [template-in-use]
- {name: editing a bootstrap template at rest, state: [standalone], edit: *file, verdict: warn, rules: [template-in-use]}

- {name: a patch for every worker class, state: *upgrading, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.selector.matchResources.machineDeploymentClass.names: ["*"]}}, verdict: allow}
- {name: a patch for classes with its end, state: *upgrading, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.selector.matchResources.machineDeploymentClass.names: ["*ker"]}}, verdict: allow}
- {name: a patch is taken from its class, state: *upgrading, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.selector.matchResources.machineDeploymentClass.names: ["*pu"]}}, verdict: deny, rules: [class-in-use]}
- {name: a patch is taken from the control plane, state: *upgrading, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.selector.matchResources.controlPlane: false}}, verdict: deny, rules: [class-in-use]}
- name: a patch's value, which stays hidden
  state: *upgrading
  edit: {ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.1.valueFrom.template: "login: second-secret"}}
  verdict: deny
  rules: [class-in-use]
- name: editing a topology's copy where its kind allows that
  state: [topology]
  given:
    VSphereMachineTemplate/md-0-clone: {kind: Metal3MachineTemplate}
    MachineDeployment/prod-md-0: {spec.template.spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: Metal3MachineTemplate, name: md-0-clone}}
  edit: {Metal3MachineTemplate/md-0-clone: {spec.template.spec.template: debian}}
  verdict: warn
  rules: [template-in-use]
