#!/usr/bin/env bash
# Sets the stage for the end-to-end tests and the benchmarks, in a cluster that is up with two nodes.
#
# Usage: testbed.sh COMMAND
#   up                      load the consumers' images, start Kafka, and install the operator
#   operator                only build the operator again and upgrade its chart
#   run --test|--bench NAME [ARG...]
#                           build that Cargo target and run it on the cluster's network
#
# EVENKEEL_PROFILE  the Cargo profile of the operator (dev)
# EVENKEEL_BINARY   an operator to install, in place of building one

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

load_consumer_images() {
  local consumer classes jars java
  say "Building the consumers' images"
  consumer=$(build --example consumer)
  need_debian ip:iproute2
  scripts/cluster.sh image e2e-consumer:dev "$consumer" "$BASH" "$(type -P ip)"

  need_debian javac:default-jdk-headless
  classes=${consumer%/debug/*}/tmp/java
  jars=$TOOLS/kafka-${KAFKA_VERSION:-4.4.0}
  rm -rf "$classes"
  mkdir -p "$classes"
  cp "$jars"/{kafka-clients,slf4j}-*.jar "$classes"
  javac -cp "$classes/*" -d "$classes" tests/harness/java/Consumer.java
  java=$(realpath "$(type -P java)")
  scripts/cluster.sh image e2e-java:dev "${java%/bin/java}"/{bin,conf,lib} "$java" "$classes" "$BASH"
}

# The tag follows the content, so that an upgrade restarts the operator just when it has changed.
cmd_operator() {
  local binary agent tag
  binary=${EVENKEEL_BINARY:-$(build --bin evenkeel --profile "${EVENKEEL_PROFILE:-dev}")}
  agent=$(build_agent)
  tag=$(cat "$binary" "$agent" | sha256sum | cut -c1-12)
  say "Installing the chart"
  scripts/cluster.sh image "evenkeel:sha-$tag" "$binary" "$agent"
  inside kubectl create namespace evenkeel-system --dry-run=client -o yaml | inside kubectl apply -f - >/dev/null
  inside kubectl label --overwrite namespace evenkeel-system pod-security.kubernetes.io/enforce=restricted >/dev/null
  inside helm upgrade --install evenkeel charts/evenkeel --namespace evenkeel-system \
    --set "image.tag=sha-$tag" --wait >/dev/null
}

cmd_up() {
  local nodes
  mapfile -t nodes < <(scripts/cluster.sh nodes)
  ((${#nodes[@]} == 2)) || die "this needs a cluster of two nodes: scripts/cluster.sh up --nodes 2"
  inside kubectl taint --overwrite node "${nodes[1]}" e2e.evenkeel.dev/spare:NoSchedule >/dev/null
  scripts/kafka.sh install
  need_prometheus
  KAFKA_VERSION=3.9.2 scripts/kafka.sh install
  load_consumer_images
  scripts/clients.sh load spring python
  say "Starting Kafka"
  # By default a broker refuses KIP-848 groups the short timeouts that classic ones may have.
  inside scripts/kafka.sh up group.consumer.min.heartbeat.interval.ms=1000 \
    group.consumer.min.session.timeout.ms=6000 >/dev/null
  cmd_operator
}

cmd_run() {
  local program
  program=$(build "$1" "$2")
  exec scripts/cluster.sh exec "$program" "${@:3}"
}

case ${1-}:$# in
  up:1 | operator:1) "cmd_$1" ;;
  run:[12]) usage ;;
  run:*) cmd_run "${@:2}" ;;
  *) usage ;;
esac
