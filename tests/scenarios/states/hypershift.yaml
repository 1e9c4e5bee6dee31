# A HostedCluster that has reached 4.15.33, and two settled pools that are still on 4.15.14.
objects:
  - apiVersion: hypershift.openshift.io/v1beta1
    kind: HostedCluster
    metadata: {name: prod, namespace: clusters}
    spec:
      release: {image: "registry.example/release:4.15.33-multi"}
      infraID: prod-x1
      pullSecret: {name: pull}
      platform: {type: AWS, aws: {region: us-east-1, rolesRef: {storageARN: "arn:storage"}}}
      networking: {networkType: OVNKubernetes, machineNetwork: [{cidr: 10.0.0.0/16}]}
      services: [{service: APIServer, servicePublishingStrategy: {type: LoadBalancer}}]
      secretEncryption: {type: aescbc, aescbc: {activeKey: {name: key-1}}}
    status:
      version:
        desired: {version: 4.15.33, image: "registry.example/release@sha256:33"}
        history:
          - {state: Completed, version: 4.15.33, image: "registry.example/release@sha256:33", startedTime: "2026-03-01T09:00:00Z", completionTime: "2026-03-01T09:30:00Z"}
          - {state: Completed, version: 4.15.14, image: "registry.example/release@sha256:14", startedTime: "2026-01-05T09:00:00Z", completionTime: "2026-01-05T09:20:00Z"}
  - &pool
    apiVersion: hypershift.openshift.io/v1beta1
    kind: NodePool
    metadata: {name: workers-1, namespace: clusters}
    spec:
      clusterName: prod
      arch: amd64
      replicas: 3
      release: {image: "registry.example/release:4.15.14-multi"}
      management: {upgradeType: Replace, replace: {strategy: RollingUpdate}}
      platform: {type: AWS, aws: {instanceType: m7i.large}}
    status:
      version: 4.15.14
      replicas: 3
      conditions:
        - {type: UpdatingVersion, status: "False", reason: AsExpected, lastTransitionTime: "2026-01-05T10:00:00Z"}
  - {<<: *pool, metadata: {name: workers-2, namespace: clusters}}
