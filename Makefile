# The targets are described in README.md and docs/packaging.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
CARGO ?= cargo
OBJCOPY ?= objcopy
ARCHITECTURE ?= x86_64

# rustc links with `cc` unless it is told otherwise.
ifneq ($(origin CC),default)
LINKING_TARGET := $(or $(CARGO_BUILD_TARGET),$(shell rustc --print host-tuple 2>/dev/null))
export CARGO_TARGET_$(shell echo $(LINKING_TARGET) | tr a-z.- A-Z__)_LINKER ?= $(firstword $(CC))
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

RELEASE = $(or $(CARGO_TARGET_DIR),target)/$(CARGO_BUILD_TARGET)/release
SOURCES := Cargo.toml Cargo.lock $(shell find src crates link -type f)
# Cargo decides what is stale, except for a plain `make install`: root often has no cargo.
ASK_CARGO := $(if $(filter-out install,$(or $(MAKECMDGOALS),all))$(VENDOR_DIRS)$(LAYER_DIRS)$(CHOICE_DIRS),always)

CLIENTS = clinfo clpeak python3-pyopencl pocl-opencl-icd mesa-opencl-icd oclgrind
TEST_PACKAGES = $(CLIENTS) clang cmake fakeroot g++ opencl-headers opencl-clhpp-headers pkg-config \
	python-pyopencl-doc python3-mako python3-pytest strace valgrind $(if $(filter x86_64,$(shell uname -m)),libc6-i386)
LINT_PACKAGES = cppcheck flake8 mypy shellcheck

.PHONY: all always bench clean compare cross deb deb-test demo install lint test uninstall windows windows-bench windows-test
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: build/lib/libOpenCL.so.1 build/lib/libOpenCL.a

build/lib/libOpenCL.so.1: $(SOURCES) $(ASK_CARGO)
	$(CARGO) build --release --locked
	@mkdir -p build/bin build/lib/ocl-loader
	@install "$(RELEASE)/ocl-loader" build/bin/ocl-loader
	@ln -sf ocl-loader build/bin/cllayerinfo
	@ln -sf libOpenCL.so.1 build/lib/libOpenCL.so
	@install -m 644 "$(RELEASE)/libocl_redirect.so" "$(RELEASE)/libocl_inspect.so" build/lib/ocl-loader
	@ln -sf ../libOpenCL.so.1 build/lib/ocl-loader
	@CC="$(CC)" link/private-folder build/lib/ocl-loader
	@install "$(RELEASE)/libOpenCL.so" $@

build/lib/libOpenCL.a: build/lib/libOpenCL.so.1
	$(CARGO) rustc --release --locked --lib --crate-type staticlib
	@CC="$(CC)" AR="$(AR)" OBJCOPY="$(OBJCOPY)" link/static-library "$(RELEASE)/libOpenCL.a" $< $@

demo: build/lib/libOpenCL.so.1
	@CARGO="$(CARGO)" scripts/demo "$(RELEASE)"

test: all
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers debian
	$(CARGO) test --locked
	$(CARGO) test --locked --test system

lint:
	@scripts/install-packages $(LINT_PACKAGES)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(CARGO) clippy --locked --test system --bench peers -- -D warnings
	$(CARGO) clippy --locked --release -p ocl-loader -p ocl-loader-redirect -p sample-driver -- -D warnings
	@scripts/lint-windows
	shellcheck --external-sources $$(grep -rlsx '#!/bin/sh' .ci debian/tests link packaging scripts)
	cppcheck --quiet --error-exitcode=1 --enable=warning,style,portability tests/clients
	flake8 --max-line-length=100 tests/clients
	mypy --strict --ignore-missing-imports --cache-dir=/dev/null tests/clients/*.py

bench: all
	@scripts/install-packages $(CLIENTS) opencl-headers
	@scripts/fetch-peers --available
	$(CARGO) bench --locked --bench peers -- $(ONLY)

compare: all
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/fetch-peers --available
	@CARGO="$(CARGO)" scripts/compare-peers

cross:
	@scripts/cross

windows:
	@scripts/build-windows

windows-test:
	@scripts/test-windows $(ARCHITECTURE)

windows-bench:
	@scripts/test-windows x86_64 bench

deb:
	@scripts/build-deb

deb-test: deb
	@scripts/test-deb

install: all
install uninstall:
	@DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" BINDIR="$(BINDIR)" LIBDIR="$(LIBDIR)" DATADIR="$(DATADIR)" \
		packaging/files $@

clean:
	rm -rf build target
