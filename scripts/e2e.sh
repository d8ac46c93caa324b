#!/usr/bin/env bash
# Runs the end-to-end tests in a new cluster of two nodes, as `make e2e` starts it.
#
# Usage: e2e.sh
#
# E2E_THREADS   how many tests run at once (24). They mostly wait.
#
# To run some of them again and again: testbed.sh up, then testbed.sh run --test e2e FILTER

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

kubectl() { scripts/cluster.sh exec kubectl "$@"; }
failed=0
run_tests() { scripts/testbed.sh run --test e2e --test-threads="${E2E_THREADS:-24}" "$@" || failed=1; }

(($# == 0)) || usage
need_debian openssl
need_conda argocd-cli argocd

# A client-side apply keeps a copy in an annotation, which a CRD can outgrow. Helm wants to make its own.
say "Checking that the CRD installs with plain kubectl"
kubectl apply -f crds/
kubectl wait --for=condition=Established -f crds/
kubectl delete -f crds/

scripts/testbed.sh up
run_tests timed::
run_tests --skip timed:: --skip confinement:: --skip installation:: --skip interruption:: --skip leadership:: --skip limits:: --skip chaos::
run_tests confinement::
run_tests installation::
run_tests interruption:: leadership:: limits:: chaos:: --skip chaos::after_faults
run_tests chaos::after_faults
exit "$failed"
