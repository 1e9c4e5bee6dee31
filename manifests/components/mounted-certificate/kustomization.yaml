# Serves the TLS Secret `upgrade-guard-serving`, and drops the rights to keep a certificate of its own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: upgrade-guard}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-cert=/tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-key=/tls/tls.key}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: tls, mountPath: /tls, readOnly: true}]
      - op: add
        path: /spec/template/spec/volumes
        value: [{name: tls, secret: {secretName: upgrade-guard-serving}}]
  - target: {group: rbac.authorization.k8s.io, kind: "Role|RoleBinding", name: upgrade-guard-certificates}
    patch: |
      $patch: delete
      kind: Role
      metadata: {name: upgrade-guard-certificates}
