#!/usr/bin/env bash
# Runs a benchmark against a release build of the operator, in a cluster that is up with two nodes.
#
# Usage: bench.sh NAME [ARG...]
#
# EVENKEEL_BINARY   an operator to measure, in place of building one

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"

(($# >= 1)) || usage
EVENKEEL_PROFILE=release "$SCRIPTS/testbed.sh" up
"$SCRIPTS/testbed.sh" run --bench "$@"
