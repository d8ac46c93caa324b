#!/usr/bin/env bash
# Runs a test pod's command with its output sent to the journal, which outlives the pod.
# The journal may tell it to crash instead of starting, or to pass a signal on later.

trap 'exit 0' TERM
exec 3<>"/dev/tcp/$JOURNAL" || exit 1
identity=${KAFKA_GROUP_INSTANCE_ID:-${EVENKEEL_AGENT:+ordinal-$EVENKEEL_ORDINAL}}
echo "$POD $RELEASE ${identity:-$POD}" >&3
read -r verdict <&3
[[ $verdict == start ]] || exit 1

"$@" >&3 2>&3 &
app=$!
trap 'kill "$app"; wait "$app"; exit' TERM
while read -r signal; do kill "-$signal" "$app"; done <&3 &
wait "$app"
