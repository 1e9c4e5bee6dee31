# GKE admits pods of a system priority class only where a quota names that class. It limits nothing.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
