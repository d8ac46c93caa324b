# Each target installs what it misses, and says so. See docs/development.md.

.PHONY: help demo test lint unit e2e chaos generate down
.NOTPARALLEL:

help: ## list these targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

demo: ## watch a consumer group fall behind, scale out and scale in (KEEP=1 keeps it up)
	@scripts/with-cluster.sh 1 scripts/demo.sh

test: lint unit e2e ## the three below

lint: ## each language's linters, and drift
	scripts/lint.sh

unit: ## the tests that need no cluster
	cargo test --locked

e2e: ## the end-to-end tests, on real Kubernetes and Kafka (KEEP=1 keeps the cluster up)
	scripts/with-cluster.sh 2 scripts/e2e.sh

chaos: ## the long form of the fault tests: scripts/chaos.sh has its settings
	scripts/with-cluster.sh 2 scripts/chaos.sh

generate: ## rewrite the CRD and deploy/ from the Rust types and the chart
	scripts/generate.sh

down: ## end a cluster that was kept up, and its brokers
	scripts/cluster.sh down

.PHONY: clients
clients: ## every real client as pods, and the Java agent on each JVM and client version
	scripts/with-cluster.sh 2 scripts/clients.sh test

.PHONY: bench-rollout
bench-rollout: ## compare ways to roll out 25 pods (ARGS="--starts 1 --pods 6" for a short run)
	scripts/with-cluster.sh 2 scripts/bench.sh rollout $(ARGS)

.PHONY: bench-sweep
bench-sweep: ## simulate the autoscaler against every setting of KEDA; needs no cluster (ARGS="SEED...")
	cargo bench --locked --bench sweep -- $(ARGS)

.PHONY: bench-scaling
bench-scaling: ## run the autoscaler beside real KEDA, which scripts/keda.sh says how to supply
	scripts/with-cluster.sh 2 sh -c 'scripts/keda.sh && scripts/bench.sh scaling $(ARGS)'

.PHONY: bench-fleet
bench-fleet: ## measure the cost of up to 1,000 groups beside real KEDA (ARGS="--sizes 100x12" for a short run)
	cargo build --locked --release --bins
	scripts/with-cluster.sh 2 sh -c 'scripts/keda.sh && scripts/bench.sh fleet $(ARGS)'
