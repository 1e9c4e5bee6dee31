apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: upgrade-guard, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: upgrade-guard}
  endpoints:
    - port: metrics
