# How Cluster API's v1beta2 spells what v1beta1 has. Each entry lists moves inside the mappings that
# `within` selects, in order. A field with no new place is not stored in v1beta2.
#
# The two names say how the value changes: a duration becomes `…Seconds`, an `apiVersion` becomes an
# `apiGroup`, and a map of `…xtraArgs` becomes a list.
groupsEndingIn: cluster.x-k8s.io
entries:
- kinds: [MachineDeployment, MachineSet, MachinePool]
  within: spec
  moves:
    - [minReadySeconds, template.spec.minReadySeconds]
    - [strategy.rollingUpdate.deletePolicy, deletion.order]
    - [strategy.remediation, remediation]
    - [strategy, rollout.strategy]
    - [rolloutAfter, rollout.after]
    - [machineNamingStrategy, machineNaming]
    - [progressDeadlineSeconds, null]
    - [revisionHistoryLimit, null]
- kinds: [MachineSet]
  within: spec
  moves: [[deletePolicy, deletion.order]]

- kinds: [Cluster]
  within: spec.topology
  moves: [[class, classRef.name], [classNamespace, classRef.namespace], [rolloutAfter, null]]
- kinds: [Cluster]
  within: spec.topology.{variables,controlPlane.variables.overrides,workers.machineDeployments[].variables.overrides,workers.machinePools[].variables.overrides}[]
  moves: [[definitionFrom, null]]

- kinds: [ClusterClass]
  within: spec
  moves: [[infrastructureNamingStrategy, infrastructure.naming]]
- kinds: [ClusterClass]
  within: spec.workers.{machineDeployments,machinePools}[]
  moves: [[template.bootstrap, bootstrap], [template.infrastructure, infrastructure], [template.metadata, metadata]]
- kinds: [ClusterClass]
  within:
    - spec.{infrastructure,controlPlane,controlPlane.machineInfrastructure}
    - spec.workers.{machineDeployments,machinePools}[].{bootstrap,infrastructure}
  moves: [[ref.namespace, null], [ref, templateRef]]
- kinds: [ClusterClass]
  within: spec.patches[].external
  moves: [[generateExtension, generatePatchesExtension], [validateExtension, validateTopologyExtension]]
- kinds: [ClusterClass]
  within: spec.variables[]
  moves: [[metadata, deprecatedV1Beta1Metadata]]

- kinds: [Cluster, ClusterClass]
  within: &members "{spec,spec.topology}.{controlPlane,workers.machineDeployments[],workers.machinePools[]}"
  moves:
    - [namingStrategy, naming]
    - [strategy.rollingUpdate.deletePolicy, deletion.order]
    - [machineHealthCheck.enable, healthCheck.enabled]
    - [machineHealthCheck.nodeStartupTimeout, healthCheck.checks.nodeStartupTimeoutSeconds]
    - [machineHealthCheck.unhealthyConditions, healthCheck.checks.unhealthyNodeConditions]
    - [machineHealthCheck.unhealthyMachineConditions, healthCheck.checks.unhealthyMachineConditions]
    - [machineHealthCheck.maxUnhealthy, healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo]
    - [machineHealthCheck.unhealthyRange, healthCheck.remediation.triggerIf.unhealthyInRange]
    - [machineHealthCheck.remediationTemplate, healthCheck.remediation.templateRef]
    - [strategy.remediation.maxInFlight, healthCheck.remediation.maxInFlight]
    - [strategy, rollout.strategy]
- kinds: [Cluster, ClusterClass]
  within: spec.**.healthCheck.checks.{unhealthyNodeConditions,unhealthyMachineConditions}[]
  moves: [[timeout, timeoutSeconds]]

- kinds: [KubeadmControlPlane, KubeadmControlPlaneTemplate]
  within: "{spec,spec.template.spec}"
  moves:
    - [machineTemplate.infrastructureRef, machineTemplate.spec.infrastructureRef]
    - [machineTemplate.readinessGates, machineTemplate.spec.readinessGates]
    - [machineTemplate.taints, machineTemplate.spec.taints]
    - [machineTemplate.nodeDrainTimeout, machineTemplate.spec.deletion.nodeDrainTimeoutSeconds]
    - [machineTemplate.nodeVolumeDetachTimeout, machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds]
    - [machineTemplate.nodeDeletionTimeout, machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds]
    - [rolloutAfter, rollout.after]
    - [rolloutBefore, rollout.before]
    - [rolloutStrategy, rollout.strategy]
    - [remediationStrategy.maxRetry, remediation.maxRetry]
    - [remediationStrategy.retryPeriod, remediation.retryPeriodSeconds]
    - [remediationStrategy.minHealthyPeriod, remediation.minHealthyPeriodSeconds]
    - [machineNamingStrategy, machineNaming]

- kinds: [Cluster, ClusterClass, MachineDeployment, MachineSet, MachinePool]
  within: [*members, spec.template.spec]
  moves: &timeouts
    - [nodeDrainTimeout, deletion.nodeDrainTimeoutSeconds]
    - [nodeVolumeDetachTimeout, deletion.nodeVolumeDetachTimeoutSeconds]
    - [nodeDeletionTimeout, deletion.nodeDeletionTimeoutSeconds]
- {kinds: [Machine], within: spec, moves: *timeouts}

- kinds: [Cluster, Machine, MachineDeployment, MachineSet, MachinePool, KubeadmControlPlane]
  within: "{spec,spec.template.spec,spec.machineTemplate.spec}.{controlPlaneRef,infrastructureRef,bootstrap.configRef}"
  moves: [[apiVersion, apiGroup], [namespace, null], [uid, null], [resourceVersion, null]]

- kinds: &kubeadm [KubeadmControlPlane, KubeadmControlPlaneTemplate, KubeadmConfig, KubeadmConfigTemplate]
  within: ["{spec,spec.template.spec}", "{spec,spec.template.spec}.kubeadmConfigSpec"]
  moves:
    - [clusterConfiguration.apiServer.extraArgs, clusterConfiguration.apiServer.extraArgs]
    - [clusterConfiguration.controllerManager.extraArgs, clusterConfiguration.controllerManager.extraArgs]
    - [clusterConfiguration.scheduler.extraArgs, clusterConfiguration.scheduler.extraArgs]
    - [clusterConfiguration.etcd.local.extraArgs, clusterConfiguration.etcd.local.extraArgs]
    - [initConfiguration.nodeRegistration.kubeletExtraArgs, initConfiguration.nodeRegistration.kubeletExtraArgs]
    - [joinConfiguration.nodeRegistration.kubeletExtraArgs, joinConfiguration.nodeRegistration.kubeletExtraArgs]
    - [clusterConfiguration.apiServer.timeoutForControlPlane, initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds]
    - [joinConfiguration.discovery.timeout, joinConfiguration.timeouts.tlsBootstrapSeconds]
    - [clusterConfiguration.clusterName, null]
    - [clusterConfiguration.kubernetesVersion, null]
    - [clusterConfiguration.networking, null]
    - [useExperimentalRetryJoin, null]
- kinds: *kubeadm
  within: spec.**.{clusterConfiguration,initConfiguration,joinConfiguration}
  moves: [[apiVersion, null], [kind, null]]
- kinds: *kubeadm
  within: spec.**.initConfiguration.bootstrapTokens[]
  moves: [[ttl, ttlSeconds]]
