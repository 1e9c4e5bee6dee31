# Any control plane that keeps Cluster API's contract. A provider's own file adds what is its own.
name: cluster-api-control-planes

bases:
  # A cloud's control plane shows no machines, so nothing could tell that a rollback is still safe.
  cloud-control-plane:
    extends: "*ControlPlane"
    scale: false
    version: {automatic: {cel: "true"}}
    allows: {rollback: false}

kinds:
  - kind: "*ControlPlane"
    extends: generated
    group: controlplane.cluster.x-k8s.io
    role: controlPlane
    scale: true
    links:
      templates: spec.{machineTemplate.infrastructureRef,machineTemplate.spec.infrastructureRef,infrastructureTemplate,infrastructureRef}
    version:
      asked: [spec.version, spec.controlPlaneVersion]
      running: [status.version, status.currentVersion, "status.versions[0].version"]
      counts: {each: "status.{versions,v1beta2.versions}[]", version: version, ready: replicas}
    replicas: {asked: spec.replicas, current: status.replicas}
    signals:
      started: [status.initialization.controlPlaneInitialized, status.initialized]
      rolling:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True]
        - status.conditions[type=MachinesSpecUpToDate,status=False]
      since:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True].lastTransitionTime
        - status.conditions[type=MachinesSpecUpToDate,status=False].lastTransitionTime
      idle:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=False]
        - status.conditions[type=MachinesSpecUpToDate,status=True]
      unready: status.{conditions,v1beta2.conditions}[type={Available,Ready,ControlPlaneReady},status=False].lastTransitionTime
      parked:
        - when: spec.{rolloutStrategy,rollout.strategy}[type=OnDelete]
          reason: its strategy is OnDelete
      failure: status.failureMessage
      paused: metadata.annotations["cluster.x-k8s.io/paused"]
    edits:
      version: spec.{version,controlPlaneVersion}
      rollout:
        - spec.{machineTemplate.infrastructureRef,machineTemplate.spec.infrastructureRef,infrastructureTemplate,infrastructureRef}.{name,kind}
        - spec.{rolloutAfter,rolloutBefore,rollout.after,rollout.before}
        - spec.{kubeadmConfigSpec,kthreesConfigSpec,k0sConfigSpec,controlPlaneConfig}
        - spec.{serverConfig,agentConfig,files,gzipUserData,preRKE2Commands,postRKE2Commands,privateRegistriesConfig}
      scale: spec.replicas
      repair:
        - metadata.annotations["cluster.x-k8s.io/paused"]
        - spec.machineTemplate.{nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout,spec.deletion}
        - spec.{nodeDrainTimeout,rolloutStrategy,rollout.strategy,updateStrategy,remediationStrategy,remediation}
        - spec.kubeadmConfigSpec.{initConfiguration,joinConfiguration}.timeouts.controlPlaneComponentHealthCheckSeconds
        - spec.kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane
      cosmetic:
        - spec.{machineTemplate,infrastructureTemplate,infrastructureRef,machineNamingStrategy,machineNaming,controlPlaneEndpoint}
        - spec.kubeadmConfigSpec.{clusterConfiguration.dns,clusterConfiguration.controlPlaneEndpoint,joinConfiguration.discovery}
    effects:
      inPlace: &k0s-in-place spec[updateStrategy=InPlace]
      fields:
        - path: spec.{k0sConfigSpec,machineTemplate}
          reach: perhaps
          when: *k0s-in-place
          reason: k0smotron takes only a new version in place, and may replace machines for this
        - {path: "spec.{rolloutAfter,rollout.after}", reach: older}
        - {path: "spec.{rolloutBefore,rollout.before}", reach: none, unless: "spec.{rolloutBefore,rollout.before}.certificatesExpiryDays"}
        - {path: "spec.{rolloutBefore,rollout.before}", reach: none, unless: "spec.{rolloutBefore,rollout.before}"}
        - {path: "spec.{rolloutBefore,rollout.before}", reach: perhaps, reason: it depends on when the machines' certificates expire}
        - path: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane
          reach: perhaps
          reason: Cluster API replaces machines for it up to 1.10, and not later
        # The controller gives every machine of these versions this gate, unless it is switched off.
        - path: spec.kubeadmConfigSpec.clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode
          reach: none
          versions: {from: "1.31", below: "1.36"}
          unless:
            cel: >-
              [spec, oldSpec].exists(s,
              !s.?kubeadmConfigSpec.?clusterConfiguration.?featureGates.?ControlPlaneKubeletLocalMode.orValue(true))
        # Only the first machine was made from these settings, and it is also compared with those for joining.
        - path: spec.kubeadmConfigSpec.initConfiguration
          reach: none
          when:
            cel: >-
              ['nodeRegistration', 'patches', 'skipPhases', 'timeouts'].all(key,
              spec.?kubeadmConfigSpec.?initConfiguration[?key] == spec.?kubeadmConfigSpec.?joinConfiguration[?key])
        - {path: spec.kubeadmConfigSpec.initConfiguration, reach: perhaps, reason: "only the cluster's first machine is replaced, if it is still there"}
    compare:
      zeroIsAbsent: spec.kubeadmConfigSpec
      defaults:
        - {path: spec.kubeadmConfigSpec.format, value: cloud-config}
        - {path: spec.kubeadmConfigSpec.**.imagePullPolicy, value: IfNotPresent}
      durations: spec.kubeadmConfigSpec.**.timeoutForControlPlane
    secrets: spec.**.{files,users,bootCommands,preKubeadmCommands,postKubeadmCommands,preRKE2Commands,postRKE2Commands,ignition,discovery,patches,configPatches,strategicPatches,data}
    allows: {rollback: true}
