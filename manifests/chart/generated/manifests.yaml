apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upgrade-guard}
rules:
  - apiGroups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io, vmware.infrastructure.cluster.x-k8s.io, hypershift.openshift.io, config.openshift.io, machineconfiguration.openshift.io, machine.openshift.io, hive.openshift.io, karpenter.sh, upgrade-guard.dev]
    resources: ["*"]
    verbs: [get, list, watch]
  - {apiGroups: [upgrade-guard.dev], resources: [guardpolicies/status], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  - {apiGroups: [openreports.io], resources: [reports, clusterreports], verbs: [list, create, update, delete]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations], resourceNames: [upgrade-guard], verbs: [get, list, watch, patch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upgrade-guard, namespace: upgrade-guard}
rules:
  - {apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, leases], verbs: [create, get, list, watch, patch, update]}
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
