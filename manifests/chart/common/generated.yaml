# Written by `upgrade-guard manifests`. Change the profiles, not this file.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    admissions.enforcer/disabled: "true"
  name: upgrade-guard
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: upgrade-guard
      namespace: upgrade-guard
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      // Not a controller.
      !(request.userInfo.username in [
      'system:kube-controller-manager',
      'system:serviceaccount:ack-system:ack-eks-controller',
      'system:serviceaccount:azureserviceoperator-system:azureserviceoperator-default',
      'system:serviceaccount:capa-system:capa-controller-manager',
      'system:serviceaccount:capd-system:capd-manager',
      'system:serviceaccount:capg-system:capg-manager',
      'system:serviceaccount:caph-system:caph-controller-manager',
      'system:serviceaccount:capi-k3s-bootstrap-system:default',
      'system:serviceaccount:capi-k3s-control-plane-system:default',
      'system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager',
      'system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager',
      'system:serviceaccount:capi-system:capi-manager',
      'system:serviceaccount:capk-system:capk-manager',
      'system:serviceaccount:capm3-system:capm3-manager',
      'system:serviceaccount:capmox-system:capmox-controller-manager',
      'system:serviceaccount:capo-system:capo-manager',
      'system:serviceaccount:capt-system:capt-controller-manager',
      'system:serviceaccount:capv-system:capv-manager',
      'system:serviceaccount:capv-system:default',
      'system:serviceaccount:capx-system:capx-controller-manager',
      'system:serviceaccount:capz-system:azureserviceoperator-default',
      'system:serviceaccount:capz-system:capz-manager',
      'system:serviceaccount:cattle-capi-system:capi-manager',
      'system:serviceaccount:cattle-provisioning-capi-system:capi-manager',
      'system:serviceaccount:cattle-system:rancher',
      'system:serviceaccount:cattle-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:hive:hive-controllers',
      'system:serviceaccount:hypershift:operator',
      'system:serviceaccount:k0smotron:k0smotron-controller-manager',
      'system:serviceaccount:kamaji-system:capi-kamaji-controller-manager',
      'system:serviceaccount:kube-system:cluster-autoscaler',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:openshift-cluster-api:capi-controllers',
      'system:serviceaccount:openshift-cluster-api:cluster-capi-operator',
      'system:serviceaccount:openshift-cluster-node-tuning-operator:cluster-node-tuning-operator',
      'system:serviceaccount:openshift-cluster-version:cluster-version-operator',
      'system:serviceaccount:openshift-cluster-version:default',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler-operator',
      'system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator',
      'system:serviceaccount:openshift-machine-api:machine-api-controllers',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-controller',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-operator',
      'system:serviceaccount:rancher-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager',
      'system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager',
      'system:serviceaccount:tkg-system:object-propagation-controller-manager-sa'] ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:crossplane-contrib-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:upbound-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:upbound-provider-aws-eks-')) &&
      // What this entry is for.
      ((request.kind.group == 'bootstrap.cluster.x-k8s.io' && (
      request.kind.kind in ['EKSConfigTemplate', 'KubeadmConfigTemplate', 'RKE2ConfigTemplate', 'TalosConfigTemplate'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'cluster.x-k8s.io' && (
      request.kind.kind in ['ClusterClass'] &&
        ['controlPlane', 'infrastructure', 'patches', 'variables', 'workers'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['Cluster'] &&
        ['controlPlaneRef', 'infrastructureRef', 'topology'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet'] &&
        ['failureDomains', 'replicas', 'rollout', 'rolloutAfter', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'config.openshift.io' && (
      request.kind.kind in ['ClusterVersion'] &&
        ['capabilities', 'desiredUpdate'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'controlplane.cluster.x-k8s.io' && (
      request.kind.kind in ['AWSManagedControlPlaneTemplate', 'KamajiControlPlaneTemplate', 'KubeadmControlPlaneTemplate', 'RKE2ControlPlaneTemplate'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['ROSAControlPlane'] &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'defaultMachinePoolSpec', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind.endsWith('ControlPlane') &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'replicas', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'eks.amazonaws.com' && (
      request.kind.kind in ['NodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'hive.openshift.io' && (
      request.kind.kind in ['MachinePool'] &&
        ['autoscaling', 'replicas'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'hypershift.openshift.io' && (
      request.kind.kind in ['HostedCluster'] &&
        ['additionalTrustBundle', 'configuration', 'controlPlaneRelease', 'imageContentSources', 'networking', 'platform', 'pullSecret', 'release', 'sshKey'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['NodePool'] &&
        ['autoScaling', 'config', 'osImageStream', 'platform', 'release', 'replicas', 'tuningConfig'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'infrastructure.cluster.x-k8s.io' && (
      request.kind.kind in ['AWSClusterTemplate', 'AWSMachineTemplate', 'AzureClusterTemplate', 'AzureMachineTemplate', 'AzureManagedControlPlaneTemplate', 'AzureManagedMachinePoolTemplate', 'DevClusterTemplate', 'DevMachineTemplate', 'DockerClusterTemplate', 'DockerMachinePoolTemplate', 'DockerMachineTemplate', 'GCPClusterTemplate', 'GCPMachinePool', 'GCPMachineTemplate', 'GCPManagedClusterTemplate', 'GCPManagedControlPlaneTemplate', 'GCPManagedMachinePoolTemplate', 'HCloudMachineTemplate', 'HetznerBareMetalMachineTemplate', 'HetznerClusterTemplate', 'KubevirtClusterTemplate', 'KubevirtMachineTemplate', 'Metal3ClusterTemplate', 'Metal3DataTemplate', 'Metal3MachineTemplate', 'OpenStackClusterTemplate', 'OpenStackMachineTemplate', 'ProxmoxClusterTemplate', 'ProxmoxMachineTemplate', 'TinkerbellMachineTemplate', 'VSphereClusterTemplate', 'VSphereMachineTemplate'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['OpenStackCluster'] &&
        [].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind.endsWith('ManagedControlPlane') &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'replicas', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AWSManagedMachinePool', 'AzureManagedMachinePool', 'GCPManagedMachinePool'] &&
        ['amiVersion', 'awsLaunchTemplate', 'diskSizeGB', 'diskSizeGb', 'diskType', 'imageType', 'instanceType', 'machineType', 'scaling'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['ROSAMachinePool'] &&
        ['autoscaling', 'capacityReservationID', 'imageType', 'instanceType', 'tuningConfigs', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AWSMachinePool'] &&
        ['availabilityZoneSubnetType', 'availabilityZones', 'awsLaunchTemplate', 'ignition', 'maxSize', 'minSize', 'mixedInstancesPolicy', 'subnets'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AzureMachinePool'] &&
        ['identity', 'template', 'userAssignedIdentities'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AzureASOManagedMachinePool'] &&
        ['resources'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'karpenter.azure.com' && (
      request.kind.kind in ['AKSNodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'karpenter.k8s.aws' && (
      request.kind.kind in ['EC2NodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'karpenter.sh' && (
      request.kind.kind in ['NodePool'] &&
        ['limits', 'replicas', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'machine.openshift.io' && (
      request.kind.kind in ['MachineSet'] &&
        ['replicas', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['ControlPlaneMachineSet'] &&
        ['state', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'machineconfiguration.openshift.io' && (
      request.kind.kind in ['MachineConfig'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['MachineConfigPool'] &&
        ['configuration', 'machineConfigSelector', 'nodeSelector', 'osImageStream'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'provisioning.cattle.io' && (
      request.kind.kind in ['Cluster'] &&
        ['agentEnvVars', 'defaultPodSecurityAdmissionConfigurationTemplateName', 'kubernetesVersion', 'localClusterAuthEndpoint', 'rkeConfig'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'vmware.infrastructure.cluster.x-k8s.io' && (
      request.kind.kind in ['VSphereClusterTemplate', 'VSphereMachineTemplate'] &&
        object.?spec != oldObject.?spec)) &&
      !(request.userInfo.username.startsWith('system:serviceaccount:') &&
        oldObject.?spec.orValue({}).all(f, object.?spec[?f] == oldObject.spec[?f]))) &&
      // Not another kind of the same group.
      !(request.resource.group == 'bootstrap.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('configs') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'controlplane.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('controlplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'infrastructure.cluster.x-k8s.io' &&
        !((request.resource.resource in ['openstackclusters'] || request.resource.resource.endsWith('machinepools') || request.resource.resource.endsWith('managedcontrolplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'rke-machine-config.cattle.io' &&
        !(request.resource.resource.endsWith('configs'))) &&
      // Not a controller's dry run.
      !(request.?dryRun.orValue(false) && object != null && (
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'])) &&
      // Not an object that another platform's operator runs.
      !((oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/cluster'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] ||
      (oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/nodePool'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io']) &&
      // Not a ServiceAccount's update of a generated object.
      !(request.userInfo.username.startsWith('system:serviceaccount:') && request.operation == 'UPDATE' && (
      oldObject.metadata.?labels[?'cluster.x-k8s.io/control-plane'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/deployment-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineSet'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/pool-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/set-name'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() &&
        (request.kind.group in ['bootstrap.cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet']))) &&
      !has((oldObject == null ? object : oldObject).metadata.deletionTimestamp)
    name: disruptive
  matchPolicy: Equivalent
  name: spec.upgrade-guard.dev
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - eksconfigtemplates
    - kubeadmconfigtemplates
    - rke2configtemplates
    - talosconfigtemplates
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusterclasses
    - clusters
    - machinedeployments
    - machinepools
    - machinesets
    scope: "*"
  - apiGroups:
    - config.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusterversions
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - eks.amazonaws.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodeclasses
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinepools
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - hostedclusters
    - nodepools
    scope: "*"
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - karpenter.azure.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - aksnodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.k8s.aws
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - ec2nodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodepools
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - controlplanemachinesets
    - machinesets
    scope: "*"
  - apiGroups:
    - machineconfiguration.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machineconfigpools
    - machineconfigs
    scope: "*"
  - apiGroups:
    - provisioning.cattle.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    scope: "*"
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - vsphereclustertemplates
    - vspheremachinetemplates
    scope: "*"
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: upgrade-guard
      namespace: upgrade-guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: |-
      // Not a controller.
      !(request.userInfo.username in [
      'system:kube-controller-manager',
      'system:serviceaccount:ack-system:ack-eks-controller',
      'system:serviceaccount:azureserviceoperator-system:azureserviceoperator-default',
      'system:serviceaccount:capa-system:capa-controller-manager',
      'system:serviceaccount:capd-system:capd-manager',
      'system:serviceaccount:capg-system:capg-manager',
      'system:serviceaccount:caph-system:caph-controller-manager',
      'system:serviceaccount:capi-k3s-bootstrap-system:default',
      'system:serviceaccount:capi-k3s-control-plane-system:default',
      'system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager',
      'system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager',
      'system:serviceaccount:capi-system:capi-manager',
      'system:serviceaccount:capk-system:capk-manager',
      'system:serviceaccount:capm3-system:capm3-manager',
      'system:serviceaccount:capmox-system:capmox-controller-manager',
      'system:serviceaccount:capo-system:capo-manager',
      'system:serviceaccount:capt-system:capt-controller-manager',
      'system:serviceaccount:capv-system:capv-manager',
      'system:serviceaccount:capv-system:default',
      'system:serviceaccount:capx-system:capx-controller-manager',
      'system:serviceaccount:capz-system:azureserviceoperator-default',
      'system:serviceaccount:capz-system:capz-manager',
      'system:serviceaccount:cattle-capi-system:capi-manager',
      'system:serviceaccount:cattle-provisioning-capi-system:capi-manager',
      'system:serviceaccount:cattle-system:rancher',
      'system:serviceaccount:cattle-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:hive:hive-controllers',
      'system:serviceaccount:hypershift:operator',
      'system:serviceaccount:k0smotron:k0smotron-controller-manager',
      'system:serviceaccount:kamaji-system:capi-kamaji-controller-manager',
      'system:serviceaccount:kube-system:cluster-autoscaler',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:openshift-cluster-api:capi-controllers',
      'system:serviceaccount:openshift-cluster-api:cluster-capi-operator',
      'system:serviceaccount:openshift-cluster-node-tuning-operator:cluster-node-tuning-operator',
      'system:serviceaccount:openshift-cluster-version:cluster-version-operator',
      'system:serviceaccount:openshift-cluster-version:default',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler-operator',
      'system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator',
      'system:serviceaccount:openshift-machine-api:machine-api-controllers',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-controller',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-operator',
      'system:serviceaccount:rancher-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager',
      'system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager',
      'system:serviceaccount:tkg-system:object-propagation-controller-manager-sa'] ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:crossplane-contrib-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:upbound-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:upbound-provider-aws-eks-')) &&
      // What this entry is for.
      (request.operation != 'UPDATE' ||
      (object.?spec != oldObject.?spec ||
      object.?spec.?topology.hasValue() &&
        (object.metadata.?labels != oldObject.metadata.?labels ||
         object.metadata.?annotations != oldObject.metadata.?annotations) ||
      request.kind.group == 'rke-machine-config.cattle.io' && request.kind.kind.endsWith('Config') ||
      (request.kind.group == 'config.openshift.io' && request.kind.kind in ['APIServer', 'ClusterImagePolicy', 'FeatureGate', 'Image', 'ImageDigestMirrorSet', 'ImageTagMirrorSet', 'Node', 'Proxy'] || request.kind.group == 'machineconfiguration.openshift.io' && request.kind.kind in ['ContainerRuntimeConfig', 'KubeletConfig', 'MachineConfig'] || request.kind.group == 'operator.openshift.io' && request.kind.kind in ['ImageContentSourcePolicy']) &&
        object.metadata.?labels != oldObject.metadata.?labels ||
      ['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/paused', 'crossplane.io/paused', 'hypershift.openshift.io/aws-machine-public-ips', 'hypershift.openshift.io/control-plane-operator-image', 'hypershift.openshift.io/ec2-instance-metadata-http-tokens', 'hypershift.openshift.io/haproxy-image', 'hypershift.openshift.io/kubevirt-vm-jsonpatch']
        .exists(a, object.metadata.?annotations[?a] != oldObject.metadata.?annotations[?a])) &&
      !((request.kind.group == 'bootstrap.cluster.x-k8s.io' && (
      request.kind.kind in ['EKSConfigTemplate', 'KubeadmConfigTemplate', 'RKE2ConfigTemplate', 'TalosConfigTemplate'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'cluster.x-k8s.io' && (
      request.kind.kind in ['ClusterClass'] &&
        ['controlPlane', 'infrastructure', 'patches', 'variables', 'workers'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['Cluster'] &&
        ['controlPlaneRef', 'infrastructureRef', 'topology'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet'] &&
        ['failureDomains', 'replicas', 'rollout', 'rolloutAfter', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'config.openshift.io' && (
      request.kind.kind in ['ClusterVersion'] &&
        ['capabilities', 'desiredUpdate'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'controlplane.cluster.x-k8s.io' && (
      request.kind.kind in ['AWSManagedControlPlaneTemplate', 'KamajiControlPlaneTemplate', 'KubeadmControlPlaneTemplate', 'RKE2ControlPlaneTemplate'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['ROSAControlPlane'] &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'defaultMachinePoolSpec', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind.endsWith('ControlPlane') &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'replicas', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'eks.amazonaws.com' && (
      request.kind.kind in ['NodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'hive.openshift.io' && (
      request.kind.kind in ['MachinePool'] &&
        ['autoscaling', 'replicas'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'hypershift.openshift.io' && (
      request.kind.kind in ['HostedCluster'] &&
        ['additionalTrustBundle', 'configuration', 'controlPlaneRelease', 'imageContentSources', 'networking', 'platform', 'pullSecret', 'release', 'sshKey'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['NodePool'] &&
        ['autoScaling', 'config', 'osImageStream', 'platform', 'release', 'replicas', 'tuningConfig'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'infrastructure.cluster.x-k8s.io' && (
      request.kind.kind in ['AWSClusterTemplate', 'AWSMachineTemplate', 'AzureClusterTemplate', 'AzureMachineTemplate', 'AzureManagedControlPlaneTemplate', 'AzureManagedMachinePoolTemplate', 'DevClusterTemplate', 'DevMachineTemplate', 'DockerClusterTemplate', 'DockerMachinePoolTemplate', 'DockerMachineTemplate', 'GCPClusterTemplate', 'GCPMachinePool', 'GCPMachineTemplate', 'GCPManagedClusterTemplate', 'GCPManagedControlPlaneTemplate', 'GCPManagedMachinePoolTemplate', 'HCloudMachineTemplate', 'HetznerBareMetalMachineTemplate', 'HetznerClusterTemplate', 'KubevirtClusterTemplate', 'KubevirtMachineTemplate', 'Metal3ClusterTemplate', 'Metal3DataTemplate', 'Metal3MachineTemplate', 'OpenStackClusterTemplate', 'OpenStackMachineTemplate', 'ProxmoxClusterTemplate', 'ProxmoxMachineTemplate', 'TinkerbellMachineTemplate', 'VSphereClusterTemplate', 'VSphereMachineTemplate'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['OpenStackCluster'] &&
        [].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind.endsWith('ManagedControlPlane') &&
        ['agentConfig', 'controlPlaneConfig', 'controlPlaneVersion', 'files', 'gzipUserData', 'infrastructureRef', 'infrastructureTemplate', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'machineTemplate', 'postRKE2Commands', 'preRKE2Commands', 'privateRegistriesConfig', 'replicas', 'rollout', 'rolloutAfter', 'rolloutBefore', 'serverConfig', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AWSManagedMachinePool', 'AzureManagedMachinePool', 'GCPManagedMachinePool'] &&
        ['amiVersion', 'awsLaunchTemplate', 'diskSizeGB', 'diskSizeGb', 'diskType', 'imageType', 'instanceType', 'machineType', 'scaling'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['ROSAMachinePool'] &&
        ['autoscaling', 'capacityReservationID', 'imageType', 'instanceType', 'tuningConfigs', 'version'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AWSMachinePool'] &&
        ['availabilityZoneSubnetType', 'availabilityZones', 'awsLaunchTemplate', 'ignition', 'maxSize', 'minSize', 'mixedInstancesPolicy', 'subnets'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AzureMachinePool'] &&
        ['identity', 'template', 'userAssignedIdentities'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['AzureASOManagedMachinePool'] &&
        ['resources'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'karpenter.azure.com' && (
      request.kind.kind in ['AKSNodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'karpenter.k8s.aws' && (
      request.kind.kind in ['EC2NodeClass'] &&
        object.?spec != oldObject.?spec) ||
      request.kind.group == 'karpenter.sh' && (
      request.kind.kind in ['NodePool'] &&
        ['limits', 'replicas', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'machine.openshift.io' && (
      request.kind.kind in ['MachineSet'] &&
        ['replicas', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f]) ||
      request.kind.kind in ['ControlPlaneMachineSet'] &&
        ['state', 'template'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'machineconfiguration.openshift.io' && (
      request.kind.kind in ['MachineConfig'] &&
        object.?spec != oldObject.?spec ||
      request.kind.kind in ['MachineConfigPool'] &&
        ['configuration', 'machineConfigSelector', 'nodeSelector', 'osImageStream'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'provisioning.cattle.io' && (
      request.kind.kind in ['Cluster'] &&
        ['agentEnvVars', 'defaultPodSecurityAdmissionConfigurationTemplateName', 'kubernetesVersion', 'localClusterAuthEndpoint', 'rkeConfig'].exists(f, object.?spec[?f] != oldObject.?spec[?f])) ||
      request.kind.group == 'vmware.infrastructure.cluster.x-k8s.io' && (
      request.kind.kind in ['VSphereClusterTemplate', 'VSphereMachineTemplate'] &&
        object.?spec != oldObject.?spec)) &&
      !(request.userInfo.username.startsWith('system:serviceaccount:') &&
        oldObject.?spec.orValue({}).all(f, object.?spec[?f] == oldObject.spec[?f])))) &&
      // Not another kind of the same group.
      !(request.resource.group == 'bootstrap.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('configs') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'controlplane.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('controlplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'infrastructure.cluster.x-k8s.io' &&
        !((request.resource.resource in ['openstackclusters'] || request.resource.resource.endsWith('machinepools') || request.resource.resource.endsWith('managedcontrolplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'rke-machine-config.cattle.io' &&
        !(request.resource.resource.endsWith('configs'))) &&
      // Not a controller's dry run.
      !(request.?dryRun.orValue(false) && object != null && (
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'])) &&
      // Not an object that another platform's operator runs.
      !((oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/cluster'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] ||
      (oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/nodePool'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io']) &&
      // Not a ServiceAccount's update of a generated object.
      !(request.userInfo.username.startsWith('system:serviceaccount:') && request.operation == 'UPDATE' && (
      oldObject.metadata.?labels[?'cluster.x-k8s.io/control-plane'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/deployment-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineSet'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/pool-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/set-name'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() &&
        (request.kind.group in ['bootstrap.cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet']))) &&
      !has((oldObject == null ? object : oldObject).metadata.deletionTimestamp)
    name: changed-and-not-disruptive
  matchPolicy: Equivalent
  name: other.upgrade-guard.dev
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusterclasses
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: "*"
  - apiGroups:
    - config.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - apiservers
    - clusterimagepolicies
    - clusterversions
    - featuregates
    - imagedigestmirrorsets
    - images
    - imagetagmirrorsets
    - nodes
    - proxies
    scope: "*"
  - apiGroups:
    - containerservice.azure.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - managedclusters
    - managedclustersagentpools
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - eks.amazonaws.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodeclasses
    scope: "*"
  - apiGroups:
    - eks.aws.m.upbound.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.aws.upbound.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.services.k8s.aws
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinepools
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - hostedclusters
    - nodepools
    scope: "*"
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - karpenter.azure.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - aksnodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.k8s.aws
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - ec2nodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodeclaims
    - nodepools
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - controlplanemachinesets
    - machinesets
    scope: "*"
  - apiGroups:
    - machineconfiguration.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - containerruntimeconfigs
    - kubeletconfigs
    - machineconfigpools
    - machineconfigs
    scope: "*"
  - apiGroups:
    - operator.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - imagecontentsourcepolicies
    scope: "*"
  - apiGroups:
    - provisioning.cattle.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    scope: "*"
  - apiGroups:
    - rke-machine-config.cattle.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - vsphereclustertemplates
    - vspheremachinetemplates
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinedeployments/scale
    - machinepools/scale
    - machinesets/scale
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*/scale"
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinepools/scale
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodepools/scale
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodepools/scale
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinesets/scale
    scope: "*"
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - machinedeployments
    - machinepools
    - machinesets
    scope: "*"
  - apiGroups:
    - config.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - apiservers
    - clusterimagepolicies
    - featuregates
    - imagedigestmirrorsets
    - images
    - imagetagmirrorsets
    - nodes
    - proxies
    scope: "*"
  - apiGroups:
    - containerservice.azure.com
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - managedclustersagentpools
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - eks.aws.m.upbound.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.aws.upbound.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.services.k8s.aws
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - nodegroups
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - machinepools
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - nodepools
    scope: "*"
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - nodepools
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - controlplanemachinesets
    - machinesets
    scope: "*"
  - apiGroups:
    - machineconfiguration.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - containerruntimeconfigs
    - kubeletconfigs
    - machineconfigpools
    - machineconfigs
    scope: "*"
  - apiGroups:
    - operator.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - imagecontentsourcepolicies
    scope: "*"
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    resources:
    - vsphereclustertemplates
    - vspheremachinetemplates
    scope: "*"
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: upgrade-guard
      namespace: upgrade-guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: |-
      // Not a controller.
      !(request.userInfo.username in [
      'system:kube-controller-manager',
      'system:serviceaccount:ack-system:ack-eks-controller',
      'system:serviceaccount:azureserviceoperator-system:azureserviceoperator-default',
      'system:serviceaccount:capa-system:capa-controller-manager',
      'system:serviceaccount:capd-system:capd-manager',
      'system:serviceaccount:capg-system:capg-manager',
      'system:serviceaccount:caph-system:caph-controller-manager',
      'system:serviceaccount:capi-k3s-bootstrap-system:default',
      'system:serviceaccount:capi-k3s-control-plane-system:default',
      'system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager',
      'system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager',
      'system:serviceaccount:capi-system:capi-manager',
      'system:serviceaccount:capk-system:capk-manager',
      'system:serviceaccount:capm3-system:capm3-manager',
      'system:serviceaccount:capmox-system:capmox-controller-manager',
      'system:serviceaccount:capo-system:capo-manager',
      'system:serviceaccount:capt-system:capt-controller-manager',
      'system:serviceaccount:capv-system:capv-manager',
      'system:serviceaccount:capv-system:default',
      'system:serviceaccount:capx-system:capx-controller-manager',
      'system:serviceaccount:capz-system:azureserviceoperator-default',
      'system:serviceaccount:capz-system:capz-manager',
      'system:serviceaccount:cattle-capi-system:capi-manager',
      'system:serviceaccount:cattle-provisioning-capi-system:capi-manager',
      'system:serviceaccount:cattle-system:rancher',
      'system:serviceaccount:cattle-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:hive:hive-controllers',
      'system:serviceaccount:hypershift:operator',
      'system:serviceaccount:k0smotron:k0smotron-controller-manager',
      'system:serviceaccount:kamaji-system:capi-kamaji-controller-manager',
      'system:serviceaccount:kube-system:cluster-autoscaler',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:openshift-cluster-api:capi-controllers',
      'system:serviceaccount:openshift-cluster-api:cluster-capi-operator',
      'system:serviceaccount:openshift-cluster-node-tuning-operator:cluster-node-tuning-operator',
      'system:serviceaccount:openshift-cluster-version:cluster-version-operator',
      'system:serviceaccount:openshift-cluster-version:default',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler-operator',
      'system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator',
      'system:serviceaccount:openshift-machine-api:machine-api-controllers',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-controller',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-operator',
      'system:serviceaccount:rancher-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager',
      'system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager',
      'system:serviceaccount:tkg-system:object-propagation-controller-manager-sa'] ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:crossplane-contrib-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:upbound-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:upbound-provider-aws-eks-')) &&
      // What this entry is for.
      (request.resource.resource != 'customresourcedefinitions' ||
      oldObject.spec.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'config.openshift.io', 'containerservice.azure.com', 'controlplane.cluster.x-k8s.io', 'eks.amazonaws.com', 'eks.aws.m.upbound.io', 'eks.aws.upbound.io', 'eks.services.k8s.aws', 'hive.openshift.io', 'hypershift.openshift.io', 'infrastructure.cluster.x-k8s.io', 'karpenter.azure.com', 'karpenter.k8s.aws', 'karpenter.sh', 'machine.openshift.io', 'machineconfiguration.openshift.io', 'operator.openshift.io', 'provisioning.cattle.io', 'rke-machine-config.cattle.io', 'rke.cattle.io', 'vmware.infrastructure.cluster.x-k8s.io']) &&
      // Not another kind of the same group.
      !(request.resource.group == 'bootstrap.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('configs') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'controlplane.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('controlplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'infrastructure.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('clusters') || request.resource.resource.endsWith('machinepools') || request.resource.resource.endsWith('managedcontrolplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'rke-machine-config.cattle.io' &&
        !(request.resource.resource.endsWith('configs'))) &&
      // Not a controller's dry run.
      !(request.?dryRun.orValue(false) && object != null && (
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'])) &&
      // Not an object that another platform's operator runs.
      !((oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/cluster'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] ||
      (oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/nodePool'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io']) &&
      // Not a ServiceAccount's update of a generated object.
      !(request.userInfo.username.startsWith('system:serviceaccount:') && request.operation == 'UPDATE' && (
      oldObject.metadata.?labels[?'cluster.x-k8s.io/control-plane'].hasValue() &&
        request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/deployment-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineSet'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/set-name'].hasValue() &&
        request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') ||
      oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() &&
        (request.kind.group in ['bootstrap.cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet']))) &&
      !has((oldObject == null ? object : oldObject).metadata.deletionTimestamp)
    name: guarded
  matchPolicy: Equivalent
  name: deletion.upgrade-guard.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - upgrade-guard
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusterclasses
    - clusters
    - machinedeployments
    - machinepools
    - machinesets
    scope: "*"
  - apiGroups:
    - config.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - apiservers
    - clusterimagepolicies
    - clusterversions
    - featuregates
    - imagedigestmirrorsets
    - images
    - imagetagmirrorsets
    - nodes
    - proxies
    scope: "*"
  - apiGroups:
    - containerservice.azure.com
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - managedclusters
    - managedclustersagentpools
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - eks.amazonaws.com
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - nodeclasses
    scope: "*"
  - apiGroups:
    - eks.aws.m.upbound.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.aws.upbound.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.services.k8s.aws
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusterdeployments
    - machinepools
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - hostedclusters
    - nodepools
    scope: "*"
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - karpenter.azure.com
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - aksnodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.k8s.aws
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - ec2nodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - nodepools
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - controlplanemachinesets
    - machinesets
    scope: "*"
  - apiGroups:
    - machineconfiguration.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - containerruntimeconfigs
    - kubeletconfigs
    - machineconfigpools
    - machineconfigs
    scope: "*"
  - apiGroups:
    - operator.openshift.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - imagecontentsourcepolicies
    scope: "*"
  - apiGroups:
    - provisioning.cattle.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    scope: "*"
  - apiGroups:
    - rke-machine-config.cattle.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - rke.cattle.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - rkecontrolplanes
    scope: "*"
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - vsphereclustertemplates
    - vspheremachinetemplates
    scope: "*"
  - apiGroups:
    - ""
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - namespaces
    scope: "*"
  - apiGroups:
    - apiextensions.k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - customresourcedefinitions
    scope: "*"
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: upgrade-guard
      namespace: upgrade-guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: changed
  matchPolicy: Equivalent
  name: policy.upgrade-guard.dev
  rules:
  - apiGroups:
    - upgrade-guard.dev
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - guardpolicies
    scope: "*"
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    admissions.enforcer/disabled: "true"
  name: upgrade-guard
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: upgrade-guard
      namespace: upgrade-guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: |-
      // Not a controller.
      !(request.userInfo.username in [
      'system:kube-controller-manager',
      'system:serviceaccount:ack-system:ack-eks-controller',
      'system:serviceaccount:azureserviceoperator-system:azureserviceoperator-default',
      'system:serviceaccount:capa-system:capa-controller-manager',
      'system:serviceaccount:capd-system:capd-manager',
      'system:serviceaccount:capg-system:capg-manager',
      'system:serviceaccount:caph-system:caph-controller-manager',
      'system:serviceaccount:capi-k3s-bootstrap-system:default',
      'system:serviceaccount:capi-k3s-control-plane-system:default',
      'system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager',
      'system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager',
      'system:serviceaccount:capi-system:capi-manager',
      'system:serviceaccount:capk-system:capk-manager',
      'system:serviceaccount:capm3-system:capm3-manager',
      'system:serviceaccount:capmox-system:capmox-controller-manager',
      'system:serviceaccount:capo-system:capo-manager',
      'system:serviceaccount:capt-system:capt-controller-manager',
      'system:serviceaccount:capv-system:capv-manager',
      'system:serviceaccount:capv-system:default',
      'system:serviceaccount:capx-system:capx-controller-manager',
      'system:serviceaccount:capz-system:azureserviceoperator-default',
      'system:serviceaccount:capz-system:capz-manager',
      'system:serviceaccount:cattle-capi-system:capi-manager',
      'system:serviceaccount:cattle-provisioning-capi-system:capi-manager',
      'system:serviceaccount:cattle-system:rancher',
      'system:serviceaccount:cattle-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:hive:hive-controllers',
      'system:serviceaccount:hypershift:operator',
      'system:serviceaccount:k0smotron:k0smotron-controller-manager',
      'system:serviceaccount:kamaji-system:capi-kamaji-controller-manager',
      'system:serviceaccount:kube-system:cluster-autoscaler',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:openshift-cluster-api:capi-controllers',
      'system:serviceaccount:openshift-cluster-api:cluster-capi-operator',
      'system:serviceaccount:openshift-cluster-node-tuning-operator:cluster-node-tuning-operator',
      'system:serviceaccount:openshift-cluster-version:cluster-version-operator',
      'system:serviceaccount:openshift-cluster-version:default',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler',
      'system:serviceaccount:openshift-machine-api:cluster-autoscaler-operator',
      'system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator',
      'system:serviceaccount:openshift-machine-api:machine-api-controllers',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-controller',
      'system:serviceaccount:openshift-machine-config-operator:machine-config-operator',
      'system:serviceaccount:rancher-turtles-system:rancher-turtles-manager',
      'system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager',
      'system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager',
      'system:serviceaccount:tkg-system:object-propagation-controller-manager-sa'] ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:crossplane-contrib-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:crossplane-system:upbound-provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:provider-aws-eks-') ||
      request.userInfo.username.startsWith('system:serviceaccount:upbound-system:upbound-provider-aws-eks-')) &&
      // What this entry is for.
      (object.?spec != oldObject.?spec && (!has(object.spec) || !has(oldObject.spec) ||
        object.spec.exists(f, !(f in ['paused', 'pausedUntil', 'replicas']) && object.spec[?f] != oldObject.spec[?f]) ||
        oldObject.spec.exists(f, !(f in object.spec) && !(f in ['paused', 'pausedUntil', 'replicas'])) ||
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind in ['TalosConfigTemplate'] || request.kind.group == 'infrastructure.cluster.x-k8s.io' && request.kind.kind in ['AWSClusterTemplate', 'GCPClusterTemplate', 'GCPMachineTemplate', 'GCPManagedClusterTemplate', 'HCloudMachineTemplate', 'HetznerBareMetalMachineTemplate', 'HetznerClusterTemplate', 'KubevirtClusterTemplate', 'KubevirtMachineTemplate', 'ProxmoxMachineTemplate', 'TinkerbellMachineTemplate'] || request.kind.group == 'karpenter.sh' && request.kind.kind in ['NodeClaim', 'NodePool'] || request.kind.group == 'machine.openshift.io' && request.kind.kind in ['ControlPlaneMachineSet']))) &&
      // Not another kind of the same group.
      !(request.resource.group == 'bootstrap.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('configs') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'controlplane.cluster.x-k8s.io' &&
        !((request.resource.resource.endsWith('controlplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'infrastructure.cluster.x-k8s.io' &&
        !((request.resource.resource in ['openstackclusters'] || request.resource.resource.endsWith('machinepools') || request.resource.resource.endsWith('managedcontrolplanes') || request.resource.resource.endsWith('templates'))) ||
      request.resource.group == 'rke-machine-config.cattle.io' &&
        !(request.resource.resource.endsWith('configs'))) &&
      // Not a controller's dry run.
      !(request.?dryRun.orValue(false) && object != null && (
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'])) &&
      // Not an object that another platform's operator runs.
      !((oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/cluster'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] ||
      (oldObject == null ? object : oldObject).metadata.?annotations[?'hypershift.openshift.io/nodePool'].hasValue() &&
        request.kind.group in ['bootstrap.cluster.x-k8s.io', 'cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io']) &&
      // Not a ServiceAccount's update of a generated object.
      !(request.userInfo.username.startsWith('system:serviceaccount:') && request.operation == 'UPDATE' && (
      oldObject.metadata.?labels[?'cluster.x-k8s.io/control-plane'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/deployment-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineSet'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/pool-name'].hasValue() &&
        request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine'] ||
      oldObject.metadata.?labels[?'cluster.x-k8s.io/set-name'].hasValue() &&
        (request.kind.group == 'bootstrap.cluster.x-k8s.io' && request.kind.kind.endsWith('Config') || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['Machine']) ||
      oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() &&
        (request.kind.group in ['bootstrap.cluster.x-k8s.io', 'controlplane.cluster.x-k8s.io', 'infrastructure.cluster.x-k8s.io', 'vmware.infrastructure.cluster.x-k8s.io'] || request.kind.group == 'cluster.x-k8s.io' && request.kind.kind in ['MachineDeployment', 'MachinePool', 'MachineSet']))) &&
      !has((oldObject == null ? object : oldObject).metadata.deletionTimestamp)
    name: may-be-fixed
  matchPolicy: Equivalent
  name: immutable.upgrade-guard.dev
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusterclasses
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: "*"
  - apiGroups:
    - config.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - apiservers
    - clusterimagepolicies
    - clusterversions
    - featuregates
    - imagedigestmirrorsets
    - images
    - imagetagmirrorsets
    - nodes
    - proxies
    scope: "*"
  - apiGroups:
    - containerservice.azure.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - managedclusters
    - managedclustersagentpools
    scope: "*"
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - eks.amazonaws.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodeclasses
    scope: "*"
  - apiGroups:
    - eks.aws.m.upbound.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.aws.upbound.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - eks.services.k8s.aws
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    - nodegroups
    scope: "*"
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - machinepools
    scope: "*"
  - apiGroups:
    - hypershift.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - hostedclusters
    - nodepools
    scope: "*"
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - karpenter.azure.com
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - aksnodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.k8s.aws
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - ec2nodeclasses
    scope: "*"
  - apiGroups:
    - karpenter.sh
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - nodeclaims
    - nodepools
    scope: "*"
  - apiGroups:
    - machine.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - controlplanemachinesets
    - machinesets
    scope: "*"
  - apiGroups:
    - machineconfiguration.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - containerruntimeconfigs
    - kubeletconfigs
    - machineconfigpools
    - machineconfigs
    scope: "*"
  - apiGroups:
    - operator.openshift.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - imagecontentsourcepolicies
    scope: "*"
  - apiGroups:
    - provisioning.cattle.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - clusters
    scope: "*"
  - apiGroups:
    - rke-machine-config.cattle.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*"
    scope: "*"
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - vsphereclustertemplates
    - vspheremachinetemplates
    scope: "*"
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-kinds
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - "*"
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  - clusters
  - machinedeployments
  - machinepools
  - machines
  - machinesets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - apiservers
  - clusterimagepolicies
  - clusterversions
  - featuregates
  - imagedigestmirrorsets
  - images
  - imagetagmirrorsets
  - nodes
  - proxies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - containerservice.azure.com
  resources:
  - managedclusters
  - managedclustersagentpools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - "*"
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - eks.amazonaws.com
  resources:
  - nodeclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - eks.aws.m.upbound.io
  resources:
  - clusters
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - eks.aws.upbound.io
  resources:
  - clusters
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - eks.services.k8s.aws
  resources:
  - clusters
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - hive.openshift.io
  resources:
  - clusterdeployments
  - machinepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - hypershift.openshift.io
  resources:
  - hostedclusters
  - nodepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - "*"
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - karpenter.azure.com
  resources:
  - aksnodeclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - karpenter.k8s.aws
  resources:
  - ec2nodeclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - karpenter.sh
  resources:
  - nodeclaims
  - nodepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - machine.openshift.io
  resources:
  - controlplanemachinesets
  - machinesets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - containerruntimeconfigs
  - kubeletconfigs
  - machineconfigpools
  - machineconfigs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - operator.openshift.io
  resources:
  - imagecontentsourcepolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - provisioning.cattle.io
  resources:
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - rke-machine-config.cattle.io
  resources:
  - "*"
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - rke.cattle.io
  resources:
  - rkecontrolplanes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vsphereclustertemplates
  - vspheremachinetemplates
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resourceNames:
  - calico-node
  resources:
  - daemonsets
  verbs:
  - list
  - watch
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: guardpolicies.upgrade-guard.dev
spec:
  group: upgrade-guard.dev
  names:
    kind: GuardPolicy
    plural: guardpolicies
    singular: guardpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: Valid
      type: string
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Tunes upgrade-guard.
        properties:
          spec:
            description: >-
              Tunes upgrade-guard. A field that is left out keeps the value it has without
              this policy.
            properties:
              after:
                description: >-
                  The stage that must have proven a version or a class before a cluster here may
                  start on it.
                nullable: true
                properties:
                  policy:
                    description: The name of the GuardPolicy whose clusters go first.
                    type: string
                  soak:
                    description: >-
                      How long they must have run it, such as 24h. Keep it above the GitOps tool's
                      longest retry interval.
                    nullable: true
                    type: string
                required:
                - policy
                type: object
                x-kubernetes-preserve-unknown-fields: true
              exempt:
                description: Who is never judged.
                properties:
                  groups:
                    description: Exact group names.
                    items:
                      type: string
                    type: array
                  serviceAccounts:
                    description: ServiceAccounts, each as NAMESPACE/NAME.
                    items:
                      type: string
                    type: array
                  users:
                    description: Exact user names.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              freezes:
                description: Periods in which no rollout may start, whatever the windows say.
                items:
                  properties:
                    from:
                      description: "When it begins, such as 2031-11-25T00:00:00Z. Without it: at once."
                      nullable: true
                      type: string
                    reason:
                      description: Why, for whoever is refused.
                      type: string
                    until:
                      description: When it ends.
                      type: string
                  required:
                  - until
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              limits:
                description: How much may be rolled out at one time, counted within this policy's scope.
                properties:
                  clustersAtOnce:
                    description: The most clusters that may be upgrading or replacing machines at one time.
                    format: uint32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  clustersPerEdit:
                    description: The most clusters in which one edit may start a rollout.
                    format: uint32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  machinesPerEdit:
                    description: The most machines that one edit may replace.
                    format: uint32
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maxMinorSkew:
                description: "How many minors a pool may trail its control plane. Default: 3, or 2 before Kubernetes 1.25."
                format: uint8
                maximum: 255.0
                minimum: 0.0
                nullable: true
                type: integer
              message:
                description: A line of your own for every denial, such as a link to a runbook.
                nullable: true
                type: string
              mode:
                description: >-
                  enforce denies, warn allows with warnings, audit allows in silence. All three
                  record.
                enum:
                - audit
                - warn
                - enforce
                - null
                nullable: true
                type: string
              overrides:
                description: Who may override a denial, and for how long.
                properties:
                  allowed:
                    description: "Whose edits an override lets through. Without it: everyone's. With {}: nobody's."
                    nullable: true
                    properties:
                      groups:
                        description: Exact group names.
                        items:
                          type: string
                        type: array
                      serviceAccounts:
                        description: ServiceAccounts, each as NAMESPACE/NAME.
                        items:
                          type: string
                        type: array
                      users:
                        description: Exact user names.
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  maxDuration:
                    description: "How far ahead an override may end. Default: 24h."
                    nullable: true
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              planOnDryRun:
                description: >-
                  Whether every dry run gets a warning that says how many machines the edit
                  replaces.
                nullable: true
                type: boolean
              profiles:
                description: >-
                  More kinds to guard, in the format of the built-in profiles. They apply
                  whatever the scope.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              rules:
                additionalProperties:
                  enum:
                  - deny
                  - warn
                  - "off"
                  - false
                  x-kubernetes-preserve-unknown-fields: true
                description: "What each rule does, by its id: deny, warn or \"off\"."
                type: object
              scaleDuringUpgrade:
                description: Whether scaling a pool in mid-upgrade is denied (the default) or warned about.
                enum:
                - warn
                - deny
                - null
                nullable: true
                type: string
              scope:
                description: "The objects that this policy applies to. Without it: all."
                nullable: true
                properties:
                  clusterLabels:
                    additionalProperties:
                      type: string
                    description: Clusters with all of these labels, each with its control plane and its pools.
                    type: object
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Objects with all of these labels, as they were before the edit.
                    type: object
                  namespaceSelector:
                    description: Objects in a namespace whose labels match.
                    nullable: true
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  namespaces:
                    description: "Objects in one of these namespaces, where * and ? are wildcards. Without it: in any, or in none."
                    items:
                      type: string
                    nullable: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              stalledAfter:
                description: "How long an upgrade may show no progress before it counts as stalled. Default: 1h."
                nullable: true
                type: string
              windows:
                description: "The maintenance windows in which a rollout may start. With []: at any time."
                items:
                  properties:
                    duration:
                      description: How long it stays open, such as 6h.
                      type: string
                    schedule:
                      description: When it opens, in the five fields of cron, such as "0 22 * * Mon-Thu".
                      type: string
                    timeZone:
                      description: "The schedule's IANA time zone, such as America/New_York. Default: UTC."
                      nullable: true
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: Whether the guard has taken this policy in, and how many clusters it covers.
            nullable: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        title: PolicyResource
        type: object
    served: true
    storage: true
    subresources:
      status: {}
