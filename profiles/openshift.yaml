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

bases:
  # The Machine Config Operator turns each of these into MachineConfigs.
  node-config:
    group: config.openshift.io
    role: template
    clusterScoped: true
    links: {owner: [{ref: "metadata.ownerReferences[]"}]}
    edits: {rollout: spec}
    effects:
      followed: true
      selected: true
      selects: {group: machineconfiguration.openshift.io, kind: MachineConfigPool}

  # Custom pools select the workers' MachineConfigs, and so get what is meant for that pool.
  pool-config:
    extends: node-config
    group: machineconfiguration.openshift.io
    effects:
      selects: {selector: spec.machineConfigPoolSelector, via: machineconfiguration.openshift.io/role}

  registry-config:
    extends: node-config
    effects: {doubt: "every node takes a new config, but is drained only for some changes of registries"}
    compare: {zeroIsAbsent: spec}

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
    effects:
      takesMachines: {cel: "false"}
      fields:
        - {path: spec.capabilities, reach: later}
        - {path: "spec.{clusterID,signatureStores,desiredUpdate.acceptRisks}", reach: controlPlane}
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
      takesMachines: {cel: "false"}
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
    edits:
      rollout: spec
      cosmetic:
        - spec.config.{passwd.users[name=core],ignition.version}
        # The operator's own disruption policy takes these with no drain and no restart of the node.
        - spec.config.storage.files[path={/var/lib/kubelet/config.json,/etc/containers/policy.json,/etc/machine-config-daemon/no-reboot/containers-gpg.pub}]
        - spec.config.storage.files[path=/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt]
    effects:
      followed: true
      selected: true
      fields:
        - path: spec.config.storage.files[path=/etc/containers/registries.conf]
          reach: perhaps
          reason: nodes are drained only for some changes of registries
        - path: spec.config.storage.files
          reach: perhaps
          unless:
            cel: >-
              spec.?config.?storage.?files.orValue([]).exists(f, !(f in oldSpec.?config.?storage.?files.orValue([])) &&
              !f.path.matches('^/etc/(containers/registries[.]d|crio/policies|nmstate/openshift|kubernetes/credential-providers)/')) ||
              size(oldSpec.?config.?storage.?files.orValue([])) > size(spec.?config.?storage.?files.orValue([]))
          reason: recent releases take a file in this folder with no restart
    # Taking such a setting out again is the repair, so each rule holds only while the new object has it.
    immutable:
      - always: spec.fips
        unless: {cel: "!spec.?fips.orValue(false)"}
        stops: &degrades its pools would degrade and hold up the cluster's next upgrade
        advice: install a new cluster with FIPS mode on
      - always: spec.config.passwd.users
        except: spec.config.passwd.users[name=core]
        unless: {cel: "spec.?config.?passwd.?users.orValue([]).all(u, u.name == 'core')"}
        stops: *degrades
        advice: add the SSH key to the user core, which is the only one that the operator manages
      - always: spec.config.storage.files
        unless: {cel: "!spec.?config.?storage.?files.orValue([]).exists(f, size(f.?append.orValue([])) > 0)"}
        stops: *degrades
        advice: give the file's whole contents in place of append
      - always: spec.config.{passwd.groups,kernelArguments,storage.directories,storage.disks,storage.filesystems,storage.raid,storage.links}
        unless:
          cel: >-
            !spec.?config.?passwd.?groups.hasValue() && !spec.?config.?kernelArguments.hasValue() &&
            ['directories', 'disks', 'filesystems', 'raid', 'links'].all(key, !spec.?config.?storage[?key].hasValue())
        stops: *degrades
        advice: Ignition applies this only at a node's first boot, so use spec.kernelArguments, a file or a systemd unit
    compare:
      zeroCounts: {"*": "spec.config.systemd.units[].enabled"}
      zeroIsAbsent: spec.{fips,kernelType,osImageURL,baseOSExtensionsContainerImage}
      defaults: [{path: spec.kernelType, value: default}]
      unordered: spec.config.{storage.files,systemd.units}
    secrets: spec.config

  - {kind: KubeletConfig, extends: pool-config}
  - {kind: ContainerRuntimeConfig, extends: pool-config, compare: {zeroIsAbsent: spec}}

  - kind: Node
    extends: node-config
    effects:
      fields: [{path: spec.workerLatencyProfile, reach: perhaps, reason: only the workers' kubelets take it}]
    compare: {zeroIsAbsent: spec}

  - kind: APIServer
    extends: node-config
    edits: {rollout: spec.tlsSecurityProfile, cosmetic: spec}
    compare: {zeroIsAbsent: spec}

  - kind: Proxy
    extends: node-config
    edits: {cosmetic: spec.readinessEndpoints}
    effects:
      fields: [{path: spec.trustedCA, reach: perhaps, reason: it depends on the ConfigMap's content and the release}]
    compare: {zeroIsAbsent: spec}

  - {kind: FeatureGate, extends: node-config, compare: {zeroIsAbsent: spec}}
  - {kind: Image, extends: registry-config, edits: {rollout: spec.registrySources, cosmetic: spec}}
  - {kind: ImageDigestMirrorSet, extends: registry-config}
  - {kind: ImageTagMirrorSet, extends: registry-config}
  - {kind: ClusterImagePolicy, extends: registry-config}
  - {kind: ImageContentSourcePolicy, extends: registry-config, group: operator.openshift.io}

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
    effects: {fields: [{path: spec.template, reach: later}]}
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
      rollout: [spec.state, "spec.template.{machineType,machines_v1beta1_machine_openshift_io.failureDomains,machines_v1beta1_machine_openshift_io.spec.providerSpec}"]
      repair: spec.{strategy,template.machines_v1beta1_machine_openshift_io.spec.lifecycleHooks}
      cosmetic: spec.{machineNamePrefix,template}
    effects:
      takesMachines: {cel: "false"}
      fields:
        # An inactive set counts the machines that match it, too.
        - path: spec.state
          reach: none
          when: {cel: "has(status.updatedReplicas) && status.updatedReplicas >= status.?replicas.orValue(0)"}
    immutable:
      - always: spec.{replicas,selector}
        advice: delete this object, which leaves its machines as they are, and create it again
      - always: spec.state
        when: spec[state=Active]
        advice: delete this object, which leaves its machines as they are; the operator may make an inactive one
    compare:
      defaults: [{path: spec.replicas, value: 3}, {path: spec.state, value: Inactive}]
