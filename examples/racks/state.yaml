# A made-up platform, which policy.yaml describes. Its one pool is in mid-upgrade.
apiVersion: example.com/v1
kind: Site
metadata: {name: oslo, namespace: sites}
spec: {version: v1.34.1}
status: {version: v1.34.1}
---
apiVersion: example.com/v1
kind: Rack
metadata: {name: a, namespace: sites}
spec: {site: oslo, version: v1.34.1, image: ubuntu-2404, servers: 2}
status:
  version: v1.33.4
  servers: 2
  conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-03-02T09:45:00Z"}]
---
apiVersion: example.com/v1
kind: Server
metadata: {name: a-1, namespace: sites}
spec: {rack: a, version: v1.34.1}
status: {version: v1.34.1, node: a-1}
---
apiVersion: example.com/v1
kind: Server
metadata: {name: a-2, namespace: sites}
spec: {rack: a, version: v1.33.4}
status: {version: v1.33.4, node: a-2}
