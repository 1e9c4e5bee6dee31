# Cluster API's Kamaji provider.
name: cluster-api-kamaji
controllers:
  - system:serviceaccount:kamaji-system:capi-kamaji-controller-manager

kinds:
  - kind: KamajiControlPlane
    extends: "*ControlPlane"
    immutable:
      - whileSet: spec.dataStoreUsername
      - always: spec.network.loadBalancerConfig.loadBalancerClass
        when: {cel: "spec.?network.?loadBalancerConfig.hasValue()"}
        unless: {cel: "!spec.?network.?loadBalancerConfig.hasValue()"}

  - kind: KamajiControlPlaneTemplate
    extends: template
    group: controlplane.cluster.x-k8s.io
    immutable:
      - whileSet: spec.template.spec.dataStoreUsername
      - always: spec.template.spec.network.loadBalancerConfig.loadBalancerClass
        when: {cel: "spec.template.spec.?network.?loadBalancerConfig.hasValue()"}
        unless: {cel: "!spec.template.spec.?network.?loadBalancerConfig.hasValue()"}
