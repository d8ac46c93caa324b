# shellcheck shell=bash
# What every script starts with: strict mode, where things are, and how to speak and wait.
set -euo pipefail
shopt -s nullglob

SCRIPTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
EVENKEEL_CACHE=$(realpath -m "${EVENKEEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evenkeel}")
TOOLS=$EVENKEEL_CACHE/tools
export EVENKEEL_CACHE PATH=$TOOLS/bin:$PATH:/usr/sbin:/sbin

# shellcheck source=scripts/lib/packages.sh
source "$SCRIPTS/lib/packages.sh"

say() { echo "==> $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

inside() { "$SCRIPTS/cluster.sh" exec "$@"; }

# Builds one Cargo target and prints the path of its program.
build() { # --KIND NAME [CARGO_ARG...]
  need_build_tools
  need_debian jq
  "${CARGO:-cargo}" build --locked --quiet --message-format=json-render-diagnostics "$@" |
    jq -ers --arg name "$2" 'map(select(.target.name == $name) | .executable // empty)[0]'
}

# Builds the Java agent and prints the path of its jar.
build_agent() {
  maven -f "$SCRIPTS/../agent" package
  realpath "$SCRIPTS/../agent/target/evenkeel-agent.jar"
}

# A script's opening comment is its help.
usage() { sed -n '2,/^$/s/^# \?//p' "$0" >&2; exit 2; }

wait_for() { # DESCRIPTION CMD...
  local deadline=$((SECONDS + 180))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || die "timed out waiting for $1; state and logs are in $EVENKEEL_CACHE"
    sleep 0.2
  done
}

# Prints the PID in DIR/pid if that process still writes to DIR/LOG, which a reused PID does not.
live_pid() { # DIR LOG
  local pid
  read -r pid 2>/dev/null <"$1/pid" && [[ /proc/$pid/fd/1 -ef $1/$2 ]] && echo "$pid"
}
