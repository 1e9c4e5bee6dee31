# What Cluster API would refuse with a 422, on which a forced apply deletes the Cluster.
- {name: a lower patch, state: [topology], edit: {Cluster/prod: &lower {spec.topology.version: v1.33.2}}, verdict: deny, rules: [immutable-change, version-downgrade]}
- name: a lower patch with Cluster API's annotation
  state: [topology]
  edit: {Cluster/prod: {<<: *lower, metadata.annotations: &unchecked {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ""}}}
  verdict: warn
  rules: [version-downgrade]
- {name: another kind of machine template, state: [topology], edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.kind: DevMachineTemplate}}, verdict: deny, rules: [immutable-change]}
- name: a class with another kind of machine template
  state: [topology, topology-other-class]
  given: {ClusterClass/bare: {spec.workers.machineDeployments.0.infrastructure.templateRef.apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta1}}
  edit: {Cluster/prod: {spec.topology.classRef.name: bare}}
  verdict: deny
  rules: [broken-topology, immutable-change]
- {name: a first topology, state: [standalone], edit: {Cluster/edge: &first {spec.topology: {classRef: {name: standard}, version: v1.33.4}}}, verdict: deny, rules: [immutable-change]}
- {name: a first topology with Cluster API's annotation, state: [standalone], edit: {Cluster/edge: {<<: *first, metadata.annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check: ""}}}, verdict: allow}
- {name: the next version while a deferred pool lags, state: &deferred [topology, topology-md-0-upgrading, topology-md-1-deferred], edit: {Cluster/prod: &next {spec.topology.version: v1.34.2}}, verdict: deny, rules: [immutable-change]}
- {name: the same with Cluster API's annotation, state: *deferred, edit: {Cluster/prod: {<<: *next, metadata.annotations: *unchecked}}, verdict: allow}
- {name: the version before an upgrade that has not begun, state: [topology, topology-requested], edit: {Cluster/prod: {spec.topology.version: v1.33.4}}, verdict: deny, rules: [immutable-change]}
