# Every target first installs what it lacks; see .ci/setup.

CARGO_HOME ?= $(HOME)/.cargo
CARGO_TARGET_DIR ?= target
ANYWARP_PEERS ?= $(CURDIR)/target/peers
export PATH := $(CARGO_HOME)/bin:$(PATH)
export ANYWARP_PEERS

# make finds a plain command on the PATH that it was started with; env uses the one above.
CARGO := env cargo
ANYWARP := $(CARGO_TARGET_DIR)/release/anywarp
PEER_PYTHON := $(ANYWARP_PEERS)/python/bin/python
# No crate holds these.
RUST_KERNELS := $(wildcard examples/*.rs fuzz/kernels/*.rs crates/anywarp/tests/bundles/*.rs \
	crates/anywarp-cli/tests/kernels/*.rs crates/anywarp-cli/tests/checked/*.rs)

.PHONY: release demo test test-all lint corpora piglit random-kernels bench bench-checking robustness fuzz wheel tarball packages installs kit sass variants compile-time setup
.NOTPARALLEL:

# Leaves anywarp and anywarp-compiler in target/release.
release: setup
	$(CARGO) build --locked --release

demo: release
	@python3 examples/demo.py "$(ANYWARP)"

# See docs/installing.md.
wheel:
	@.ci/setup --wheel
	target/pip/bin/pip wheel --no-deps --wheel-dir target/wheels .

tarball: setup
	python3 tools/tarball.py

packages: setup
	python3 tools/check_packages.py

installs:
	@.ci/setup --installs
	crates/anywarp-py/packaging/check
	tools/check_cargo_install

# The tests start anywarp-compiler, which `cargo test` alone may leave unbuilt.
test:
	@.ci/setup --test
	$(CARGO) build --locked --workspace
	$(CARGO) test --locked --workspace --no-fail-fast
	crates/anywarp-py/tests/run

# Every kernel test on every target and image, where `make test` has them take turns.
test-all:
	THOROUGH=1 $(MAKE) test

lint:
	@.ci/setup --lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --features anywarp-fuzz/targets -- -D warnings
	$(CARGO) build --locked -p anywarp-device
	env rustfmt --check --edition 2024 $(RUST_KERNELS) crates/anywarp-build/tests/project/*.rs
	for kernel in $(RUST_KERNELS); do \
		clippy-driver $$kernel --edition 2024 --crate-type lib --emit metadata -D warnings \
			--out-dir target/lint -L "$(CARGO_TARGET_DIR)/debug/deps" \
			--extern anywarp_device="$(CARGO_TARGET_DIR)/debug/libanywarp_device.rlib" || exit; \
	done
	target/lint/bin/ruff check
	target/lint/bin/ruff format --check
	target/lint/bin/mypy

# See docs/corpora.md.
corpora: release piglit
	@.ci/setup --test
	target/tools/bin/python -m corpora --anywarp "$(ANYWARP)"

# All of piglit's OpenCL C programs; `make test` leaves out the generated ones.
piglit: release
	$(CARGO) test --locked --release -p anywarp-cli --test piglit -- --include-ignored --nocapture --test-threads 1

random-kernels: release
	$(CARGO) run --locked --release -p anywarp-reference --bin random-kernels -- --count 2000

# See docs/robustness.md.
robustness: release
	$(CARGO) test --locked --release -p anywarp --test robustness -- --ignored --nocapture --test-threads 1
	python3 bench/growth.py --anywarp "$(ANYWARP)"

fuzz: release
	@.ci/setup --fuzz
	PATH="$(CURDIR)/target/cargo-fuzz/bin:$$PATH" python3 fuzz/run.py --anywarp "$(ANYWARP)"

# See bench/README.md.
bench: release
	bench/peers.sh "$(ANYWARP_PEERS)"
	for cases in bench bench/added/*/; do \
		"$(PEER_PYTHON)" bench/compare.py --anywarp "$(ANYWARP)" --cases $$cases || exit; \
	done
	"$(PEER_PYTHON)" bench/spellings.py --anywarp "$(ANYWARP)"
	"$(PEER_PYTHON)" bench/rust_twins.py --anywarp "$(ANYWARP)"
	"$(PEER_PYTHON)" bench/scaling.py --anywarp "$(ANYWARP)"
	"$(PEER_PYTHON)" bench/specialisation.py --anywarp "$(ANYWARP)"
	"$(PEER_PYTHON)" bench/latency.py --anywarp "$(ANYWARP)"

# See docs/checking.md.
bench-checking: release
	@.ci/setup --oclgrind
	bench/peers.sh "$(ANYWARP_PEERS)"
	"$(PEER_PYTHON)" bench/findings.py --anywarp "$(ANYWARP)"
	"$(PEER_PYTHON)" bench/checking.py --anywarp "$(ANYWARP)"

# See docs/nvidia.md.
sass: release
	@.ci/setup --nvrtc
	target/nvrtc/bin/python bench/sass.py --anywarp "$(ANYWARP)"

variants: release
	@.ci/setup --nvrtc
	$(CARGO) build --locked --release -p anywarp --example time_variants
	target/nvrtc/bin/python bench/variants.py --timer "$(CARGO_TARGET_DIR)/release/examples/time_variants"

compile-time: release
	@.ci/setup --nvrtc
	$(CARGO) build --locked --release -p anywarp --example time_compiles
	target/nvrtc/bin/python bench/compile_time.py --anywarp "$(ANYWARP)" \
		--timer "$(CARGO_TARGET_DIR)/release/examples/time_compiles"

# See docs/selftest.md.
kit: release
	@.ci/setup --test
	target/tools/bin/python bench/kit.py --anywarp "$(ANYWARP)" -o "$(CARGO_TARGET_DIR)/anywarp-kit.tar.gz"

setup:
	@.ci/setup
