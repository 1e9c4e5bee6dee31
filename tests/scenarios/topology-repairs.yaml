# An edit that lets Cluster API compute a topology again is compared with what it last generated.
- name: setting a new required variable that reaches the machines, in a freeze
  state: &generated [topology, topology-patched, topology-generated]
  given: &required
    ClusterClass/standard:
      spec.variables.4: {name: cpus, required: true, schema: {openAPIV3Schema: {type: integer}}}
      spec.patches.0.definitions.0.jsonPatches.1: {op: add, path: /spec/template/spec/numCPUs, valueFrom: {variable: cpus}}
  policy: &freeze {freezes: [{until: "2026-03-04T00:00:00Z"}]}
  edit: {Cluster/prod: {spec.topology.variables.2: {name: cpus, value: 4}}}
  verdict: deny
  rules: [change-freeze]
  plan:
    - "replace 1 prod-md-0: variable cpus, through patch size, changes spec.template.spec.numCPUs in VSphereMachineTemplate (numCPUs: 2 -> 4)"
    - "replace 1 prod-md-1: variable cpus, through patch size, changes spec.template.spec.numCPUs in VSphereMachineTemplate (numCPUs: 2 -> 4)"
- {name: setting it to what the machines have, state: *generated, given: *required, policy: *freeze, edit: {Cluster/prod: {spec.topology.variables.2: {name: cpus, value: 2}}}, verdict: allow, plan: []}
- name: setting it where one pool's copy is not at hand
  state: *generated
  given: {<<: *required, VSphereMachineTemplate/md-1-machines: null}
  policy: *freeze
  edit: {Cluster/prod: {spec.topology.variables.2: {name: cpus, value: 2}}}
  verdict: allow
  plan:
    - "may-replace 1 prod-md-1: variable cpus, through patch size, changes spec.template.spec.numCPUs in VSphereMachineTemplate (the topology could not be computed until now, and VSphereMachineTemplate prod/md-1-machines was not found)"

- name: correcting a template's typing mistake to another folder, in a freeze
  state: *generated
  given: &mistyped {ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template: "/new/{{ .size | lowr }}"}}
  policy: *freeze
  edit: {ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template: "/new/{{ .size | lower }}"}}
  verdict: deny
  rules: [change-freeze]
- {name: reverting that mistake, state: *generated, given: *mistyped, policy: *freeze, edit: {ClusterClass/standard: {spec.patches.0.definitions.0.jsonPatches.0.valueFrom.template: "/vm/{{ .size | lower }}"}}, verdict: allow, plan: []}
- name: switching the mistyped patch off, which takes its field away
  state: *generated
  given: *mistyped
  policy: *freeze
  edit: {ClusterClass/standard: {spec.patches.0.enabledIf: "false"}}
  verdict: deny
  rules: [change-freeze]

- name: creating a class's missing template with other content, in a freeze
  state: *generated
  given: &pruned {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: new}}
  policy: *freeze
  create: {VSphereMachineTemplate/worker: {spec.template.spec.numCPUs: 4}}
  verdict: deny
  rules: [change-freeze]
- {name: creating it as it was, state: *generated, given: *pruned, policy: *freeze, create: {VSphereMachineTemplate/worker: {}}, verdict: allow, plan: []}

- name: a patch of a control plane's fixed field
  state: *generated
  edit: &fixed
    ClusterClass/standard:
      spec.patches.3:
        name: certificates
        definitions:
          - selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}
            jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/certificatesDir, value: /pki}]
  verdict: warn
  rules: [broken-topology]
  plan: ["break 0 prod: patch certificates changes spec.kubeadmConfigSpec.clusterConfiguration.certificatesDir, which is fixed in an existing KubeadmControlPlane"]
- {name: taking that patch out again, state: *generated, given: *fixed, policy: *freeze, edit: {ClusterClass/standard: {spec.patches.3.enabledIf: "false"}}, verdict: allow, plan: []}

