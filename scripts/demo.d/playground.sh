#!/usr/bin/env bash
scene "Your turn"
upgrade_hosted_pool
cat <<TEXT

The NodePool is upgrading again. In another terminal:

  export KUBECONFIG=$KUBECONFIG PATH=${work:?}/bin:\$PATH
  upgrade-guard status -A
  ${scale:?}
  tail -f $work/upgrade-guard.log

Ctrl-C here stops the servers and removes their files.
TEXT
