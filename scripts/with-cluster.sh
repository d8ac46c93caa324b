#!/usr/bin/env bash
# Runs a command while a new cluster is up, and ends the cluster however the command ends.
#
# Usage: with-cluster.sh NODES CMD...
#
# KEEP=1 leaves the cluster up.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"

finish() {
  trap '' INT TERM HUP # an impatient second Ctrl-C must not stop the cleaning
  if [[ ${KEEP-} == 1 ]]; then
    say "The cluster stays up. End it with: make down"
  else
    say "Ending the cluster"
    "$SCRIPTS/cluster.sh" down
  fi
}

(($# >= 2)) || usage
"$SCRIPTS/kafka.sh" install # the local cluster's network has no way out

trap 'exit 130' INT TERM HUP # bash runs this only once the command under way has ended
"$SCRIPTS/cluster.sh" up --nodes "$1" # cleans up after itself if it fails
trap finish EXIT
"${@:2}"
