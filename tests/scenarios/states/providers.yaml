# One template for each way in which providers differ.
objects:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachineTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {instanceType: m7i.large}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachineTemplate
    metadata: {name: set, namespace: providers}
    spec: {template: {spec: {instanceType: m7i.large, instanceMetadataOptions: {httpTokens: required}}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachineTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {vmSize: small}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: OpenStackMachineTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {ports: [{description: main}]}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPMachineTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {instanceType: n2}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: Metal3MachineTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {image: {url: first}}}}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlaneTemplate
    metadata: {name: bare, namespace: providers}
    spec: {template: {spec: {kubeadmConfigSpec: {format: cloud-config}, rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSManagedMachinePool
    metadata: {name: plain, namespace: providers}
    spec: {roleName: nodes}
