#!/usr/bin/env bash
# Lints the Rust, the scripts, the chart and the workflows, and checks the manifests for drift.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

need_build_tools
need_cargo_command fmt rustfmt
need_cargo_command clippy clippy
need_debian shellcheck luacheck:lua-check
need_helm
need_conda actionlint actionlint

say "Linting"
shellcheck --external-sources --check-sourced scripts/*.sh .ci/run
actionlint .github/workflows/*.yaml
luacheck --quiet --std lua51 --read-globals obj -- deploy/argocd
helm lint --quiet --strict charts/evenkeel
helm lint --quiet --strict charts/evenkeel --set 'watchNamespaces={one,two}'
helm lint --quiet --strict charts/evenkeel --set=metrics.{serviceMonitor,prometheusRule,dashboard}.enabled=true
scripts/generate.sh --check
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
# The end-to-end targets have `test = false`, which keeps them out of --all-targets.
cargo clippy --locked --test '*' -- -D warnings
