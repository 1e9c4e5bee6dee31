# Cluster API's Metal3 provider.
name: cluster-api-metal3
controllers:
  - system:serviceaccount:capm3-system:capm3-manager

kinds:
  - {kind: Metal3MachineTemplate, extends: template}
  - {kind: Metal3ClusterTemplate, extends: template}

  - kind: Metal3DataTemplate
    extends: template
    immutable: [{always: "spec.{metaData,networkData}"}]
