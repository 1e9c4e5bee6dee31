# Standalone OpenShift and OKD.
name: openshift
controllers:
  - system:serviceaccount:openshift-cluster-version:default
  - system:serviceaccount:openshift-cluster-version:cluster-version-operator
  - system:serviceaccount:openshift-machine-config-operator:machine-config-controller
  - system:serviceaccount:openshift-machine-config-operator:machine-config-operator
  - system:serviceaccount:openshift-cluster-node-tuning-operator:cluster-node-tuning-operator
  - system:serviceaccount:openshift-machine-api:machine-api-controllers
  - system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator
  - system:serviceaccount:openshift-machine-api:cluster-autoscaler
  - system:serviceaccount:openshift-machine-api:cluster-autoscaler-operator
  # These mirror a Cluster API MachineSet into its Machine API twin.
  - system:serviceaccount:openshift-cluster-api:capi-controllers
  - system:serviceaccount:openshift-cluster-api:cluster-capi-operator
marks:
  restoreLabel: velero.io/restore-name

kinds:
  - group: config.openshift.io
    kind: ClusterVersion
    role: cluster
    clusterScoped: true
    local: true
    version:
      # A preflight updates nothing.
      asked:
        - cel: "spec.?desiredUpdate.?mode.orValue('') == 'Preflight' ? '' : spec.?desiredUpdate.?version.orValue('')"
        - cel: "spec.?desiredUpdate.?mode.orValue('') == 'Preflight' ? '' : spec.?desiredUpdate.?image.orValue('')"
        - status.desired.version
      running: status.history[state=Completed].version
      counts: {each: "status.history[0]", version: version}
      releases: status.{desired,history[],availableUpdates[],conditionalUpdates[].release}
    signals:
      upgrading: status.history[0][state=Partial]
      since: status.history[0][state=Partial].startedTime
      finished: status.history[0][state=Completed].completionTime
      failure:
        - status.conditions[type=Invalid,status=True]
        - status.conditions[type=ReleaseAccepted,status=False]
        - status.conditions[type=Failing,status=True]
      # The operators come before any node, and show no time for their steps.
      stalledAfter: [{minutes: 180}]
      trouble: status.conditions[type=Progressing,status=True]
      obstacles:
        - when: status.conditions[type=Failing,status=True]
        - when: status.conditions[type=Upgradeable,status=False]
          minorOnly: true
        - when: spec.overrides[unmanaged=true]
          reason: spec.overrides leaves a component unmanaged, for which many releases refuse any update
    edits:
      version: spec.desiredUpdate.{version,image,mode}
      rollout: spec.{desiredUpdate.architecture,capabilities}
      repair: spec.{desiredUpdate.force,overrides}
      cosmetic: spec.{channel,upstream}
    # A capability installs an operator.
    effects: {fields: [{path: spec.capabilities, reach: controlPlane}]}
    allows: {retarget: true, rollback: true, downgrade: patch}

  # It has no version: its rollout counts as an upgrade when it began during its cluster's.
  - group: machineconfiguration.openshift.io
    kind: MachineConfigPool
    role: pool
    clusterScoped: true
    local: true
    replicas: {current: status.machineCount, done: status.updatedMachineCount}
    signals:
      started: status.configuration.name
      rolling: {cel: "spec.?configuration.?name.orValue('') != status.?configuration.?name.orValue('')"}
      since: status.conditions[type=Updating,status=True].lastTransitionTime
      failure: status.conditions[type={NodeDegraded,RenderDegraded,Degraded},status=True]
      paused: spec.paused
      obstacles:
        - when: status.conditions[type={NodeDegraded,RenderDegraded,Degraded},status=True]
        - when: {cel: "spec.?paused.orValue(false) && metadata.name == 'master'"}
          reason: it is paused, and no upgrade ends before the control plane's nodes are updated
        - when: {cel: "spec.?paused.orValue(false) && metadata.name != 'master'"}
          reason: it is paused, so its nodes will stay on the old version
          minorOnly: true
    edits:
      rollout: spec.{configuration.name,machineConfigSelector,nodeSelector,osImageStream}
      repair: spec.{paused,maxUnavailable}
      cosmetic: spec.{configuration,pinnedImageSets}
    effects:
      inPlace: {cel: "true"}
      selects:
        group: machineconfiguration.openshift.io
        kind: MachineConfig
        selector: spec.machineConfigSelector
        merged: "{spec,status}.configuration.name"

  - group: machineconfiguration.openshift.io
    kind: MachineConfig
    role: template
    clusterScoped: true
    # An operator that ships one writes it in the course of the upgrade.
    links: {owner: [{ref: "metadata.ownerReferences[]"}]}
    edits: {rollout: spec, cosmetic: "spec.config.{passwd,ignition.version}"}
    effects: {followed: true, selected: true}
    secrets: spec.config

  - group: machine.openshift.io
    kind: MachineSet
    role: pool
    scale: true
    local: true
    replicas:
      asked: spec.replicas
      current: status.replicas
      autoscaled: metadata.annotations["machine.openshift.io/cluster-api-autoscaler-node-group-{min,max}-size"]
    edits:
      rollout: spec.template.spec.providerSpec
      scale: spec.replicas
      repair: spec.{deletePolicy,template.spec.lifecycleHooks}
      cosmetic: spec.{minReadySeconds,selector,template}
    effects: {doubt: a MachineSet gives a new template only to the machines that it makes from now on}
    compare: {zeroCounts: {"*": spec.replicas}}

  # It has no version, and replaces the control plane's machines one member of etcd at a time.
  - group: machine.openshift.io
    kind: ControlPlaneMachineSet
    role: pool
    local: true
    replicas: {asked: spec.replicas, current: status.replicas, done: status.updatedReplicas}
    signals:
      rolling: status.conditions[type=Progressing,status=True,reason=NeedsUpdateReplicas]
      since: status.conditions[type=Progressing,status=True].lastTransitionTime
      failure: status.conditions[type=Degraded,status=True]
      # Nothing says when each machine was done.
      stalledAfter: [{minutes: 120}]
      parked:
        - {when: "spec[state=Inactive]", reason: it is inactive}
        - {when: "spec.strategy[type=OnDelete]", reason: its strategy is OnDelete}
      obstacles:
        - when:
            cel: |
              spec.?state.orValue('') == 'Active' && spec.?strategy.?type.orValue('') != 'OnDelete' &&
              status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'True')
          reason: it is replacing the control plane's machines
    edits:
      rollout: spec.{state,template}
      repair: spec.{strategy,template.machines_v1beta1_machine_openshift_io.spec.lifecycleHooks}
      cosmetic: spec.{machineNamePrefix,template.machines_v1beta1_machine_openshift_io.metadata}
    immutable:
      - always: spec.{replicas,selector}
        advice: delete this object, which leaves its machines as they are, and create it again
      - always: spec.state
        when: spec[state=Active]
        advice: delete this object, which leaves its machines as they are; the operator may make an inactive one
    compare:
      defaults: [{path: spec.replicas, value: 3}, {path: spec.state, value: Inactive}]
