#!/usr/bin/env bash
# In a cluster that is up: installs evenkeel, runs examples/orders.yaml, and follows it through a burst.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

PARTITIONS=12
CALM_RATE=20
BURST_RATE=200
BURST_START=15
BURST_END=55
DEADLINE=420

build_images() {
  local operator agent consumer
  say "Building the operator, the example consumer and their images, which takes a few minutes at first"
  operator=$(build --bin evenkeel)
  agent=$(build_agent)
  consumer=$(build --example consumer)
  LOAD=("$(build --example load)")
  scripts/cluster.sh image evenkeel:demo "$operator" "$agent"
  scripts/cluster.sh image orders:demo "$consumer"
}

# The broker runs on the host. A Service gives it the name that the example uses.
start_kafka() {
  say "Starting Kafka, with a topic of $PARTITIONS partitions"
  BROKER=$(inside scripts/kafka.sh up)
  LOAD+=(--bootstrap-servers "$BROKER" --topic orders)
  inside "${LOAD[@]}" --create "$PARTITIONS"
  inside kubectl apply -f - >/dev/null <<YAML
apiVersion: v1
kind: Service
metadata: {name: kafka}
spec: {ports: [{port: 9092}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kafka, labels: {kubernetes.io/service-name: kafka}}
addressType: IPv4
ports: [{name: "", port: ${BROKER#*:}}]
endpoints: [{addresses: ["${BROKER%:*}"]}]
YAML
}

start_group() {
  say "Installing the chart"
  inside helm install evenkeel charts/evenkeel --namespace evenkeel --create-namespace --set image.tag=demo --wait >/dev/null
  say "Applying examples/orders.yaml"
  inside kubectl apply -f examples/orders.yaml
  inside kubectl wait --for=condition=Ready kcg/orders --timeout=2m
}

# Prints joined pods, desired pods, lag and delay. The leader's metrics are fresher than the status.
read_gauges() {
  local leader
  leader=$(inside kubectl get lease evenkeel --namespace evenkeel -o jsonpath='{.spec.holderIdentity}')
  inside kubectl get --raw "/api/v1/namespaces/evenkeel/pods/${leader%_*}:8080/proxy/metrics" | awk '
    sub(/^evenkeel_group_/, "") { sub(/[{].*/, "", $1); gauge[$1] = sprintf("%.0f", $2) }
    function known(name) { return name in gauge ? gauge[name] : "?" }
    END { print gauge["ready_replicas"] + 0, gauge["desired_replicas"] + 0, known("lag_messages"), known("delay_seconds") }'
}

# Ends once the group has grown and is back to one pod.
follow_burst() {
  local gauges joined desired lag delay decision shown='' peak=0 rate
  say "Producing $CALM_RATE messages a second, with a burst of $BURST_RATE from ${BURST_START}s to ${BURST_END}s"
  # Not through `inside`: a function would run in a subshell, and $! must be the program itself.
  scripts/cluster.sh exec "${LOAD[@]}" "$CALM_RATE:$BURST_START" "$BURST_RATE:$((BURST_END - BURST_START))" \
    "$CALM_RATE:$DEADLINE" >/dev/null &
  LOAD_PID=$!
  trap 'kill "$LOAD_PID" 2>/dev/null || true' EXIT

  printf '%5s %7s %7s %6s  %s\n' TIME MSG/S LAG DELAY 'PODS (joined/desired)'
  for ((SECONDS = 0; SECONDS < DEADLINE; )); do
    kill -0 "$LOAD_PID" 2>/dev/null || die "the load generator stopped"
    gauges=$(read_gauges)
    read -r joined desired lag delay <<<"$gauges"
    decision=$(inside kubectl get kcg orders -o jsonpath='{.status.lastScaling.message}')
    [[ $decision == "$shown" ]] || echo "      $decision"
    shown=$decision
    rate=$((SECONDS >= BURST_START && SECONDS < BURST_END ? BURST_RATE : CALM_RATE))
    printf '%4ds %7d %7s %5ss  %2d/%-2d %s\n' "$SECONDS" "$rate" "$lag" "$delay" "$joined" "$desired" \
      "$(printf '%*s' "$joined" '' | tr ' ' '#')"
    peak=$((joined > peak ? joined : peak))
    if ((peak > 1 && desired == 1 && joined == 1)); then return; fi
    sleep 3
  done
  inside kubectl describe kcg orders >&2
  die "the group did not scale out and in again within ${DEADLINE}s"
}

build_images
start_kafka
start_group
follow_burst
say "The group scaled out for the burst, and in again after it"
inside kubectl get kcg
if [[ ${KEEP-} == 1 ]]; then
  say "To play with it, open a shell with 'scripts/cluster.sh exec bash', and try:"
  printf '      %s\n' "kubectl get kcg --watch" "kubectl describe kcg orders" "${LOAD[*]} 400:60" >&2
fi
