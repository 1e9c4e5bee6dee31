apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: racks}
spec:
  profiles:
    - name: racks
      controllers: ["system:serviceaccount:racks:controller"]
      kinds:
        - group: example.com
          kind: Site
          role: cluster
          version: {asked: spec.version, running: status.version}
          edits: {version: spec.version}
        - group: example.com
          kind: Rack
          role: pool
          links:
            cluster: [{group: example.com, kind: Site, name: spec.site}]
          version: {asked: spec.version, running: status.version}
          replicas: {asked: spec.servers, current: status.servers}
          signals:
            since: status.conditions[type=Updating,status=True].lastTransitionTime
            failure: status.conditions[type=Failed,status=True]
          edits:
            version: spec.version
            rollout: spec.{image,disks}
            scale: spec.servers
            repair: spec.drainTimeout
          immutable: [{always: spec.site}]
        - group: example.com
          kind: Server
          role: machine
          links:
            owner: [{group: example.com, kind: Rack, name: spec.rack}]
          version: {asked: spec.version, running: status.version}
          signals: {started: status.node}
