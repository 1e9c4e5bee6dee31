# Edits of a Cluster.
- name: a variable that no patch reads
  state: &upgrading [topology, topology-patched, topology-md-0-upgrading]
  edit: {Cluster/prod: {spec.topology.variables.2: {name: owner, value: shop}}}
  verdict: allow
  plan: []
- {name: a variable that a patch turns into the same, state: *upgrading, edit: {Cluster/prod: {spec.topology.variables.0.value: SMALL}}, verdict: allow, plan: []}
- {name: a variable for a field that a control plane changes in place, state: *upgrading, edit: {Cluster/prod: {spec.topology.variables.2: {name: dnsTag, value: v1.12.0}}}, verdict: allow, plan: []}
- {name: a variable left to its default, state: *upgrading, edit: {Cluster/prod: {spec.topology.variables.0: null}}, verdict: allow, plan: []}
- name: a variable that a patch writes, beside one that none reads
  state: *upgrading
  edit: {Cluster/prod: {spec.topology.variables.1.value: second-secret, spec.topology.variables.2: {name: owner, value: shop}}}
  verdict: deny
  rules: [cluster-upgrading]
  plan:
    - "replace 1 prod-md-0: variable registryPassword, through patch tier, changes spec.template.spec.preKubeadmCommands in KubeadmConfigTemplate"
    - "replace 1 prod-md-1: variable registryPassword, through patch tier, changes spec.template.spec.preKubeadmCommands in KubeadmConfigTemplate"
- name: one pool's override
  state: &settled [topology, topology-patched]
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.variables.overrides: [{name: size, value: large}]}}
  verdict: allow
  plan: ["replace 1 prod-md-1: variable size, through patch size, changes spec.template.spec.folder in VSphereMachineTemplate"]
- {name: an override that equals the cluster's value, state: *upgrading, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.variables.overrides: [{name: size, value: small}]}}, verdict: allow, plan: []}
- name: a pool's label that a patch reads
  state: *upgrading
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.metadata.labels: {tier: gold, team: shop}}}
  verdict: deny
  rules: [pool-upgrading]
  plan: ["replace 1 prod-md-0: variable builtin.machineDeployment.metadata.labels.tier, through patch tier, changes spec.template.spec.preKubeadmCommands in KubeadmConfigTemplate"]
- {name: a pool's label that none reads, state: *upgrading, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.metadata.labels: {team: shop}}}, verdict: allow, plan: []}
- {name: a cluster's label that a patch reads, state: *upgrading, edit: {Cluster/prod: {metadata.labels: {site: north}}}, verdict: deny, rules: [cluster-upgrading]}
- {name: a cluster's label that none reads, state: *upgrading, edit: {Cluster/prod: {metadata.labels: {team: shop}}}, verdict: allow, plan: []}
- name: a version, with one pool deferred
  state: *settled
  edit: {Cluster/prod: {spec.topology.version: v1.33.5, spec.topology.workers.machineDeployments.1.metadata.annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}}
  verdict: allow
  plan: ["replace 1 prod: the version changes", "replace 1 prod-md-0: the version changes", "may-replace 1 prod-mp-0: the version changes (the pool's provider decides)"]
- {name: a pool that leaves the topology, state: *upgrading, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1: null}}, verdict: warn, rules: [deletes-machines], plan: ["delete 1 prod-md-1: pool md-1 is dropped or renamed"]}
- name: a rebase to a class that is not there
  state: *settled
  given: {Cluster/prod: {spec.topology.workers.machineDeployments.1: null}}
  edit: {Cluster/prod: {spec.topology.classRef.name: other}}
  verdict: allow
  plan:
    - "may-replace 1 prod: spec.topology.classRef.name changes (ClusterClass prod/other was not found)"
    - "may-replace 1 prod-md-0: spec.topology.classRef.name changes (ClusterClass prod/other was not found)"
    - "may-replace 1 prod-mp-0: spec.topology.classRef.name changes (ClusterClass prod/other was not found)"

# Edits of a class and its templates.
- {name: a template with the same content, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: worker-copy}}, verdict: allow, plan: []}
- name: a template with more CPUs
  state: *upgrading
  edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: gpu}}
  verdict: deny
  rules: [class-in-use]
  plan:
    - "replace 1 prod-md-0: spec.template.spec.numCPUs in VSphereMachineTemplate prod/gpu changes (numCPUs: 2 -> 8)"
    - "replace 1 prod-md-1: spec.template.spec.numCPUs in VSphereMachineTemplate prod/gpu changes (numCPUs: 2 -> 8)"
- {name: a patch rewritten with the same output, state: *upgrading, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template: '{{ printf "/vm/%s" .size }}'}}, verdict: allow, plan: []}
- {name: a default that the cluster has long had written, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.0.schema.openAPIV3Schema.default: large}}, verdict: allow, plan: []}
- {name: a worker class's label that a patch reads, state: *upgrading, edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.metadata.labels: {tier: gold}}}, verdict: deny, rules: [class-in-use]}
- name: a worker class's failure domain, which one pool sets itself
  state: *settled
  given: {Cluster/prod: {spec.topology.workers.machineDeployments.0.failureDomain: a}}
  edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.failureDomain: b}}
  verdict: allow
  plan: ["replace 1 prod-md-1: the failure domain changes"]
