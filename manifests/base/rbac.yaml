apiVersion: v1
kind: ServiceAccount
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: upgrade-guard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
