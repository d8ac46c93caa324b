#!/usr/bin/env bash
# Runs the long form of the fault tests in a new cluster of two nodes, as `make chaos` starts it.
#
# Usage: chaos.sh
#
# CHAOS_SEEDS          the seeds to run (2 3). An even one uses KIP-848, an odd one the classic protocol
# CHAOS_ROUNDS         how often each seed inflicts every fault (2)
# CHAOS_LONGEST_FAULT  in seconds (60), which outlasts the lease, a session and a node's grace period
# CHAOS_CHURN_SECONDS  for how long groups are created and deleted (1800)

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

(($# == 0)) || usage
export CHAOS_ROUNDS=${CHAOS_ROUNDS:-2} CHAOS_LONGEST_FAULT=${CHAOS_LONGEST_FAULT:-60}
export CHAOS_CHURN_SECONDS=${CHAOS_CHURN_SECONDS:-1800}

scripts/testbed.sh up
# The tests run operators of their own, which they can kill and freeze.
inside helm uninstall evenkeel --namespace evenkeel-system --wait >/dev/null
for seed in ${CHAOS_SEEDS:-2 3}; do
  CHAOS_SEED=$seed scripts/testbed.sh run --test e2e chaos::after_faults --nocapture
done
scripts/testbed.sh run --test e2e chaos:: --skip chaos::after_faults --nocapture
