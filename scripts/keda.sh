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

with_programs() {
  jq --arg operator "${KEDA_OPERATOR##*/}" --arg adapter "${KEDA_ADAPTER##*/}" '
    def run($name; $program; $arguments):
      if .kind == "Deployment" and .metadata.name == $name then
        .spec.template.spec.containers[0] |=
          . + {image: "\($name):local", imagePullPolicy: "Never", command: [$program], args: (.args + $arguments)}
      else . end;
    run("keda-operator"; $operator; ["--enable-webhook-patching=false"]) | run("keda-metrics-apiserver"; $adapter; [])'
}

(($# == 0)) || usage
[[ -e ${KEDA_MANIFESTS-} ]] || die "KEDA_MANIFESTS must name KEDA's manifests; see docs/benchmarks/scaling.md"
manifests=$(realpath "$KEDA_MANIFESTS")
[[ -d $manifests ]] && source_flag=--kustomize || source_flag=--filename

say "Installing KEDA from $manifests"
objects=$(inside kubectl create --dry-run=client --output json "$source_flag" "$manifests")
if [[ -n ${KEDA_OPERATOR-}${KEDA_ADAPTER-} ]]; then
  "$SCRIPTS/cluster.sh" image keda-operator:local "${KEDA_OPERATOR:?set it beside KEDA_ADAPTER}"
  "$SCRIPTS/cluster.sh" image keda-metrics-apiserver:local "${KEDA_ADAPTER:?set it beside KEDA_OPERATOR}"
  objects=$(with_programs <<<"$objects")
fi
inside kubectl apply --server-side --force-conflicts --filename - <<<"$objects" >/dev/null
inside kubectl --namespace keda rollout status deployment --timeout=3m >/dev/null
wait_for "KEDA's metrics" inside kubectl get --raw /apis/external.metrics.k8s.io/v1beta1