- name: reverting a value that a provider's webhook refuses, in a freeze
  state: *generated
  given: {Cluster/prod: {spec.topology.variables.0.value: refused, status.conditions: [{type: TopologyReconciled, status: "False", reason: ReconcileFailed}]}}
  policy: *freeze
  edit: {Cluster/prod: {spec.topology.variables.0.value: small}}
  verdict: allow
  plan: []

# So is a topology that is unpaused.
- name: unpausing a topology whose variable has changed, in a freeze
  state: *generated
  given: {Cluster/prod: {spec.paused: true, spec.topology.variables.0.value: large}}
  policy: *freeze
  edit: &unpause {Cluster/prod: {spec.paused: false}}
  verdict: deny
  rules: [change-freeze]
- name: taking that change back while it is paused
  state: *generated
  given: &paused-with-change {Cluster/prod: {spec.paused: true, spec.topology.variables.0.value: large}}
  policy: *freeze
  edit: {Cluster/prod: {spec.topology.variables.0.value: small}}
  verdict: allow
  plan: []
- {name: taking it back and unpausing at once, state: *generated, given: *paused-with-change, policy: *freeze, edit: {Cluster/prod: {spec.paused: false, spec.topology.variables.0.value: small}}, verdict: allow}
- {name: making that change while it is paused, state: *generated, given: {Cluster/prod: {spec.paused: true}}, policy: *freeze, edit: {Cluster/prod: {spec.topology.variables.0.value: large}}, verdict: deny, rules: [change-freeze]}
- {name: unpausing one that is as it was generated, state: *generated, given: {Cluster/prod: {spec.paused: true}}, policy: *freeze, edit: *unpause, verdict: allow}
- {name: unpausing a restored one whose variable has changed, state: *generated, given: {Cluster/prod: {spec.paused: true, spec.topology.variables.0.value: large, metadata: {creationTimestamp: "2026-03-02T09:00:00Z", labels: {velero.io/restore-name: r}}}}, policy: *freeze, edit: *unpause, verdict: allow}
- name: unpausing one that has dropped a pool, in a freeze
  state: *generated
  given: &dropped {Cluster/prod: {spec.paused: true, spec.topology.workers.machineDeployments.1.name: md-2}}
  policy: *freeze
  edit: *unpause
  verdict: deny
  rules: [change-freeze, deletes-machines]
  plan:
    - "may-replace 1 prod: it is resumed (it may have been edited in the meantime)"
    - "may-replace 1 prod-md-0: it is resumed (it may have been edited in the meantime)"
    - "may-replace 1 prod-mp-0: it is resumed (it may have been edited in the meantime)"
    - "delete 1 prod-md-1: pool md-1 was dropped or renamed during the pause"
- {name: unpausing it in mid-upgrade, state: [topology, topology-md-0-upgrading], given: {<<: *dropped, Machine/md-0-a: {spec.version: v1.34.1}}, policy: *freeze, edit: *unpause, verdict: allow}
- {name: unpausing it with that pool put back, state: *generated, given: *dropped, policy: *freeze, edit: {Cluster/prod: {spec.paused: false, spec.topology.workers.machineDeployments.1.name: md-1}}, verdict: allow}

# The kubeadm webhook refuses more than its CRD does.
- name: a second file with the same path
  state: *generated
  given: &with-file
    KubeadmConfigTemplate/join: {spec.template.spec.files: []}
    ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.3: {op: add, path: /spec/template/spec/files/-, valueFrom: {template: "path: /etc/{{ .size }}"}}}
  edit: {ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.4: {op: add, path: /spec/template/spec/files/-, value: {path: /etc/small}}}}
  verdict: warn
  rules: [broken-topology]
  plan: ["break 0 prod: patch tier gives a KubeadmConfigTemplate in which spec.template.spec.files has two entries with the same path"]
- {name: a second file with another path, state: *generated, given: *with-file, edit: {ClusterClass/standard: {spec.patches.1.definitions.0.jsonPatches.4: {op: add, path: /spec/template/spec/files/-, value: {path: /etc/large}}}}, verdict: allow}
