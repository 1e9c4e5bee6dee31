# Cluster API's kubeadm providers.
name: cluster-api-kubeadm
controllers:
  - system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager
  - system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager

kinds:
  - kind: KubeadmControlPlane
    extends: "*ControlPlane"
    immutable:
      - always: spec.kubeadmConfigSpec.clusterConfiguration.{certificatesDir,networking,caCertificateValidityPeriodDays,controlPlaneEndpoint}
        presence: spec.kubeadmConfigSpec.clusterConfiguration.etcd.external
    compare:
      zeroCounts:
        "*": spec.kubeadmConfigSpec.**.{featureGates,extraArgs,kubeletExtraArgs,imagePullSerial,overwrite,inactive,lockPassword,ntp.enabled,verbosity}
        v1beta2: spec.kubeadmConfigSpec.**.{extraVolumes[].readOnly,files[].append,partitions[].layout,containerLinuxConfig.strict}
      # With no list, kubeadm taints a control plane node. With an empty one, it does not.
      switches: spec.kubeadmConfigSpec.**.nodeRegistration.taints
    allows: {downgrade: patch}

  - kind: KubeadmConfigTemplate
    extends: template
    group: bootstrap.cluster.x-k8s.io
    freeText: spec
    compare:
      defaults:
        - {path: spec.**.format, value: cloud-config}
        - {path: spec.**.imagePullPolicy, value: IfNotPresent}
      durations: spec.**.{nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout,timeoutForControlPlane,discovery.timeout,retryPeriod,minHealthyPeriod}
      zeroCounts:
        "*": spec.**.{featureGates,extraArgs,kubeletExtraArgs,imagePullSerial,overwrite,inactive,lockPassword,ntp.enabled,verbosity}
        v1beta2:
          - spec.**.{extraVolumes[].readOnly,files[].append,partitions[].layout,containerLinuxConfig.strict}
          - spec.**.{nodeDrain,nodeVolumeDetach,nodeDeletion}TimeoutSeconds
          - spec.**.{maxRetry,retryPeriodSeconds,minHealthyPeriodSeconds,maxSurge}
          - spec.**.timeouts.{controlPlaneComponentHealthCheck,kubeletHealthCheck,kubernetesAPICall,etcdAPICall,tlsBootstrap,discovery}Seconds
      # With no list, kubeadm taints a control plane node. With an empty one, it does not.
      switches: spec.**.nodeRegistration.taints

  - kind: KubeadmControlPlaneTemplate
    extends: KubeadmConfigTemplate
    group: controlplane.cluster.x-k8s.io
    freeText: spec.template.spec.kubeadmConfigSpec
    immutable: [{always: spec.template.spec}]
    compare:
      defaults:
        - inherited
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.type", value: RollingUpdate}
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.rollingUpdate.maxSurge", value: 1}
