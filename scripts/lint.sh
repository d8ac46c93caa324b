#!/usr/bin/env bash
# Lints the Rust, the agent, the examples, the scripts, the chart and the workflows, and checks the manifests for drift.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/common.sh"
cd "$SCRIPTS/.." || exit

need_build_tools
need_cargo_command fmt rustfmt
need_cargo_command clippy clippy
need_debian shellcheck luacheck:lua-check
need_helm
need_conda actionlint actionlint
need_python
need_go
CHECKSTYLE=$TOOLS/checkstyle-12.3.1
need_jars "$CHECKSTYLE" com.puppycrawl.tools:checkstyle:12.3.1

say "Linting"
shellcheck --external-sources --check-sourced scripts/*.sh .ci/run
actionlint .github/workflows/*.yaml
luacheck --quiet --std lua51 --read-globals obj -- deploy/argocd
helm lint --quiet --strict charts/evenkeel
helm lint --quiet --strict charts/evenkeel --set 'watchNamespaces={one,two}'
helm lint --quiet --strict charts/evenkeel --set=metrics.{serviceMonitor,prometheusRule,dashboard}.enabled=true
scripts/generate.sh --check
java -XX:TieredStopAtLevel=1 -Dorg.checkstyle.google.severity=error -cp "$CHECKSTYLE/*" \
  com.puppycrawl.tools.checkstyle.Main -c /google_checks.xml agent/src examples/*/src tests/harness/java
"$PYTHON_TOOLS/ruff" check --quiet --no-cache examples/python
"$PYTHON_TOOLS/ruff" format --check --quiet --no-cache examples/python
"$PYTHON_TOOLS/mypy" --strict --cache-dir "$EVENKEEL_CACHE/mypy" examples/python
gofmt -d examples/go/*.go | diff /dev/null -
CGO_ENABLED=0 go vet -C examples/go
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
# `test = false` and `bench = false` keep these out of --all-targets.
cargo clippy --locked --test '*' --bench '*' -- -D warnings
