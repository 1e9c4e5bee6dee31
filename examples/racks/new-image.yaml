apiVersion: example.com/v1
kind: Rack
metadata: {name: a, namespace: sites}
spec: {site: oslo, version: v1.34.1, image: ubuntu-2604, servers: 2}
