# Stages need several policies, so most of their cases are in src/tests/policies/stages.rs.
- name: an earlier stage that does not exist
  state: [topology]
  policy: &later {after: {policy: staging, soak: 1d}}
  edit: {Cluster/prod: {spec.topology.version: v1.34.1}}
  verdict: deny
  rules: [not-proven]
- {name: a new template waits for no stage, state: [standalone], policy: *later, edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}, verdict: allow}
- name: a version on which a neighbour has stalled
  state: [topology, topology-second-cluster, topology-requested, topology-md-0-upgrading, topology-md-0-stalled]
  edit: {Cluster/test: {spec.topology.version: v1.34.1}}
  verdict: warn
  rules: [stalled-elsewhere]
