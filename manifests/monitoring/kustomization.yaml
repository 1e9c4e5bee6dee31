# Alerts for the Prometheus Operator, and a dashboard for Grafana's sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upgrade-guard
resources:
  - ../chart/alerts
configMapGenerator:
  - name: upgrade-guard-dashboard
    files:
      - upgrade-guard.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
