# Cluster API's AWS provider, on ROSA. Its controller is in aws.yaml. Versions are OpenShift's.
name: cluster-api-rosa

kinds:
  - kind: ROSAControlPlane
    extends: cloud-control-plane
    signals:
      upgrading: status.conditions[type=ROSAControlPlaneUpgrading,status=True]
      unpausable: status.conditions[type=ROSAControlPlaneUpgrading,status=True]
      since: status.conditions[type=ROSAControlPlaneUpgrading,status=True].lastTransitionTime
      stalledAfter: [{minutes: 180}]
      # The reason is the state of the service's upgrade, or `failed` if none could be scheduled.
      failure:
        - status.conditions[type=ROSAControlPlaneUpgrading,reason={delayed,failed}]
        - status.failureMessage
    edits:
      scale: spec.defaultMachinePoolSpec.autoscaling
      repair: spec.{versionGate,credentialsSecretRef,identityRef}
      cosmetic: [inherited, "spec.{channel,channelGroup}"]
    immutable:
      - onceSet: spec.{rosaClusterName,domainPrefix,oidcID,billingAccount,fips,provisionShardID,trustPolicyExternalID}
        always: spec.enableExternalAuthProviders

  # Its MachinePool has the count and no version. The version that it runs is in neither object.
  - kind: ROSAMachinePool
    extends: managed-pool
    version: {asked: spec.version}
    signals:
      upgrading:
        - status.conditions[type=RosaMachinePoolUpgrading,status=True]
        # The list is of upgrades from the version that runs, so this shows before the condition does.
        - cel: "spec.?version.orValue('') in status.?availableUpgrades.orValue([])"
      unpausable: status.conditions[type=RosaMachinePoolUpgrading,status=True]
      parked:
        - when:
            cel: >-
              status.?conditions.orValue([]).exists(c, c.type == 'RosaMachinePoolReady' && c.status == 'False')
              && !status.conditions.exists(c, c.type == 'RosaMachinePoolUpgrading' && c.status == 'True')
          reason: the provider schedules no upgrade until the pool is ready
      # The service reports no progress, and says itself when an upgrade is late.
      stalledAfter: [{minutes: 720}]
      since: status.conditions[type=RosaMachinePoolUpgrading,status=True].lastTransitionTime
      failure: status.conditions[type=RosaMachinePoolUpgrading,reason={delayed,failed}]
    edits:
      version: spec.version
      rollout: spec.{instanceType,tuningConfigs,imageType,capacityReservationID}
      scale: spec.autoscaling
      repair: spec.{autoRepair,nodeDrainGracePeriod,updateConfig}
      cosmetic: spec.{providerIDList,availabilityZone}
    immutable:
      - always: spec.{nodePoolName,additionalSecurityGroups,additionalTags}
        onceSet: spec.{subnet,volumeSize}
    # An earlier version may be the one that runs, so it cannot be refused as a downgrade.
    allows: {stalledScale: false, minorsBehind: 2, downgrade: any}
