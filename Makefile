# The targets are described in README.md, docs/packaging.md and docs/architecture.md.
# This file is the loader's. If the folder `tool` is there, tool/targets.mk adds to its targets.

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

# All workspaces build into one folder.
export CARGO_TARGET_DIR ?= target
RELEASE = $(CARGO_TARGET_DIR)/$(TARGET)/release
SOURCES := Cargo.toml build.rs $(wildcard Cargo.lock) $(shell find src crates link -type f)
# Cargo decides what is stale, except for a plain `make install`: root often has no cargo.
ASK_CARGO := $(if $(filter-out install%,$(or $(MAKECMDGOALS),all))$(VENDOR_DIRS)$(LAYER_DIRS)$(CHOICE_DIRS),always)

CLIENTS = clinfo clpeak python3-pyopencl pocl-opencl-icd mesa-opencl-icd oclgrind
TEST_PACKAGES = $(CLIENTS) clang cmake fakeroot g++ opencl-headers opencl-clhpp-headers pkg-config \
	python-pyopencl-doc python3-mako python3-pytest strace valgrind xz-utils
BENCH_PACKAGES = $(CLIENTS) opencl-headers
LINT_PACKAGES = clang cppcheck flake8 g++ mypy shellcheck

# What `make lint` reads.
WORKSPACES = . examples/vector-add fuzz tests/opencl-sys
CLIENT_FOLDERS = tests/clients

.PHONY: all always bench bench-library clean compare conda cross deb deb-test deb-unstable dist fuzz \
	install install-library library lint rpm test test-library uninstall windows windows-bench windows-test
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: library
test: test-library
bench: bench-library
-include tool/targets.mk

library: build/lib/libOpenCL.a

build/lib/libOpenCL.so.1: $(SOURCES) $(ASK_CARGO)
	$(CARGO) build --release $(CARGO_FLAGS) -p ocl-loader
	@mkdir -p build/lib
	@ln -sf libOpenCL.so.1 build/lib/libOpenCL.so
	@install "$(RELEASE)/libOpenCL.so" $@

build/lib/libOpenCL.a: build/lib/libOpenCL.so.1
	$(CARGO) rustc --release $(CARGO_FLAGS) --lib --crate-type staticlib
	@CC="$(CC)" AR="$(AR)" OBJCOPY="$(OBJCOPY)" link/static-library "$(RELEASE)/libOpenCL.a" $< $@

install: all
install-library: library
install install-library uninstall:
	@DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" BINDIR="$(BINDIR)" LIBDIR="$(LIBDIR)" DATADIR="$(DATADIR)" \
		packaging/files $@

test-library: library
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers debian
	$(CARGO) test --locked
	$(CARGO) test --locked --test system
	$(CARGO) test --locked --manifest-path tests/opencl-sys/Cargo.toml

lint:
	@scripts/install-packages $(LINT_PACKAGES)
	for folder in $(WORKSPACES); do \
		$(CARGO) fmt --manifest-path $$folder/Cargo.toml --all --check && \
		$(CARGO) clippy --manifest-path $$folder/Cargo.toml --locked --workspace --all-targets -- -D warnings || exit; \
	done
	$(CARGO) clippy --locked --workspace --test system -- -D warnings
	$(CARGO) clippy --locked --release -p ocl-loader -p sample-driver -- -D warnings
	@scripts/lint-windows
	shellcheck --external-sources $$(grep -rlsx --exclude-dir=target '#!/bin/sh' .ci debian link packaging scripts tool)
	cppcheck --quiet --error-exitcode=1 --enable=warning,style,portability \
		$(wildcard $(CLIENT_FOLDERS:%=%/*.c*) $(CLIENT_FOLDERS:%=%/*/*.c))
	flake8 --max-line-length=100 $(CLIENT_FOLDERS)
	mypy --strict --allow-untyped-decorators --ignore-missing-imports --cache-dir=/dev/null $(CLIENT_FOLDERS)

bench-library: library
	@scripts/install-packages $(BENCH_PACKAGES)
	@scripts/fetch-peers --available
	$(CARGO) bench --locked --bench peers -- $(ONLY)

compare: library
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers --available
	@CARGO="$(CARGO)" scripts/compare-peers

cross dist fuzz:
	@scripts/$@ $(ONLY)

conda deb deb-unstable rpm windows:
	@scripts/build-$@ $(ONLY)

deb-test: deb
	@scripts/test-deb

windows-test:
	@scripts/test-windows $(ARCHITECTURE)

windows-bench:
	@scripts/test-windows x86_64 bench

clean:
	rm -rf build target
