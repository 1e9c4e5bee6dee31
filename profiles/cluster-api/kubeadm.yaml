# Cluster API's kubeadm providers.
name: cluster-api-kubeadm
controllers:
  - system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager
  - system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager

kinds:
  - kind: KubeadmControlPlane
    extends: "*ControlPlane"
    allows: {downgrade: patch}

  - kind: KubeadmConfigTemplate
    extends: template
    group: bootstrap.cluster.x-k8s.io
    compare:
      defaults:
        - {path: spec.**.format, value: cloud-config}
        - {path: spec.**.imagePullPolicy, value: IfNotPresent}
      durations: spec.**.{nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout,timeoutForControlPlane,discovery.timeout,retryPeriod,minHealthyPeriod}

  - kind: KubeadmControlPlaneTemplate
    extends: KubeadmConfigTemplate
    group: controlplane.cluster.x-k8s.io
    immutable: [{always: spec.template.spec}]
    compare:
      defaults:
        - inherited
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.type", value: RollingUpdate}
        - {path: "spec.template.spec.{rolloutStrategy,rollout.strategy}.rollingUpdate.maxSurge", value: 1}
