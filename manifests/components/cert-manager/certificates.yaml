# A CA of the guard's own, so that the caBundle stays the same when the serving certificate renews.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: upgrade-guard-root, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: upgrade-guard-ca, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  isCA: true
  commonName: upgrade-guard CA
  duration: 87600h
  # With the same key, a renewed CA still vouches for the certificate being served.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  secretName: upgrade-guard-ca
  issuerRef: {name: upgrade-guard-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: upgrade-guard, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  ca: {secretName: upgrade-guard-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: upgrade-guard, namespace: upgrade-guard, labels: {app.kubernetes.io/name: upgrade-guard}}
spec:
  dnsNames: [upgrade-guard.upgrade-guard.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  secretName: upgrade-guard-serving
  issuerRef: {name: upgrade-guard}
