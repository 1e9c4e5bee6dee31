- {name: requirements that one node no longer meets, state: &settled [openshift, followed-templates], edit: &narrower {NodePool/spot: {spec.template.spec.requirements.0.values: [a]}}, verdict: allow, plan: ["replace 1 spot: spec.template.spec.requirements[0].values changes"]}
- {name: requirements that every node still meets, state: &upgrading [openshift, followed-templates, openshift-upgrading], edit: {NodePool/spot: {spec.template.spec.requirements.1.values: [t2, t3, t4]}}, verdict: allow, plan: []}
- {name: narrower requirements in mid-upgrade, state: *upgrading, edit: *narrower, verdict: deny, rules: [cluster-upgrading]}

- name: a hosted cluster's SSH key, with a pool that updates in place
  state: [hypershift]
  given: &in-place {NodePool/workers-1: {spec.management.upgradeType: InPlace}}
  edit: {HostedCluster/prod: {spec.sshKey.name: other}}
  verdict: allow
  plan: ["update 3 workers-1: spec.sshKey.name changes", "replace 3 workers-2: spec.sshKey.name changes"]
- {name: a hosted cluster's own release, state: [hypershift], edit: {HostedCluster/prod: {spec.controlPlaneRelease.image: "registry.example/release:4.15.15"}}, verdict: allow, plan: []}
- {name: an instance type for a pool that updates in place, state: [hypershift], given: *in-place, edit: {NodePool/workers-1: {spec.platform.aws.instanceType: other}}, verdict: allow, plan: []}
