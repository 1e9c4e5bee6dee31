# Cluster API's OpenStack provider.
name: cluster-api-openstack
controllers:
  - system:serviceaccount:capo-system:capo-manager

kinds:
  - {kind: OpenStackClusterTemplate, extends: fixed-template}

  - kind: OpenStackMachineTemplate
    extends: template
    immutable: [{always: spec.template.spec, except: "spec.template.spec.ports[].allowedAddressPairs"}]
