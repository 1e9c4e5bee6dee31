- name: a class edit that reaches an upgrading cluster
  state: &upgrading [topology, topology-md-0-upgrading]
  edit: &repoint {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: not-there-yet}}
  verdict: deny
  rules: [class-in-use]
- {name: a class edit that reaches a settled cluster, state: [topology], edit: *repoint, verdict: allow}
- {name: a class edit that reaches a stalled cluster, state: [topology, topology-md-0-upgrading, topology-md-0-stalled], edit: *repoint, verdict: warn, rules: [class-in-use]}
- {name: a class edit that reaches a waiting cluster, state: [topology, topology-md-0-upgrading, topology-md-1-deferred], edit: *repoint, verdict: warn, rules: [class-in-use]}
- {name: a worker class that it does not use, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.1.infrastructure.templateRef.name: other}}, verdict: allow}
- name: a new worker class with its patch, and a listed version
  state: *upgrading
  edit:
    ClusterClass/standard:
      spec.workers.machineDeployments.2: {class: arm}
      spec.patches: [{name: arm, definitions: [{selector: {matchResources: {machineDeploymentClass: {names: [arm]}}}}]}]
      spec.kubernetesVersions: [v1.33.4, v1.34.1]
  verdict: allow
- name: a patch of the control plane
  state: *upgrading
  edit: {ClusterClass/standard: {spec.patches: [{name: audit, definitions: [{selector: {matchResources: {controlPlane: true}}}]}]}}
  verdict: deny
  rules: [class-in-use]
- {name: a variable's default, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.0.schema.openAPIV3Schema.default: large}}, verdict: deny, rules: [class-in-use]}
- {name: a variable's description, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.0.schema.openAPIV3Schema.description: Size}}, verdict: allow}
- {name: a class's drain timeout, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.deletion.nodeDrainTimeoutSeconds: 60}}, verdict: allow}
- name: a reference's API version
  state: *upgrading
  edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}
  verdict: allow
- {name: deleting the class, state: *upgrading, delete: ClusterClass/standard, verdict: deny, rules: [class-in-use]}

- {name: deleting a template that an upgrade needs through its class, state: *upgrading, delete: VSphereMachineTemplate/worker, verdict: deny, rules: [template-in-use]}
- {name: deleting the template of a control plane that is done, state: *upgrading, delete: VSphereMachineTemplate/control-plane, verdict: warn, rules: [template-in-use]}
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

- name: a patch for every worker class
  state: *upgrading
  edit: {ClusterClass/standard: {spec.patches: [{name: cpus, definitions: [{selector: {matchResources: {machineDeploymentClass: {names: ["*"]}}}}]}]}}
  verdict: deny
  rules: [class-in-use]
- name: a patch for classes with its start
  state: *upgrading
  edit: {ClusterClass/standard: {spec.patches: [{name: cpus, definitions: [{selector: {matchResources: {machineDeploymentClass: {names: ["work*"]}}}}]}]}}
  verdict: deny
  rules: [class-in-use]
- name: a patch for classes with another ending
  state: *upgrading
  edit: {ClusterClass/standard: {spec.patches: [{name: cpus, definitions: [{selector: {matchResources: {machineDeploymentClass: {names: ["*-arm"]}}}}]}]}}
  verdict: allow
- name: a patch is extended to another class
  state: *upgrading
  given: &patched
    ClusterClass/standard:
      spec.patches:
        - name: login
          definitions:
            - selector: {matchResources: {controlPlane: true}}
            - selector: {matchResources: {machineDeploymentClass: {names: [worker]}}}
              jsonPatches: [{op: add, path: /spec/template/spec/preKubeadmCommands/-, value: login first-secret}]
  edit: {ClusterClass/standard: {spec.patches.0.definitions.1.selector.matchResources.machineDeploymentClass.names: [worker, gpu]}}
  verdict: allow
- name: a patch is taken from its class
  state: *upgrading
  given: *patched
  edit: {ClusterClass/standard: {spec.patches.0.definitions.1.selector.matchResources.machineDeploymentClass.names: [gpu]}}
  verdict: deny
  rules: [class-in-use]
- name: a patch gains a definition for another class
  state: *upgrading
  given: *patched
  edit: {ClusterClass/standard: {spec.patches.0.definitions.2: {selector: {matchResources: {machineDeploymentClass: {names: [gpu]}}}}}}
  verdict: allow
- name: a patch's command, which stays hidden
  state: *upgrading
  given: *patched
  edit: {ClusterClass/standard: {spec.patches.0.definitions.1.jsonPatches.0.value: login second-secret}}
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
