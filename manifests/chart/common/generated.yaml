apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upgrade-guard-kinds}
rules:
  - apiGroups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io, vmware.infrastructure.cluster.x-k8s.io, hypershift.openshift.io, config.openshift.io, machineconfiguration.openshift.io, machine.openshift.io, hive.openshift.io, karpenter.sh]
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: upgrade-guard}
webhooks:
  - name: spec.upgrade-guard.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig: {service: {namespace: upgrade-guard, name: upgrade-guard, path: /validate, port: 443}}
    matchConditions:
      - {name: not-a-controller, expression: "request.userInfo.username != 'system:serviceaccount:capi-system:capi-manager'"}
    rules:
      - apiGroups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io, hypershift.openshift.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: ["*", "*/scale"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: upgrade-guard}
webhooks:
  - name: immutable.upgrade-guard.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig: {service: {namespace: upgrade-guard, name: upgrade-guard, path: /immutable, port: 443}}
    rules:
      - apiGroups: [infrastructure.cluster.x-k8s.io, hypershift.openshift.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["*"]
