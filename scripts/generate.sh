#!/usr/bin/env bash
# Rewrites the generated files: the CRDs from the Rust types, and the plain manifests from the chart.
#
# Usage: generate.sh [--check]
#   --check   only fail if the manifests are stale; `cargo test` checks the CRDs

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

# Helm's versions differ in the blank lines that they leave.
manifests() {
  echo "# Generated from charts/evenkeel by 'make generate'."
  helm template evenkeel charts/evenkeel --namespace evenkeel --kube-version 1.34.0 --set crd.install=false |
    sed '/^# Source: /d; /^$/d'
}

case $* in
  --check)
    need_helm
    manifests | diff -u deploy/operator.yaml - || die "deploy/operator.yaml is stale: run 'make generate'"
    ;;
  "")
    need_helm
    need_build_tools
    crd=$(cargo run --locked --quiet --bin evenkeel -- crd)
    operator=$(manifests)
    mkdir -p crds charts/evenkeel/files
    tee charts/evenkeel/files/crd.yaml <<<"$crd" >deploy/crd.yaml
    sed '/^---$/,$d' <<<"$crd" >crds/consumergroups.evenkeel.dev.yaml
    sed '1,/^---$/d' <<<"$crd" >crds/kafkaconnections.evenkeel.dev.yaml
    echo "$operator" >deploy/operator.yaml
    REWRITE_REFERENCE=1 cargo test --locked --quiet --test reference >/dev/null
    ;;
  *) usage ;;
esac
