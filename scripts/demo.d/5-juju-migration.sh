#!/usr/bin/env bash
scene "Juju: a model migration aborts"
say "Juju said \"some agents reported failure\", and named none. This is the model's status, saved:"

cp "${repository:?}/tests/e2e/preflight/aborted.json" status.json
fails 'container 3/lxd/2' 'upgrade-guard preflight --juju-status status.json --to 3.6.4'

say "Juju's logs name the agents that failed, and each agent's own line says why."
cat "$repository"/tests/e2e/preflight/{controller,model}.log >juju.log
fails 'i/o timeout' 'upgrade-guard preflight --juju-status status.json --juju-log juju.log'
