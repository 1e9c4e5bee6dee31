# RBAC cannot limit a patch to some fields, or a creation to some names. Without this policy, whoever
# controls the guard's pod could point its mutating webhook at every resource.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upgrade-guard}
spec:
  failurePolicy: Fail
  # The defaults are spelled out, since server-side apply treats this block as one value.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        resourceNames: [upgrade-guard]
        scope: "*"
      - apiGroups: ["", coordination.k8s.io, openreports.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [secrets, configmaps, leases, reports, clusterreports]
        scope: "*"
  matchConditions:
    # It names no namespace, so the guard stays confined wherever it is installed. A namesake, such
    # as a Job that takes holds, lacks the right to patch the webhooks and is left alone.
    - name: the-guard
      expression: |
        request.userInfo.username.startsWith('system:serviceaccount:') &&
        request.userInfo.username.endsWith(':upgrade-guard') &&
        (request.operation == 'UPDATE' || authorizer.group('admissionregistration.k8s.io')
          .resource('mutatingwebhookconfigurations').name('upgrade-guard').check('patch').allowed())
  variables:
    - {name: entries, expression: "dyn(object).?webhooks.orValue([])"}
    - {name: stored, expression: "oldObject == null ? [] : dyn(oldObject).?webhooks.orValue([])"}
    # Each entry beside its stored self, both ways round, so that no field can be added or removed.
    - name: pairs
      expression: |
        variables.entries.map(entry, [entry] + variables.stored.filter(old, old.name == entry.name)) +
        variables.stored.map(old, [old] + variables.entries.filter(entry, old.name == entry.name))
  validations:
    - message: upgrade-guard may not add, remove or reorder webhooks
      expression: variables.entries.map(entry, entry.name) == variables.stored.map(entry, entry.name)
    - message: upgrade-guard may change only a webhook's caBundle and path
      expression: |
        variables.pairs.all(pair, size(pair) != 2 ||
          pair[0].all(key, key == 'clientConfig' || pair[0][?key] == pair[1][?key]) &&
          pair[0].clientConfig.?url == pair[1].clientConfig.?url &&
          ['namespace', 'name', 'port'].all(key,
            pair[0].clientConfig.?service[?key] == pair[1].clientConfig.?service[?key]))
    - message: upgrade-guard may not change the metadata of its webhook configurations
      expression: |
        oldObject == null || ['labels', 'annotations', 'ownerReferences', 'finalizers'].all(key,
          dyn(object).metadata[?key] == dyn(oldObject).metadata[?key])
    - message: upgrade-guard may create only its own objects
      expression: |
        oldObject != null || object.metadata.name in {
          'secrets': ['upgrade-guard-tls'],
          'configmaps': ['upgrade-guard-refusals', 'upgrade-guard-queue'],
          'leases': ['upgrade-guard-leader', 'upgrade-guard-rollouts'],
          'reports': ['upgrade-guard'],
          'clusterreports': ['upgrade-guard']
        }[request.resource.resource] &&
        (request.resource.resource != 'secrets' || dyn(object).type == 'kubernetes.io/tls')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upgrade-guard}
spec: {policyName: upgrade-guard, validationActions: [Deny]}