- name: a template's field that a patch overwrites
  state: *upgrading
  given: {ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.3: {op: add, path: /spec/template/spec/verbosity, value: 2}}}
  edit: {KubeadmConfigTemplate/join: {spec.template.spec.verbosity: 5}}
  verdict: allow
  plan: []
- {name: a template's field that none overwrites, state: *upgrading, edit: {KubeadmConfigTemplate/join: {spec.template.spec.verbosity: 5}}, verdict: deny, rules: [template-in-use]}

# What cannot be computed.
- name: a variable that goes through a function that the guard lacks
  state: *settled
  given: &hashed
    Cluster/prod: {spec.topology.workers.machineDeployments.1: null}
    ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template: "{{ bcrypt .size }}"}
  edit: {Cluster/prod: {spec.topology.variables.0.value: large}}
  verdict: allow
  plan: ["may-replace 1 prod-md-0: variable size, through patch size, changes spec.template.spec.folder in VSphereMachineTemplate (patch size uses bcrypt, which the guard does not compute)"]
- {name: a variable that does not go through it, state: *upgrading, given: *hashed, edit: {Cluster/prod: {spec.topology.variables.2: {name: owner, value: shop}}}, verdict: allow, plan: []}
- name: a variable that an extension sees
  state: *upgrading
  given: &extended {ClusterClass/standard: {spec.patches.3: {name: outside, external: {generatePatchesExtension: patch.tools, discoverVariablesExtension: variables.tools}}}}
  edit: {Cluster/prod: {spec.topology.variables.2: {name: owner, value: shop}}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a label that an extension sees
  state: *upgrading
  given: *extended
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.metadata.labels: {team: shop}}}
  verdict: allow
  plan: ["may-replace 1 prod-md-1: variable builtin.machineDeployment.metadata.labels.team, through patch outside, may change VSphereMachineTemplate; variable builtin.machineDeployment.metadata.labels.team, through patch outside, may change KubeadmConfigTemplate (patch outside calls the extension patch.tools)"]
- {name: a repair beside an extension, state: *upgrading, given: *extended, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.deletion.nodeDrainTimeoutSeconds: 60}}, verdict: allow, plan: []}

# Topologies that break, and are fixed.
- name: a patch that fails in mid-upgrade
  state: *upgrading
  edit: &failing {ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.3: {op: replace, path: /spec/template/spec/ntp/servers, value: [time.example]}}}
  verdict: deny
  rules: [broken-topology]
  plan: ["break 0 prod: patch tier cannot replace /spec/template/spec/ntp/servers, which is not in KubeadmConfigTemplate prod/join"]
- {name: a patch that fails at rest, state: *settled, edit: *failing, verdict: warn, rules: [broken-topology]}
- {name: that patch is fixed, state: [topology, topology-patched, topology-generated, topology-md-0-upgrading], given: *failing, edit: {ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.3: null}}, verdict: allow, plan: []}
- {name: an edit that leaves it as broken as it was, state: *upgrading, given: *failing, edit: {ClusterClass/standard: {spec.patches.2.name: coredns}}, verdict: allow, plan: []}
- name: a variable removed while a cluster sets it
  state: *upgrading
  edit: {ClusterClass/standard: {spec.variables.1: null}}
  verdict: deny
  rules: [broken-topology]
  plan: ["break 0 prod: variable registryPassword is set, but the class does not define it"]
- {name: a variable removed that none sets, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.3: null}}, verdict: allow, plan: []}
- {name: a variable narrowed past a cluster's value, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.1.schema.openAPIV3Schema.maxLength: 11}}, verdict: deny, rules: [broken-topology]}
- {name: a variable narrowed to a cluster's value, state: *upgrading, edit: {ClusterClass/standard: {spec.variables.1.schema.openAPIV3Schema.maxLength: 12}}, verdict: allow}
- {name: a variable that becomes required, state: *settled, edit: {ClusterClass/standard: {spec.variables.3.required: true}}, verdict: warn, rules: [broken-topology]}
- name: a selector left at an older API version
  state: *settled
  edit: {ClusterClass/standard: {spec.patches.0.definitions.0.selector.apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}
  verdict: warn
  rules: [broken-topology]
- name: a rebase to a class that lacks a variable
  state: [topology, topology-patched, topology-other-class]
  edit: {Cluster/prod: {spec.topology.classRef.name: bare}}
  verdict: deny
  rules: [broken-topology]
- {name: a version that the class does not list, state: *settled, given: {ClusterClass/standard: {spec.kubernetesVersions: [v1.33.4, v1.34.1]}}, edit: {Cluster/prod: {spec.topology.version: v1.33.5}}, verdict: warn, rules: [broken-topology]}
