# The targets are described in README.md, docs/packaging.md and docs/architecture.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
CARGO ?= cargo
# Distributions that bring their own crates set this to nothing.
CARGO_FLAGS ?= --locked
TARGET ?= $(CARGO_BUILD_TARGET)
ARCHITECTURE ?= x86_64

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif

ifneq ($(TARGET),)
export CARGO_BUILD_TARGET := $(TARGET)
endif
# rustc links with `cc` unless it is told otherwise.
ifneq ($(origin CC),default)
export CC
LINKING_TARGET := $(or $(TARGET),$(shell rustc --print host-tuple 2>/dev/null))
export CARGO_TARGET_$(shell echo $(LINKING_TARGET) | tr a-z.- A-Z__)_LINKER := $(CURDIR)/link/cc
endif
ifneq ($(LDFLAGS),)
override RUSTFLAGS += $(addprefix -Clink-arg=,$(LDFLAGS))
export RUSTFLAGS
endif

# The system folders, as colon lists.
ifdef VENDOR_DIRS
export OCL_LOADER_VENDOR_DIRS = $(VENDOR_DIRS)
endif
ifdef LAYER_DIRS
export OCL_LOADER_LAYER_DIRS = $(LAYER_DIRS)
endif
ifdef CHOICE_DIRS
export OCL_LOADER_CHOICE_DIRS = $(CHOICE_DIRS)
endif

# The loader and the tool are two workspaces, which build into one folder.
export CARGO_TARGET_DIR ?= target
TOOL = --manifest-path tool/Cargo.toml
RELEASE = $(CARGO_TARGET_DIR)/$(TARGET)/release
NO_STD = $(CARGO_TARGET_DIR)/$(TARGET)/no-std
SOURCES := Cargo.toml build.rs $(wildcard Cargo.lock) $(shell find src crates link tool -type f)
# Cargo decides what is stale, except for a plain `make install`: root often has no cargo.
ASK_CARGO := $(if $(filter-out install%,$(or $(MAKECMDGOALS),all))$(VENDOR_DIRS)$(LAYER_DIRS)$(CHOICE_DIRS),always)

CLIENTS = clinfo clpeak python3-pyopencl pocl-opencl-icd mesa-opencl-icd oclgrind
TEST_PACKAGES = $(CLIENTS) clang cmake fakeroot g++ git opencl-headers opencl-clhpp-headers pkg-config \
	python-pyopencl-doc python3-mako python3-pytest gdb strace valgrind xz-utils \
	$(if $(filter x86_64,$(shell uname -m)),libc6-i386)
LINT_PACKAGES = cppcheck flake8 g++ mypy shellcheck

.PHONY: all always bench clean compare conda cross deb deb-test deb-unstable demo dist fuzz install \
	install-library library lint rpm test uninstall windows windows-bench windows-test
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: library build/bin/ocl-loader
library: build/lib/libOpenCL.a

build/lib/libOpenCL.so.1: $(SOURCES) $(ASK_CARGO)
	$(CARGO) build --release $(CARGO_FLAGS) -p ocl-loader
	@mkdir -p build/lib
	@ln -sf libOpenCL.so.1 build/lib/libOpenCL.so
	@install "$(RELEASE)/libOpenCL.so" $@

build/lib/libOpenCL.a: build/lib/libOpenCL.so.1
	$(CARGO) rustc --release $(CARGO_FLAGS) --lib --crate-type staticlib
	@CC="$(CC)" AR="$(AR)" OBJCOPY="$(OBJCOPY)" link/static-library "$(RELEASE)/libOpenCL.a" $< $@

build/bin/ocl-loader: build/lib/libOpenCL.so.1
	$(CARGO) build --profile no-std $(CARGO_FLAGS) $(TOOL) -p ocl-loader-audit -p ocl-loader-preload
	$(CARGO) build --release $(CARGO_FLAGS) $(TOOL) -p ocl-loader-cli -p ocl-loader-layer
	@rm -rf build/lib/ocl-loader
	@mkdir -p build/bin build/lib/ocl-loader
	@ln -sf ocl-loader build/bin/cllayerinfo
	@install -m 644 "$(NO_STD)/libocl_audit.so" "$(NO_STD)/libocl_redirect.so" \
		"$(RELEASE)/libocl_inspect.so" build/lib/ocl-loader
	@CC="$(CC)" LDFLAGS="$(LDFLAGS)" tool/preload/private-folder build/lib/ocl-loader
	@install "$(RELEASE)/ocl-loader" $@

install: all
install-library: library
install install-library uninstall:
	@DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" BINDIR="$(BINDIR)" LIBDIR="$(LIBDIR)" DATADIR="$(DATADIR)" \
		packaging/files $@

demo: build/bin/ocl-loader
	@CARGO="$(CARGO)" scripts/demo "$(RELEASE)"

test: all
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers debian
	$(CARGO) test --locked --workspace
	$(CARGO) test --locked --workspace --test system
	$(CARGO) test --locked $(TOOL) --workspace
	$(CARGO) test --locked $(TOOL) --workspace --test system

lint:
	@scripts/install-packages $(LINT_PACKAGES)
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(CARGO) clippy --locked --test system --bench peers -- -D warnings
	$(CARGO) clippy --locked --release -p ocl-loader -p ocl-loader-audit -p ocl-loader-preload -p sample-driver -- -D warnings
	$(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	@scripts/lint-windows
	shellcheck --external-sources $$(grep -rlsx '#!/bin/sh' .ci debian/tests link packaging scripts tool)
	cppcheck --quiet --error-exitcode=1 --enable=warning,style,portability tests/clients
	flake8 --max-line-length=100 tests/clients
	mypy --strict --ignore-missing-imports --cache-dir=/dev/null tests/clients/*.py

bench: all
	@scripts/install-packages $(CLIENTS) ffmpeg libclblast-dev opencl-headers python3-opencv
	@scripts/fetch-peers --available
	$(CARGO) bench --locked --bench peers -- $(ONLY)

compare: all
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers --available
	@CARGO="$(CARGO)" scripts/compare-peers

cross dist fuzz:
	@scripts/$@ $(ONLY)

conda deb deb-unstable rpm windows:
	@scripts/build-$@

deb-test: deb
	@scripts/test-deb

windows-test:
	@scripts/test-windows $(ARCHITECTURE)

windows-bench:
	@scripts/test-windows x86_64 bench

clean:
	rm -rf build target
