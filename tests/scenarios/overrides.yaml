- name: set in the same edit
  state: &upgrading [hypershift, hypershift-pool-upgrading]
  edit:
    NodePool/workers-1:
      spec.replicas: 4
      metadata.annotations: &override {upgrade-guard.dev/override: out of capacity, upgrade-guard.dev/override-until: "2026-03-02T13:00:00Z"}
  verdict: warn
  rules: [pool-upgrading]
- name: set before a scale
  state: *upgrading
  given: &set {NodePool/workers-1: {metadata.annotations: *override}}
  scale: &scale {NodePool/workers-1: 4}
  verdict: warn
  rules: [pool-upgrading]
- {name: set on its cluster, state: *upgrading, given: {HostedCluster/prod: {metadata.annotations: *override}}, scale: *scale, verdict: warn, rules: [pool-upgrading]}
- {name: set on its sibling, state: *upgrading, given: {NodePool/workers-2: {metadata.annotations: *override}}, scale: *scale, verdict: deny, rules: [pool-upgrading]}
- name: expired
  state: *upgrading
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override-until: "2026-03-02T11:00:00Z"}}}
  edit: &edit {NodePool/workers-1: {spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- name: a year long
  state: *upgrading
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override-until: "2027-03-02T12:00:00Z"}}}
  edit: *edit
  verdict: deny
  rules: [pool-upgrading]
- name: with no time zone
  state: *upgrading
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override-until: "2026-03-02 13:00"}}}
  edit: *edit
  verdict: deny
  rules: [pool-upgrading]
- name: with no reason
  state: *upgrading
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override: " "}}}
  edit: *edit
  verdict: deny
  rules: [pool-upgrading]
- name: narrowed to another rule
  state: *upgrading
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override-rules: version-skew}}}
  edit: *edit
  verdict: deny
  rules: [pool-upgrading]
- name: an immutable field that it does not name
  state: [hypershift]
  given: *set
  edit: &arch {NodePool/workers-1: {spec.arch: arm64}}
  verdict: deny
  rules: [immutable-change]
- name: an immutable field that it names
  state: [hypershift]
  given: {NodePool/workers-1: {metadata.annotations: {<<: *override, upgrade-guard.dev/override-rules: "version-skew, immutable-change"}}}
  edit: *arch
  verdict: warn
  rules: [immutable-change]
- name: by someone whom the policy does not list
  state: *upgrading
  given: *set
  policy: {overrides: {allowed: {users: [on-call]}}, message: "Runbook: https://wiki.example/upgrades"}
  edit: *edit
  verdict: deny
  rules: [pool-upgrading]
- {name: by someone whom the policy lists, state: *upgrading, given: *set, policy: {overrides: {allowed: {users: [on-call]}}}, as: on-call, edit: *edit, verdict: warn, rules: [pool-upgrading]}
- {name: longer than the policy lets it be, state: *upgrading, given: *set, policy: {overrides: {maxDuration: 30m}}, edit: *edit, verdict: deny, rules: [pool-upgrading]}
- name: a label cannot leave a scope in the same edit
  state: *upgrading
  policy: &lenient {scope: {matchLabels: {guard: lenient}}, rules: {pool-upgrading: "off"}}
  edit: {NodePool/workers-1: {spec.replicas: 4, metadata.labels: {guard: lenient}}}
  verdict: deny
  rules: [pool-upgrading]
- {name: a label that was there before, state: *upgrading, policy: *lenient, given: {NodePool/workers-1: {metadata.labels: {guard: lenient}}}, edit: *edit, verdict: allow}
- name: a new object's label cannot leave a scope
  state: [hypershift]
  policy: {scope: {matchLabels: {guard: lenient}}, rules: {version-skew: "off"}}
  create: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.16.0", metadata.labels: {guard: lenient}}}
  verdict: deny
  rules: [version-skew]
