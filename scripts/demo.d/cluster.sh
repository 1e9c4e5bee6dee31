#!/usr/bin/env bash
# etcd, kube-apiserver and the guard on loopback, all removed when the shell exits.

repository=$PWD
work=$(mktemp -d)
servers=()

clean_up() {
  # Nothing here is worth the API server's minute of graceful shutdown.
  [[ ${#servers[@]} -eq 0 ]] || { kill -KILL "${servers[@]}" && wait "${servers[@]}"; } 2>/dev/null || true
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# The first of five free ports in a row.
free_ports() {
  local first port
  while :; do
    first=$((12000 + RANDOM % 8000))
    for port in $(seq "$first" $((first + 4))); do
      if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then continue 2; fi
    done
    echo "$first"
    return
  done
}
first_port=$(free_ports)
api_url=https://127.0.0.1:$first_port
etcd_url=http://127.0.0.1:$((first_port + 1))
peer_url=http://127.0.0.1:$((first_port + 2))
webhook_port=$((first_port + 3))
probe_port=$((first_port + 4))

serve() {
  "$@" >"$work/$(basename "$1").log" 2>&1 &
  servers+=($!)
}

# Repeats a command until it succeeds, for up to 90 seconds.
await() {
  local deadline=$((SECONDS + 90))
  until "$@" >"$work/await.log" 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${servers[@]}"; then
      echo "gave up on: $*" >&2
      tail -n 15 "$work"/*.log >&2
      exit 1
    fi
    sleep 0.2
  done
}

write_kubeconfig() {
  cat >"$1" <<YAML
apiVersion: v1
kind: Config
current-context: demo
clusters: [{name: demo, cluster: {server: "$api_url", certificate-authority: "$work/apiserver.crt"}}]
users: [{name: demo, user: {token: "$2"}}]
contexts: [{name: demo, context: {cluster: demo, user: demo}}]
YAML
}

# start_control_plane CLUSTER_API_GENERATION
start_control_plane() {
  local program path token
  mkdir "$work/bin"
  for program in etcd kube-apiserver kubectl; do
    path=$(scripts/tool "$program")
    ln -s "$path" "$work/bin/$program"
  done
  ln -s "$(realpath "${UPGRADE_GUARD:-${CARGO_TARGET_DIR:-target}/debug/upgrade-guard}")" "$work/bin/upgrade-guard"
  export PATH=$work/bin:$PATH KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache

  echo "Starting etcd and kube-apiserver on $api_url"
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "$token,operator,1,system:masters" >"$work/tokens.csv"
  write_kubeconfig "$KUBECONFIG" "$token"
  serve etcd --data-dir="$work/etcd" --listen-peer-urls="$peer_url" \
    --listen-client-urls="$etcd_url" --advertise-client-urls="$etcd_url"
  serve kube-apiserver --etcd-servers="$etcd_url" --bind-address=127.0.0.1 --secure-port="$first_port" \
    --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=127.96.0.0/24 \
    --cert-dir="$work" --token-auth-file="$work/tokens.csv" --authorization-mode=RBAC \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$work/apiserver.key" --service-account-signing-key-file="$work/apiserver.key"
  await kubectl get --raw /readyz
  tests/crds/render "$1" | kubectl create -f - >/dev/null
}

# There is no kubelet, so the binary runs here, under the shipped ServiceAccount, and the Service
# is pointed at it.
install_guard() {
  local kind name
  echo "Installing the guard: kubectl apply -k manifests"
  kubectl apply -k "$repository/manifests" >/dev/null
  kubectl -n upgrade-guard patch service upgrade-guard --type merge \
    -p '{"spec": {"type": "ExternalName", "externalName": "localhost"}}' >/dev/null
  for kind in validatingwebhookconfiguration mutatingwebhookconfiguration; do
    for name in $(kubectl get "$kind" upgrade-guard -o 'jsonpath={.webhooks[*].name}'); do
      kubectl patch "$kind" upgrade-guard \
        -p "webhooks: [{name: $name, clientConfig: {service: {port: $webhook_port}}}]" >/dev/null
    done
  done
  write_kubeconfig "$work/guard.kubeconfig" "$(kubectl -n upgrade-guard create token upgrade-guard --duration=168h)"
  serve upgrade-guard serve --kubeconfig="$work/guard.kubeconfig" \
    --listen="127.0.0.1:$webhook_port" --probe-listen="127.0.0.1:$probe_port"
  await curl --noproxy '*' --fail "http://127.0.0.1:$probe_port/readyz"
  cd "$work" || exit
}
