# A hosted cluster on 4.15.33. Its pool `workers` began to follow at 09:18; `infra` is done.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: shop, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.15.33-multi"}
  platform: {type: AWS}
status:
  version:
    desired: {version: 4.15.33, image: "quay.io/openshift-release-dev/ocp-release:4.15.33-multi"}
    history:
      - state: Completed
        version: 4.15.33
        image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
        startedTime: "2026-03-02T08:30:00Z"
        completionTime: "2026-03-02T08:55:00Z"
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: workers, namespace: clusters}
spec:
  clusterName: shop
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.15.33-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m7i.xlarge}}
status:
  version: 4.15.14
  replicas: 3
  nodesInfo:
    nodeVersions:
      - {ocpVersion: 4.15.14, readyNodeCount: 2}
      - {ocpVersion: 4.15.33, readyNodeCount: 1}
  conditions:
    - {type: UpdatingVersion, status: "True", reason: AsExpected, lastTransitionTime: "2026-03-02T09:18:00Z"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: infra, namespace: clusters}
spec:
  clusterName: shop
  replicas: 2
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.15.33-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m7i.large}}
status:
  version: 4.15.33
  replicas: 2
