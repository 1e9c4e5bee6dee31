apiVersion: v1
kind: Service
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
spec:
  selector:
    app.kubernetes.io/name: upgrade-guard
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: probes}
