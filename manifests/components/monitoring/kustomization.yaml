# A ServiceMonitor and the alerts for the Prometheus Operator, and a dashboard for Grafana.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - ../../monitoring
