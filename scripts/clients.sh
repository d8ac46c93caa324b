#!/usr/bin/env bash
# The real clients under examples/, in a cluster that is up with two nodes.
#
# Usage: clients.sh COMMAND
#   load NAME...     build these and load each as the image e2e-NAME:dev, with a program `client`:
#                    spring, spring3, quarkus, streams, console, python, go
#   install          fetch the JDKs and jars for the agent's tests
#   test             set the stage and run the whole matrix, as `make clients` does

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit
EXAMPLES=$PWD/examples

# Each build_NAME sets COMMAND, and the PATHS that it needs in its image.

on_java() { # PATH JAVA_ARGUMENT...
  local java
  java=$(realpath "$(type -P java)")
  PATHS=("${java%/bin/java}"/{bin,conf,lib} "$java" "$1")
  # These halve the CPU that a start takes.
  COMMAND="java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m ${*:2}"
}

build_spring() {
  maven -f examples/spring package
  on_java examples/spring/target/orders.jar -jar /usr/local/bin/orders.jar
}

build_spring3() {
  maven -f examples/spring/pom-boot3.xml package
  on_java examples/spring/target/boot3/orders.jar -jar /usr/local/bin/orders.jar
}

build_quarkus() {
  local app=$EXAMPLES/quarkus/target/quarkus-app
  maven -f examples/quarkus package
  on_java "$app" -jar "${app@Q}/quarkus-run.jar"
}

build_streams() {
  local app=$EXAMPLES/streams/target
  maven -f examples/streams compile dependency:copy-dependencies
  # Unpacked, so that the image gets the system libraries that it loads.
  (cd "$app" && jar xf dependency/rocksdbjni-*.jar librocksdbjni-linux{64,-aarch64}.so)
  on_java "$app" -cp "${app@Q}/classes:${app@Q}/dependency/'*'" shop.Orders
}

build_console() {
  local jars=$TOOLS/kafka-${KAFKA_VERSION:-4.4.0}
  # shellcheck disable=SC2016 # for the pod to expand
  on_java "$jars" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "${jars@Q}/'*'" \
    org.apache.kafka.tools.consumer.ConsoleConsumer \
    '--bootstrap-server="$BROKERS" --group="$GROUP" --topic="$TOPICS" --from-beginning' \
    --formatter-property=print.{timestamp,partition,offset}=true
}

build_python() {
  local library packages
  need_python
  library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
  packages=$("$PYTHON_TOOLS/python" -c 'import confluent_kafka as it; print(it.__path__[0])')
  PATHS=(/usr/bin/python3 "$library" "$packages"{,.libs} "$EXAMPLES/python")
  COMMAND="env PYTHONHOME=/usr PYTHONPATH=$(printf %q "${packages%/*}") python3 -u ${EXAMPLES@Q}/python/consumer.py"
}

build_go() {
  need_go
  CGO_ENABLED=0 go build -C examples/go -buildvcs=false -o target/orders
  PATHS=(examples/go/target/orders) COMMAND=orders
}

cmd_load() {
  local name launcher=$EVENKEEL_CACHE/clients/client
  mkdir -p "${launcher%/*}"
  for name; do
    declare -F "build_$name" >/dev/null || die "no such client: $name"
    say "Building the client $name"
    "build_$name"
    cat >"$launcher" <<LAUNCHER
#!/usr/local/bin/bash
sleep "\${START_MS:-0}e-3"
exec $COMMAND
LAUNCHER
    chmod +x "$launcher"
    scripts/cluster.sh image "e2e-$name:dev" "$launcher" "$BASH" "$(type -P sleep)" "$(type -P env)" "${PATHS[@]}"
  done
}

cmd_install() {
  local version
  for version in 8 11 17 21 25; do
    [[ -x $(conda_prefix "openjdk=$version")/bin/java ]] || conda_create "openjdk=$version" java
  done
  for version in 3.0.2 3.3.2 3.6.2 3.7.2 3.9.2 4.0.2 4.1.2 4.4.0; do
    need_jars "$TOOLS/kafka-clients-$version" "org.apache.kafka:kafka-clients:$version"
  done
  need_jars "$TOOLS/opentelemetry" io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0
  javac --release 8 -Xlint:all,-options -cp "$TOOLS/kafka-clients-3.0.2/*" -d "$TOOLS/probe" tests/harness/java/Probe.java
}

cmd_test() {
  cmd_install
  scripts/testbed.sh up
  cmd_load spring3 quarkus streams console go
  scripts/testbed.sh run --test e2e --include-ignored --test-threads=3 agent:: clients::
}

case ${1-}:$# in
  install:1 | test:1) "cmd_$1" ;;
  load:1) usage ;;
  load:*) cmd_load "${@:2}" ;;
  *) usage ;;
esac
