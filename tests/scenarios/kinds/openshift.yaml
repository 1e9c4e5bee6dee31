# HyperShift, OpenShift, and the pools that follow an OpenShift cluster.
- name: a HostedCluster that asks by tag and reports by digest
  objects: &hosted
    - apiVersion: hypershift.openshift.io/v1beta1
      kind: HostedCluster
      metadata: {name: c, namespace: lab}
      spec: {release: {image: "registry.example/release:4.17.9-multi"}}
      status:
        version:
          history: [&done {state: Completed, version: 4.17.9, image: "registry.example/release@sha256:9", completionTime: "2026-01-05T09:00:00Z"}]
    - apiVersion: hypershift.openshift.io/v1beta1
      kind: NodePool
      metadata: {name: workers, namespace: lab}
      spec: {clusterName: c, release: {image: "registry.example/release:4.17.2-x86_64"}, management: {upgradeType: InPlace}}
      status: {version: 4.17.2}
  next: {HostedCluster/c: {spec.release.image: "registry.example/release:4.18.3-multi"}}
  begun: {HostedCluster/c: {status.version.history: &partial [{state: Partial, version: 4.18.3, startedTime: $then}, *done]}}
  fix: {HostedCluster/c: {spec.release.image: "registry.example/release:4.18.4-multi"}}
- name: a NodePool that is updated in place
  objects: *hosted
  next: {NodePool/workers: {spec.release.image: "registry.example/release@sha256:9"}}
  begun: {NodePool/workers: {status.conditions: [{type: UpdatingVersion, status: "True", lastTransitionTime: $then}]}}
  fix: {NodePool/workers: {spec.config: [{name: fixed}]}}

- name: a ClusterVersion whose last request still stands
  objects: &local
    - apiVersion: config.openshift.io/v1
      kind: ClusterVersion
      metadata: {name: version}
      spec: {desiredUpdate: {version: 4.17.9}}
      status: {desired: {version: 4.17.9}, history: [*done]}
    - apiVersion: machineconfiguration.openshift.io/v1
      kind: MachineConfigPool
      metadata: {name: worker}
      spec: {configuration: {name: rendered-1}}
      status: {configuration: {name: rendered-1}, machineCount: 3, updatedMachineCount: 3}
    - apiVersion: machine.openshift.io/v1beta1
      kind: MachineSet
      metadata: {name: zone-a, namespace: openshift-machine-api}
      spec: {replicas: 3}
      status: {replicas: 3}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: spot}
      spec: {template: {spec: {nodeClassRef: {name: a}}}}
  next: &next {ClusterVersion/version: {spec.desiredUpdate.version: 4.18.3}}
  begun: &begun {ClusterVersion/version: {status: {desired: {version: 4.18.3}, history: *partial}}}
  fix: {ClusterVersion/version: {spec.desiredUpdate: {version: null, image: "mirror.example/release@sha256:4"}}}
- name: a MachineConfigPool
  objects: *local
  next: *next
  begun:
    <<: *begun
    MachineConfigPool/worker:
      spec.configuration.name: rendered-2
      status: {updatedMachineCount: 1, conditions: [{type: Updating, status: "True", lastTransitionTime: $then}]}
  fix: {MachineConfigPool/worker: {spec.nodeSelector.matchLabels.role: batch}}
- name: an OpenShift MachineSet
  objects: *local
  next: *next
  begun: *begun
  fix: {MachineSet/zone-a: {spec.template.spec.providerSpec.value.instanceType: large}}
- name: a Karpenter NodePool
  objects: *local
  next: *next
  begun: *begun
  fix: {NodePool/spot: {spec.template.spec.nodeClassRef.name: b}}

# Hive only reports the upgrade, which is asked for in the cluster itself.
- name: a Hive MachinePool
  objects:
    - apiVersion: hive.openshift.io/v1
      kind: ClusterDeployment
      metadata: {name: c, namespace: lab}
      spec: {installed: true}
      status: {clusterVersionStatus: {desired: {version: 4.17.9}, history: [*done]}}
    - apiVersion: hive.openshift.io/v1
      kind: MachinePool
      metadata: {name: workers, namespace: lab}
      spec: {clusterDeploymentRef: {name: c}, replicas: 3}
      status: {replicas: 3}
  next: {ClusterDeployment/c: {status.clusterVersionStatus.desired.version: 4.18.3}}
  begun: {ClusterDeployment/c: {status.clusterVersionStatus.history: *partial}}
  fix: {MachinePool/workers: {spec.replicas: 4}}
  whileMoving: warn
