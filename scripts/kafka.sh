#!/usr/bin/env bash
# Apache Kafka in KRaft mode, from Maven Central's jars.
#
# Usage: kafka.sh COMMAND              (for pods to reach it: cluster.sh exec kafka.sh COMMAND)
#   install                            fetch what is missing; `up` does this too, where it has a network
#   up [--brokers N] [KEY=VALUE...]    start an empty cluster with these extra broker settings,
#                                      and print its address
#   down [--all]                       end it, or those on every port
#   broker-kill N | broker-start N     crash or restart one broker; of three, any may be down, else not the first
#   broker-freeze N | broker-thaw N    stop one from answering, with its connections open, or let it go on
#   log [N]                            print the path of a broker's log
#   topics | groups | configs | acls   Kafka's own tool of that name, pointed at the cluster
#   java CLASS [ARG...]                any class on Kafka's class path
#
# KAFKA_VERSION (4.4.0), KAFKA_HOST (127.0.0.1) and KAFKA_BASE_PORT (9092; broker N listens
# 10(N-1) higher) choose what runs where.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"

VERSION=${KAFKA_VERSION:-4.4.0}
HOST=${KAFKA_HOST:-127.0.0.1}
PORT=${KAFKA_BASE_PORT:-9092}
JARS=$TOOLS/kafka-$VERSION
KAFKA_STATE=${KAFKA_STATE:-$EVENKEEL_CACHE/kafka}
RUN=$KAFKA_STATE/$HOST-$PORT

cmd_install() {
  need_debian java:default-jre-headless
  java -version 2>&1 | grep -E 'version "(1[7-9]|[2-9][0-9])' >/dev/null || die "Kafka needs Java 17 or later on the PATH"
  need_jars "$JARS" org.apache.kafka:{kafka_2.13,kafka-tools}:"$VERSION" org.slf4j:slf4j-simple:1.7.36
}

cmd_java() {
  java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp "$JARS/*" "$@"
}

tool() { cmd_java "$1" --bootstrap-server "$HOST:$PORT" "${@:2}"; }

write_config() { # BROKER BROKERS [KEY=VALUE...]
  local port=$((PORT + 10 * ($1 - 1))) controllers=$(($2 < 3 ? 1 : 3)) roles=broker controller='' voter voters=''
  if (($1 <= controllers)); then roles=broker,controller controller=,CONTROLLER://$HOST:$((port + 1)); fi
  for ((voter = 1; voter <= controllers; voter++)); do voters+=,$voter@$HOST:$((PORT + 10 * (voter - 1) + 1)); done
  printf '%s\n' "node.id=$1" "process.roles=$roles" "log.dirs=$RUN/$1/data" \
    "listeners=PLAINTEXT://$HOST:$port$controller" "advertised.listeners=PLAINTEXT://$HOST:$port" \
    controller.listener.names=CONTROLLER "controller.quorum.voters=${voters#,}" \
    auto.create.topics.enable=false offsets.topic.num.partitions=4 "offsets.topic.replication.factor=$2" \
    transaction.state.log.num.partitions=1 "transaction.state.log.replication.factor=$2" \
    transaction.state.log.min.isr=1 share.coordinator.state.topic.num.partitions=1 \
    "share.coordinator.state.topic.replication.factor=$2" share.coordinator.state.topic.min.isr=1 \
    "${@:3}" >"$RUN/$1/server.properties"
}

pid_of() { live_pid "$1" server.log; } # BROKER_DIR

require_broker() { [[ -f $RUN/$1/server.properties ]] || die "no broker '$1' was set up at $HOST:$PORT"; }

launch() {
  : >"$RUN/$1/server.log"
  setsid java -Xmx1g -Dorg.slf4j.simpleLogger.showDateTime=true \
    -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS -cp "$JARS/*" \
    kafka.Kafka "$RUN/$1/server.properties" </dev/null &>>"$RUN/$1/server.log" &
  echo $! >"$RUN/$1/pid"
}

await_start() {
  local deadline=$((SECONDS + 120))
  until grep -q 'Kafka Server started' "$RUN/$1/server.log"; do
    sleep 0.2
    if ! pid_of "$RUN/$1" >/dev/null || ((SECONDS > deadline)); then die "broker $1 did not start: see $RUN/$1/server.log"; fi
  done
}

cmd_up() {
  local brokers=1 broker cluster_id
  if [[ ${1-} == --brokers ]]; then
    [[ ${2-} =~ ^[1-9]$ ]] || die "usage: up [--brokers 1..9] [KEY=VALUE...]"
    brokers=$2
    shift 2
  fi
  cmd_install
  cmd_down
  rm -rf "$RUN"
  cluster_id=A$(tr -d - </proc/sys/kernel/random/uuid | cut -c1-20)A
  for ((broker = 1; broker <= brokers; broker++)); do
    mkdir -p "$RUN/$broker"
    write_config "$broker" "$brokers" "$@"
    cmd_java kafka.tools.StorageTool format -t "$cluster_id" -c "$RUN/$broker/server.properties" >/dev/null
    launch "$broker"
  done
  for ((broker = 1; broker <= brokers; broker++)); do await_start "$broker"; done
  echo "$HOST:$PORT"
}

kill_broker() { # BROKER_DIR
  local pid
  pid=$(pid_of "$1") || return 0
  kill -KILL "$pid"
  while pid_of "$1" >/dev/null; do sleep 0.05; done
}

cmd_down() {
  local dir brokers=("$RUN"/*)
  if [[ ${1-} == --all ]]; then brokers=("$KAFKA_STATE"/*/*); fi
  for dir in "${brokers[@]}"; do kill_broker "$dir"; done
}

case ${1-} in
  install) cmd_install ;;
  up) cmd_up "${@:2}" ;;
  down) cmd_down "${@:2}" ;;
  broker-kill) require_broker "${2-}"; kill_broker "$RUN/$2" ;;
  broker-start) require_broker "${2-}"; pid_of "$RUN/$2" >/dev/null || launch "$2"; await_start "$2" ;;
  broker-freeze) require_broker "${2-}"; kill -STOP "$(pid_of "$RUN/$2")" ;;
  broker-thaw) require_broker "${2-}"; kill -CONT "$(pid_of "$RUN/$2")" ;;
  log) require_broker "${2:-1}"; echo "$RUN/${2:-1}/server.log" ;;
  java) cmd_java "${@:2}" ;;
  topics) tool org.apache.kafka.tools.TopicCommand "${@:2}" ;;
  groups) tool org.apache.kafka.tools.consumer.group.ConsumerGroupCommand "${@:2}" ;;
  configs) tool org.apache.kafka.tools.ConfigCommand "${@:2}" ;;
  acls) tool org.apache.kafka.tools.AclCommand "${@:2}" ;;
  *) usage ;;
esac
