# The tool's part of the Makefile at the top. Paths start there.

PYTHON ?= python3
TOOL = --manifest-path tool/Cargo.toml
TOOL_SOURCES := $(shell find tool -name target -prune -o -type f -print)
NO_STD = $(CARGO_TARGET_DIR)/$(TARGET)/no-std

TOOL_TEST_PACKAGES = gdb git python3-pytest-xdist python3-venv $(if $(filter x86_64,$(shell uname -m)),libc6-i386)
TOOL_BENCH_PACKAGES = ffmpeg libclblast-dev python3-opencv
# mypy reads pytest's types for the plugin.
LINT_PACKAGES += python3-pytest
WORKSPACES += tool tool/fuzz
CLIENT_FOLDERS += tool/tests/clients tool/wheel/ocl_loader_pytest

.PHONY: bench-tool compare-tool demo lint-tool test-tool wheel

all: build/bin/ocl-loader
test: test-tool
lint: lint-tool
bench: bench-tool
compare: compare-tool

build/bin/ocl-loader: build/lib/libOpenCL.so.1 $(TOOL_SOURCES)
	$(CARGO) build $(TOOL) --profile no-std $(CARGO_FLAGS) -p ocl-loader-audit -p ocl-loader-preload
	$(CARGO) build $(TOOL) --release $(CARGO_FLAGS) -p ocl-loader-cli -p ocl-loader-layer
	@rm -rf build/lib/ocl-loader
	@mkdir -p build/bin build/lib/ocl-loader
	@ln -sf ocl-loader build/bin/cllayerinfo
	@install -m 644 "$(NO_STD)/libocl_audit.so" "$(NO_STD)/libocl_redirect.so" \
		"$(RELEASE)/libocl_inspect.so" build/lib/ocl-loader
	@CC="$(CC)" LDFLAGS="$(LDFLAGS)" tool/preload/private-folder build/lib/ocl-loader
	@install "$(RELEASE)/ocl-loader" $@

demo: build/bin/ocl-loader
	@CARGO="$(CARGO)" scripts/demo "$(RELEASE)"

wheel: build/bin/ocl-loader
	@$(PYTHON) -m pip --version >/dev/null 2>&1 || scripts/install-packages python3-pip
	@rm -rf build/wheel
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
	@ls build/wheel/*

test-tool: all wheel
	@scripts/install-packages $(TEST_PACKAGES) $(TOOL_TEST_PACKAGES)
	@scripts/fetch-peers debian
	$(CARGO) test $(TOOL) --locked --workspace
	$(CARGO) test $(TOOL) --locked --workspace --test system

lint-tool:
	@scripts/install-packages $(LINT_PACKAGES)
	clang -fsyntax-only -Wall -Werror -cl-std=CL1.2 -D__OPENCL_VERSION__=300 tool/tests/clients/kernels/*.cl
	$(CARGO) clippy $(TOOL) --locked --workspace --test system -- -D warnings
	$(CARGO) clippy $(TOOL) --locked --profile no-std -p ocl-loader-audit -p ocl-loader-preload -- -D warnings

bench-tool: all
	@scripts/install-packages $(BENCH_PACKAGES) $(TOOL_BENCH_PACKAGES)
	@scripts/fetch-peers debian
	$(CARGO) bench $(TOOL) --locked --bench peers -- $(ONLY)

compare-tool: all
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers --available
	$(CARGO) test $(TOOL) --locked --quiet --workspace --test system -- --ignored the_layer_works_under_every_loader >&2
