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

  # Its provider refuses these as "spec: cannot be modified", and names no field.
  - kind: OpenStackCluster
    extends: "*Cluster"
    immutable:
      - always:
          - spec.{managedSubnets,router,externalRouterIPs,externalNetwork,disableExternalNetwork,networkMTU,disablePortSecurity,tags}
          - spec.{disableAPIServerFloatingIP,apiServer.enableFloatingIP}
          - spec.{apiServerLoadBalancer,apiServer.managedLoadBalancer}.{enabled,additionalPorts,provider,network,subnets,availabilityZone,flavor}
        onceSet: spec.{controlPlaneEndpoint.host,apiServerFixedIP,apiServerPort,apiServer.fixedIP,apiServer.port}
        except: spec.managedSubnets[].dnsNameservers
    harmless: [inherited, "spec.managedSubnets[].cidr"]
    compare:
      zeroCounts: {"*": "spec.{disableExternalNetwork,disablePortSecurity,disableAPIServerFloatingIP,apiServer.enableFloatingIP}"}
