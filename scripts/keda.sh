#!/usr/bin/env bash
# Installs the KEDA that `make bench-scaling` compares with, in a cluster that is up.
#
# Usage: keda.sh
#
# KEDA_MANIFESTS   a release's keda-VERSION-core.yaml, or config/minimal in KEDA's sources
# KEDA_OPERATOR    with KEDA_ADAPTER, programs to run in place of the manifests' images,
# KEDA_ADAPTER     for a cluster that cannot pull

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"

kc() { "$SCRIPTS/cluster.sh" exec kubectl "$@"; }

run_program() { # DEPLOYMENT PROGRAM [ARG...]
  local patch
  "$SCRIPTS/cluster.sh" image "$1:local" "$2"
  patch=$(kc -n keda get deployment "$1" -o json | jq -c --arg image "$1:local" --arg program "${2##*/}" --arg more "${*:3}" '
    .spec.template.spec.containers[0] | {spec: {template: {spec: {containers: [
      {name, image: $image, imagePullPolicy: "Never", command: [$program], args: (.args + ($more | split(" ")))}]}}}}')
  kc -n keda patch deployment "$1" --patch "$patch" >/dev/null
}

(($# == 0)) || usage
[[ -e ${KEDA_MANIFESTS-} ]] || die "KEDA_MANIFESTS must name KEDA's manifests; see docs/benchmarks/scaling.md"
manifests=$(realpath "$KEDA_MANIFESTS")
[[ -d $manifests ]] && source_flag=--kustomize || source_flag=--filename

say "Installing KEDA from $manifests"
kc apply --server-side --force-conflicts "$source_flag" "$manifests" >/dev/null
if [[ -n ${KEDA_OPERATOR-}${KEDA_ADAPTER-} ]]; then
  run_program keda-operator "${KEDA_OPERATOR:?set it beside KEDA_ADAPTER}" --enable-webhook-patching=false
  run_program keda-metrics-apiserver "${KEDA_ADAPTER:?set it beside KEDA_OPERATOR}"
fi
kc wait --for=condition=Available --timeout=3m apiservice/v1beta1.external.metrics.k8s.io >/dev/null
