# An account with which `check` can read the fleet. It can read bootstrap configuration too.
apiVersion: v1
kind: ServiceAccount
metadata: {name: pull-requests, namespace: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upgrade-guard-check}
rules:
  # Add the API groups of your own profiles.
  - apiGroups:
      - upgrade-guard.dev
      - cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - vmware.infrastructure.cluster.x-k8s.io
      - hypershift.openshift.io
      - config.openshift.io
      - hive.openshift.io
      - machine.openshift.io
      - machineconfiguration.openshift.io
      - karpenter.sh
      - karpenter.k8s.aws
      - provisioning.cattle.io
      - rke.cattle.io
      - eks.aws.upbound.io
      - eks.aws.m.upbound.io
      - eks.services.k8s.aws
      - containerservice.azure.com
    resources: ["*"]
    verbs: [get, list]
  - apiGroups: ["", apps, certificates.k8s.io, coordination.k8s.io]
    resources: [namespaces, nodes, daemonsets, certificatesigningrequests, leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upgrade-guard-check}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-check}
subjects: [{kind: ServiceAccount, name: pull-requests, namespace: ci}]
