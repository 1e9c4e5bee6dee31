# On top of self-managed.
objects:
  - apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    metadata: {name: csr-7xk2p, creationTimestamp: "2026-03-02T09:00:00Z"}
    spec:
      signerName: kubernetes.io/kubelet-serving
      username: system:node:workers-a
      usages: [digital signature, server auth]
      request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHMk1Hb0NBUUF3TnpFVk1CTUdBMVVFQ2d3TWMzbHpkR1Z0T201dlpHVnpNUjR3SEFZRFZRUUREQlZ6ZVhOMApaVzA2Ym05a1pUcDNiM0pyWlhKekxXRXdLakFGQmdNclpYQURJUUJXUWJGZnB1bnMvUWpUL2kyS0xuTTN0azJECnVUdmdjUlltSHF2cWduM2JaS0FBTUFVR0F5dGxjQU5CQU1wM2FiemxWbHRhSC8rTnJhVnRLZUw4RnB6dDhrT28KZGJpK0kvZlRkQXo2NjVUelFlaWRncDlRelA5K2JuVDdzMXJBeGdUVGJEcUZ0T2hwMGhFSm9Rbz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
