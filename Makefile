# Runs a command with the tools that `setup` installed.
WITH_TOOLS := scripts/with-tools.sh
RUFF := tests/clients/python_modules/bin/ruff

.PHONY: bench compare-flowable corpora run build designer library pack debug-build
.PHONY: test test-package test-docs test-rust test-indexeddb test-browser lint lint-rust setup
.PHONY: soak soak-api soak-disk soak-faults soak-fuzz soak-limits soak-schedules
.NOTPARALLEL:

run: build
	target/release/tabane serve

build: designer
	TABANE_DESIGNER="$(CURDIR)/dist" $(WITH_TOOLS) cargo build --release --locked -p tabane

# The designer as a static site, in dist/.
designer: setup
	$(WITH_TOOLS) trunk build --release

# The files of the npm package, in lib/. They include the designer, from the site at $TABANE_DESIGNER or else dist/.
library: setup node_modules
	$(WITH_TOOLS) node web/package/build/build.js

pack: library
	node web/package/build/pack.js

test: test-rust test-indexeddb test-package test-docs test-browser

# Builds target/debug/tabane with the features of the tests, so that nothing is compiled twice.
debug-build: setup
	$(WITH_TOOLS) cargo test --workspace --locked --no-run --quiet

test-package: pack debug-build tests/package/consumers/node_modules
	npm run test:package

# The manual's examples and links.
test-docs: pack debug-build
	npm run test:docs

test-rust: setup
	@scripts/scratch-postgres.sh --install
	$(WITH_TOOLS) cargo test --workspace --locked --no-fail-fast
	TEST_ON_POSTGRES=1 $(WITH_TOOLS) cargo test --workspace --locked --test api

test-indexeddb: setup
	CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER=$(CURDIR)/scripts/wasm-test-runner.sh \
	  $(WITH_TOOLS) cargo test -p tabane-indexeddb --test suite --locked --target wasm32-unknown-unknown

test-browser: designer debug-build node_modules
	npm run test:browser

# `make bench SUITES=kernel` runs one suite.
bench: library designer tests/bench/node_modules
	$(WITH_TOOLS) node tests/bench/run.js $(SUITES)

# `make compare-flowable OPTIONS="--only Timer"` compares some of the models. Recording Flowable needs Java and Maven.
compare-flowable: debug-build
	PYTHONPATH=tests/flowable python3 -m differential $(OPTIONS)

# Other projects' BPMN and BPEL files, which are kept in ../shared/corpora.
corpora: debug-build
	PYTHONPATH=tests/flowable python3 tests/corpora/bpmn.py
	PYTHONPATH=tests/flowable python3 tests/corpora/bpel.py

# The long forms of the tests in docs/reliability.md.
soak: soak-schedules soak-faults soak-disk soak-fuzz soak-limits soak-api

soak-schedules: setup
	SCHEDULES=$${SCHEDULES:-1000000} $(WITH_TOOLS) cargo test --locked --profile soak -p tabane-schedules no_schedule -- --nocapture

FAULT_TESTS := $(WITH_TOOLS) cargo test --workspace --locked --test faults -- --nocapture

soak-faults: pack debug-build
	FAULTS=$${FAULTS:-201} $(FAULT_TESTS)
	FAULTS=$${FAULTS:-201} node --test --test-name-pattern killed tests/package/consumers/indexeddb.test.js

# The small disk is mounted where only the test sees it, which needs Linux with user namespaces.
soak-disk: debug-build
	mkdir -p target/small-disk
	SMALL_DISK=$(CURDIR)/target/small-disk FAULTS=$${FAULTS:-20} unshare --map-root-user --mount \
	  sh -c 'mount -t tmpfs -o size=64m tmpfs "$$SMALL_DISK" && $(FAULT_TESTS) --ignored'

SOAK_INPUTS := $(WITH_TOOLS) cargo test --locked --profile soak -p tabane-inputs

# Each of the fuzzer's targets for FUZZ_SECONDS, from the seed FUZZ_SEED.
soak-fuzz: setup
	FUZZ_SECONDS=$${FUZZ_SECONDS:-30} $(SOAK_INPUTS) --test fuzz -- --nocapture --test-threads 1

soak-limits: setup
	$(SOAK_INPUTS) --test limits -- --include-ignored --nocapture --test-threads 1

# `make soak-api OPTIONS="--seed 2"` passes options to schemathesis.
soak-api: debug-build target/schemathesis
	PYTHONPATH=tests/flowable target/schemathesis/bin/python tests/api/soak.py $(OPTIONS)

target/schemathesis: tests/api/requirements.txt
	python3 -m venv $@
	$@/bin/pip install --quiet --requirement $<
	@touch $@

lint-rust: setup
	$(WITH_TOOLS) cargo fmt --all --check
	$(WITH_TOOLS) cargo clippy --workspace --all-targets --locked -- -D warnings
	$(WITH_TOOLS) cargo clippy $(patsubst web/%,-p tabane-%,$(wildcard web/*)) --all-targets --locked \
	  --features tabane-package/modules --target wasm32-unknown-unknown -- -D warnings

# Building the library checks its TypeScript.
lint: lint-rust library
	npm run lint
	$(MAKE) -C tests/clients python_modules
	$(RUFF) check --no-cache tests
	$(RUFF) format --no-cache --check tests
	shellcheck .ci/run scripts/*.sh tests/flowable/server/run.sh

setup:
	@scripts/setup.sh

node_modules: package-lock.json
	npm ci
	@touch node_modules

tests/package/consumers/node_modules: tests/package/consumers/package-lock.json
	cd $(@D) && npm ci
	@touch $@

tests/bench/node_modules: tests/bench/package-lock.json
	npm ci --prefix tests/bench
	@touch $@
