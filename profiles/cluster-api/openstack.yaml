# Cluster API's OpenStack provider.
name: cluster-api-openstack
controllers:
  - system:serviceaccount:capo-system:capo-manager

kinds:
  - {kind: OpenStackClusterTemplate, extends: fixed-template}

  - kind: OpenStackMachineTemplate
    extends: template
    immutable: [{always: spec.template.spec, except: "spec.template.spec.ports[].allowedAddressPairs"}]
    compare:
      zeroCounts:
        "*":
          - spec.template.spec.{providerID,flavor,flavorID,configDrive,schedulerHintAdditionalProperties[].value}
          - spec.template.spec.ports[].{description,nameSuffix,trunk,adminStateUp,profile,disablePortSecurity,enablePortSecurity,propagateUplinkStatus}
