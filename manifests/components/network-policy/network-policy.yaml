apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: upgrade-guard, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: upgrade-guard}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: https}]
      # Patch in the addresses that your API servers call from. Empty means anyone.
      from: []
    - ports: [{port: probes}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: prometheus}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
