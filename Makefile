# The front door. CMake does the building; `make help` lists the targets.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
PYTEST_FLAGS ?=
BENCH_FLAGS ?=
FUZZ_SECONDS ?= 600

CLANG_TESTS = $(patsubst %,tests/e2e/test_%.py,transparency library lwp) -k "not (timed or trace or calls or sanitizers)"
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
# Only bash expands the tilde in PREFIX=~/DIR.
FULL_PREFIX = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
NEED = @scripts/install-packages
PYTEST = RECKON_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -n $(JOBS) $(PYTEST_FLAGS)

.PHONY: all configure run install uninstall package test test-sanitize test-clang test-fresh test-repeat test-software \
	test-cpython test-system fuzzers test-fuzz fuzz lint format bench clean help
.NOTPARALLEL:

all: configure ## Build build/reckon, optimised
	@cmake --build $(BUILD) -j $(JOBS)

configure:
	$(NEED) build
	@$(CONFIGURE) -B $(BUILD)

run: all ## Profile gzip as it compresses the C compiler
	$(BUILD)/reckon run -- gzip -c "$$(gcc -print-prog-name=cc1)" >/dev/null

install: all ## Install under PREFIX, which is /usr/local by default
	umask 022 && cmake --install $(BUILD) --prefix "$(FULL_PREFIX)"

uninstall: all ## Remove what install put under PREFIX
	@scripts/uninstall $(BUILD) "$(FULL_PREFIX)"

package: all ## Make a Debian package in build/
	$(NEED) package
	umask 022 && cd $(BUILD) && cpack

test: all ## Run the unit and end-to-end tests
	$(NEED) test workloads package
	cmake --build $(BUILD) -j $(JOBS) --target unit-tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure $(CTEST_FLAGS)
	$(PYTEST) tests/e2e

test-sanitize: ## Run the same tests on a build with ASan and UBSan
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS="$(CMAKE_FLAGS) -DRECKON_SANITIZE=ON"

test-clang: ## Build with clang, and run the tests of the engine and the library on that
	$(NEED) test
	$(MAKE) BUILD=$(BUILD)-clang CMAKE_FLAGS="$(CMAKE_FLAGS) -DCMAKE_C_COMPILER=clang"
	RECKON_BUILD=$(abspath $(BUILD)-clang) $(PYTHON) -m pytest -n $(JOBS) $(CLANG_TESTS)

test-fresh: ## Run make run, test, install and package in a minimal Debian root (needs root or sudo)
	$(NEED) fresh
	scripts/test-fresh $(BUILD)-fresh CTEST_FLAGS="$(CTEST_FLAGS)" PYTEST_FLAGS="$(PYTEST_FLAGS)"

test-repeat: all ## Run every signal and thread program 200 times under the engine
	$(NEED) test
	$(PYTEST) tests/e2e/test_transparency.py -m racy --repeat 200

test-software: all ## Compare real software (node, java, Chromium, ...) natively and under the engine
	$(NEED) test software
	$(PYTEST) tests/e2e -m software

test-cpython: all ## Compare CPython's own test suites natively and under the engine
	$(NEED) test cpython
	$(PYTEST) tests/e2e -m cpython

test-system: all ## Count and sample the whole system, which observes every process on the machine
	$(NEED) test
	$(PYTEST) tests/e2e -m whole_system

fuzzers:
	$(NEED) build fuzz
	@$(CONFIGURE) -B $(BUILD)-fuzz -DCMAKE_C_COMPILER=clang -DRECKON_SANITIZE=ON -DRECKON_FUZZ=ON -DRECKON_WERROR=OFF
	@cmake --build $(BUILD)-fuzz -j $(JOBS) --target fuzzers

test-fuzz: fuzzers ## Replay the fuzzers' inputs, and mutate them briefly from a fixed seed
	rm -rf $(BUILD)-fuzz/brief
	scripts/fuzz $(BUILD)-fuzz $(BUILD)-fuzz/brief -seed=1 -runs=1000

fuzz: fuzzers ## Fuzz every parser for FUZZ_SECONDS, or only those in FUZZ_TARGETS
	scripts/fuzz $(BUILD)-fuzz $(BUILD)-fuzz/corpus -max_total_time=$(FUZZ_SECONDS)

lint: configure ## Check formatting, static analysis, types and the folder layering
	$(NEED) test lint
	scripts/lint $(BUILD)

format: ## Reformat the C and C++ code
	$(NEED) lint
	scripts/list-sources c cc h | xargs clang-format -i

bench: all ## Measure the overhead beside Valgrind (options: BENCH_FLAGS=--help)
	$(NEED) workloads bench
	$(PYTHON) -m bench --build $(BUILD) $(BENCH_FLAGS)

clean: ## Remove everything that was built
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-fuzz $(BUILD)-clang

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile
