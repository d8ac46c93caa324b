#!/usr/bin/env bash
# A real Kubernetes cluster for the tests and the demo.
#
# Usage: cluster.sh COMMAND
#   install                           fetch what is missing; `up` does this too
#   up [--nodes N]                    start an empty cluster with N nodes for pods (1)
#   down                              end it, and the brokers started in it
#   running                           succeed if it is up
#   exec CMD...                       run CMD where kubectl and helm reach the cluster. Pods reach
#                                     CMD at $EVENKEEL_HOST_IP, which is also $KAFKA_HOST
#   image NAME:TAG PATH... [-- ENTRYPOINT...]
#                                     load an image of host programs and directories on every node.
#                                     The entrypoint defaults to the first program
#   nodes                             print the names of the nodes that run pods
#   node-stop NAME | node-start NAME  cut or restore a node's power
#   api-restart                       crash the API server, and wait until it is back
#
# EVENKEEL_CLUSTER   kind or local (default: kind if a Docker engine answers)
# KIND_NODE_IMAGE    kind's node image (default: kind's own choice)
# EVENKEEL_CACHE     where programs, state and logs are kept (default: ~/.cache/evenkeel)

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
# shellcheck source=scripts/cluster/image.sh
source "$SCRIPTS/cluster/image.sh"

STATE=$EVENKEEL_CACHE/cluster
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kubectl-cache KAFKA_STATE=$STATE/kafka

# A cluster keeps the backend that it was started with.
choose_backend() {
  if [[ -s $STATE/backend ]]; then cat "$STATE/backend"
  elif [[ -n ${EVENKEEL_CLUSTER-} ]]; then echo "$EVENKEEL_CLUSTER"
  elif timeout 20 docker info &>/dev/null; then echo kind
  else echo local
  fi
}

kc() { backend_run kubectl --request-timeout=10s "$@"; }
require_up() { backend_running || die "the cluster is not up"; }

# The Node object may still say Ready from before a stop, so the kubelet is asked as well.
node_ready() {
  kc get --raw "/api/v1/nodes/$1/proxy/healthz" &&
    kc get node "$1" -o json | jq -e '
      any(.status.conditions[]; .type == "Ready" and .status == "True")
      and all(.spec.taints[]?; .key | test("/(not-ready|unreachable)$") | not)'
}

require_node() {
  require_up
  grep -qxF -- "$1" "$STATE/nodes" || die "no such node: $1 (there are: $(xargs <"$STATE/nodes"))"
}

cmd_install() {
  backend_install
  need_debian jq
  need_helm
}

cmd_up() {
  local count=${2:-1} node
  [[ $# == 0 || ($# == 2 && $1 == --nodes && $2 =~ ^[1-9]$) ]] || die "usage: up [--nodes 1..9]"
  ! backend_running || die "the cluster is already up; end it with: make down"
  [[ ! -e $STATE || -d $STATE/images ]] || die "$STATE is not a cluster's state; refusing to replace it"
  cmd_install
  cmd_down
  rm -rf --one-file-system "$STATE"
  mkdir -p "$STATE/images"
  echo "$BACKEND" >"$STATE/backend"

  say "Starting Kubernetes ($BACKEND, nodes: $count)"
  trap cmd_down EXIT # leave nothing half started
  backend_up "$count"
  backend_nodes "$count" >"$STATE/nodes"
  for node in $(cmd_nodes); do wait_for "$node" node_ready "$node"; done
  wait_for "the controllers" kc get serviceaccount default
  wait_for "DNS and Services" backend_serves_dns
  trap - EXIT
}

# The rest of the state stays until the next `up`, for its logs.
cmd_down() {
  "$SCRIPTS/kafka.sh" down --all
  backend_down
  rm -f "$STATE/backend"
}

cmd_running() { backend_running; }
cmd_nodes() { require_up; cat "$STATE/nodes"; }

cmd_exec() {
  require_up
  EVENKEEL_HOST_IP=$(backend_host_ip)
  export EVENKEEL_HOST_IP KAFKA_HOST=$EVENKEEL_HOST_IP
  backend_exec "$@"
}

# The archive is kept for nodes that start later.
cmd_image() {
  local archive=$STATE/images/${1//\//+}.tar
  require_up
  build_image "$archive" "$@"
  backend_load "$archive"
}

cmd_node-stop() {
  require_node "$1"
  backend_node_stop "$1"
}

cmd_node-start() {
  require_node "$1"
  backend_node_start "$1"
  wait_for "$1" node_ready "$1"
}

cmd_api-restart() {
  require_up
  backend_api_kill
  wait_for "the API server" kc get --raw /readyz
}

case ${1-}:$# in
  api-restart:1 | install:1 | up:* | down:1 | running:1 | nodes:1 | node-stop:2 | node-start:2) ;;
  _enter:2 | _boot:2) ;; # the local backend's sandboxes start by calling back
  exec:1 | image:[12]) usage ;;
  exec:* | image:*) ;;
  *) usage ;;
esac

BACKEND=$(choose_backend)
case $BACKEND in
  kind)
    # shellcheck source=scripts/cluster/kind.sh
    source "$SCRIPTS/cluster/kind.sh" ;;
  local)
    # shellcheck source=scripts/cluster/local.sh
    source "$SCRIPTS/cluster/local.sh" ;;
  *) die "EVENKEEL_CLUSTER must be kind or local, not '$BACKEND'" ;;
esac
"cmd_$1" "${@:2}"
