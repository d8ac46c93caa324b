# shellcheck shell=bash
# The backend for machines with a Docker engine: kind, with a control plane and N workers.

# Named after its state, so that it is never a cluster of the user's own or of another cache.
KIND_NAME=evenkeel-$(cksum <<<"$STATE" | cut -d' ' -f1)
export KIND_EXPERIMENTAL_PROVIDER=docker

container_running() { [[ $(docker inspect -f '{{.State.Running}}' "$1" 2>/dev/null) == true ]]; }
containerd_answers() { docker exec "$1" ctr version; }
load_on() { kind --quiet load image-archive --name "$KIND_NAME" --nodes "$1" "$2"; } # NODE ARCHIVE

backend_install() {
  docker info &>/dev/null || die "kind needs a Docker engine, and none answers 'docker info'"
  need_conda kubernetes-kind kind
  need_conda kubernetes-client=1.34 kubectl
}

backend_running() { container_running "$KIND_NAME-control-plane"; }
backend_run() { "$@"; }
backend_exec() { exec "$@"; }
backend_nodes() { seq "$1" | sed "s/^1$//; s/^/$KIND_NAME-worker/"; }
backend_serves_dns() { kc -n kube-system rollout status deployment/coredns --timeout=5s; }

# The network's IPv6 range may be listed first.
backend_host_ip() {
  docker network inspect kind | jq -er 'first(.[0].IPAM.Config[].Gateway | strings | select(contains(".")))' ||
    die "Docker's network 'kind' has no IPv4 gateway for pods to reach this host by"
}

backend_up() {
  jq -n --argjson workers "$1" '{
    kind: "Cluster", apiVersion: "kind.x-k8s.io/v1alpha4",
    nodes: [{role: "control-plane"}, (range($workers) | {role: "worker"})]
  }' | kind create cluster --name "$KIND_NAME" --config - ${KIND_NODE_IMAGE:+--image "$KIND_NODE_IMAGE"} >&2
}

backend_down() { [[ ! -e $STATE/backend ]] || kind --quiet delete cluster --name "$KIND_NAME"; }

backend_load() {
  local node
  for node in $(cmd_nodes); do
    if container_running "$node"; then load_on "$node" "$1"; fi
  done
}

backend_node_stop() { ! container_running "$1" || docker kill "$1" >/dev/null; }

backend_node_start() {
  local archive
  docker start "$1" >/dev/null
  wait_for "containerd on $1" containerd_answers "$1"
  for archive in "$STATE"/images/*.tar; do load_on "$1" "$archive"; done
}

backend_api_kill() {
  docker exec "$KIND_NAME-control-plane" sh -c 'crictl ps --quiet --name kube-apiserver | xargs crictl stop --timeout 0' >/dev/null
}
