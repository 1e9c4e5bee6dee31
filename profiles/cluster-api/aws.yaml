# Cluster API's AWS provider, on EC2.
name: cluster-api-aws
controllers:
  - system:serviceaccount:capa-system:capa-controller-manager

kinds:
  - {kind: AWSClusterTemplate, extends: wholly-fixed-template}

  - kind: AWSMachineTemplate
    extends: template
    immutable: [{always: spec.template.spec, onceSet: spec.template.spec.instanceMetadataOptions}]
    compare:
      zeroCounts: {"*": "spec.template.spec.{sshKeyName,publicIP}"}
      switches: spec.template.spec.spotMarketOptions
