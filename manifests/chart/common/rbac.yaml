apiVersion: v1
kind: ServiceAccount
metadata: {name: upgrade-guard, namespace: upgrade-guard}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upgrade-guard}
rules:
  - apiGroups: [upgrade-guard.dev]
    resources: [guardpolicies]
    verbs: [list, watch]
  - apiGroups: [upgrade-guard.dev]
    resources: [guardpolicies/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [create]
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    resourceNames: [upgrade-guard]
    verbs: [list, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upgrade-guard, namespace: upgrade-guard}
rules:
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [upgrade-guard-leader]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [upgrade-guard-rollouts]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [upgrade-guard-refusals, upgrade-guard-queue]
    verbs: [get, update]
---
# For `caBundle` and the token in the path. confinement.yaml limits the patch to those two.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upgrade-guard-certificates}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [upgrade-guard]
    verbs: [get, list, watch, patch]
---
# Left out when the certificate comes from elsewhere.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upgrade-guard-certificates, namespace: upgrade-guard}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [upgrade-guard-tls]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upgrade-guard}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard}
subjects: [{kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upgrade-guard-kinds}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-kinds}
subjects: [{kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upgrade-guard-certificates}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-certificates}
subjects: [{kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upgrade-guard, namespace: upgrade-guard}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard}
subjects: [{kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upgrade-guard-certificates, namespace: upgrade-guard}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard-certificates}
subjects: [{kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}]
