# shellcheck shell=bash
# The backend for machines without a Docker engine: Kubernetes' own programs, started in
# namespaces of their own. It needs root on Debian.

NET=10.200 # node-N is $NET.N.1, and its pods take the rest of that /24
BRIDGE_IP=$NET.0.1
SERVICE_NET=10.201
PKI=$STATE/pki
DEBIAN_TOOLS=$TOOLS/debian
PATH=$DEBIAN_TOOLS/usr/bin:$PATH

# shellcheck source=scripts/cluster/local/install.sh
source "$SCRIPTS/cluster/local/install.sh"
# shellcheck source=scripts/cluster/local/sandbox.sh
source "$SCRIPTS/cluster/local/sandbox.sh"
# shellcheck source=scripts/cluster/local/control-plane.sh
source "$SCRIPTS/cluster/local/control-plane.sh"
# shellcheck source=scripts/cluster/local/node.sh
source "$SCRIPTS/cluster/local/node.sh"

((EUID == 0)) || die "kind needs a Docker engine that answers 'docker info', and the local cluster needs root"

# No proxy can be reached from the cluster's network.
NO_PROXY_ENV=(env -u http_proxy -u https_proxy -u HTTP_PROXY -u HTTPS_PROXY)

backend_running() { running control; }
backend_run() { nsenter --target "$(pid_of control)" --net --no-fork "${NO_PROXY_ENV[@]}" "$@"; }
backend_nodes() { seq -f 'node-%g' "$1"; }
backend_host_ip() { echo "$BRIDGE_IP"; }

backend_serves_dns() {
  (backend_exec kubectl --server=https://kubernetes.default.svc --request-timeout=1s get --raw /readyz)
}

# Nothing here forks, so the caller's PID is the command's and signals reach it.
backend_exec() {
  # shellcheck disable=SC2016 # for the inner shell
  exec nsenter --target "$(pid_of control)" --net "${NO_PROXY_ENV[@]}" unshare --mount \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$STATE/resolv.conf" "$@"
}

backend_up() {
  local node
  [[ ! $STATE =~ ^/(run|var/lib|var/log)/ ]] || die "nodes mount over $STATE; set EVENKEEL_CACHE elsewhere"
  list_cgroups >"$STATE/cgroups"
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n' "$BRIDGE_IP" >"$STATE/resolv.conf"
  write_credentials
  start_sandbox control unshare --net
  cmd_image pause:local "$DEBIAN_TOOLS/usr/bin/catatonit" -- catatonit -P
  wait_for "the API server" kc get --raw /readyz
  for node in $(backend_nodes "$1"); do backend_node_start "$node"; done
  create_volumes
}

# Commands from `exec` share only the network with the cluster, so they are found by it.
kill_guests() { # NETWORK_NAMESPACE; succeeds once none is left
  local proc found=0
  for proc in /proc/[0-9]*; do
    if [[ $proc/ns/net -ef $1 && $proc != "/proc/$$" ]]; then kill -KILL "${proc#/proc/}"; found=1; fi
  done
  return "$found"
}

backend_down() {
  local pid net
  if pid=$(pid_of control); then
    exec {net}<"/proc/$pid/ns/net"
    stop_sandbox control
    wait_for "the commands from exec to end" kill_guests "/proc/$$/fd/$net"
  fi
  [[ ! -e $STATE/cgroups ]] || wait_for "the cgroups to empty" remove_cgroups
}

backend_load() {
  local node pid
  for node in "$STATE"/node-*; do
    pid=$(pid_of "${node##*/}") || continue
    ctr -a "/proc/$pid/root/run/containerd/containerd.sock" -n k8s.io images import "$1" >/dev/null
  done
}

backend_node_stop() {
  stop_sandbox "$1"
  wait_for "the cgroups of $1 to empty" remove_cgroups "$1"
}

backend_node_start() { running "$1" || start_sandbox "$1" nsenter --target "$(pid_of control)" --net --pid; }

backend_api_kill() {
  local process
  for process in /proc/[0-9]*; do
    if [[ $process/ns/pid -ef /proc/$(pid_of control)/ns/pid ]] && grep -qsx kube-apiserver "$process/comm"; then
      kill -KILL "${process#/proc/}"
      wait_for "the API server to end" test ! -e "$process"
      return
    fi
  done
  die "the API server is not running"
}
