#!/usr/bin/env bash
scene "OKD: a playbook is run again, and skips a minor"
say "Unguarded, the masters landed three minors ahead of the nodes. Days later, logs and terminals were dead."

kubelet master-1 v1.7.6+a08f5eeb62 True 'node-role.kubernetes.io/master: "true"'
kubelet node-1 v1.7.6+a08f5eeb62 True ''

say "The first run takes a hold, so a second cannot start."
run 'upgrade-guard hold --for 2h --reason "upgrade playbook, first run"'
fails 'first run' 'upgrade-guard hold -- ansible-playbook upgrade.yml'
run 'upgrade-guard release'

say "3.9 is the documented next stop, as the playbook steps through 3.8. The rerun would have gone to 3.10."
run 'upgrade-guard preflight --from 3.7 --to 3.9'
fails '[version-skip]' 'upgrade-guard preflight --from 3.7 --to 3.10'

say "Had it gone ahead, one command would explain the state it left."
kubelet master-1 v1.10.0+b81c8f8 True 'node-role.kubernetes.io/master: "true"'
kubectl create -f - --as=system:node:node-1 --as-group=system:masters >/dev/null <<YAML
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-7xk2p}
spec:
  signerName: kubernetes.io/kubelet-serving
  usages: [digital signature, server auth]
  request: $(base64 <"${repository:?}/scripts/demo.d/node-1.csr" | tr -d '\n')
YAML
later=$(date -u -d '+10 minutes' +%FT%TZ 2>/dev/null || date -u -v+10M +%FT%TZ)
fails '[pending-certificates]' "upgrade-guard preflight --from 3.10 --now $later"
kubectl delete nodes,certificatesigningrequests --all >/dev/null
