# One EKS cluster under Crossplane and one under ACK, each known to its pool by its name in AWS.
objects:
  - apiVersion: eks.aws.m.upbound.io/v1beta1
    kind: Cluster
    metadata: {name: crossplane, namespace: clouds, annotations: {crossplane.io/external-name: east}}
    spec: {forProvider: {version: "1.31"}}
    status: {atProvider: {version: "1.31"}}
  - apiVersion: eks.aws.m.upbound.io/v1beta1
    kind: NodeGroup
    metadata: {name: general, namespace: clouds}
    spec: {forProvider: {clusterName: east, version: "1.28", instanceTypes: [small], subnetIds: [a, b]}}
    status: {atProvider: {version: "1.28", instanceTypes: [small], subnetIds: [b, a]}}
  - apiVersion: eks.services.k8s.aws/v1alpha1
    kind: Cluster
    metadata: {name: ack, namespace: clouds}
    spec: {name: west, version: "1.31"}
    status: {status: ACTIVE}
  - apiVersion: eks.services.k8s.aws/v1alpha1
    kind: Nodegroup
    metadata: {name: batch, namespace: clouds}
    spec: {clusterName: west, version: "1.31", instanceTypes: [small]}
    status: {status: ACTIVE, ackResourceMetadata: {arn: "arn:aws:eks:batch"}}
