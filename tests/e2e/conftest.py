"""Fixtures for the end-to-end tests. RECKON_BUILD names the build to test; the default is build/."""

import os
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver", "programs")

from driver import ALL_MODES, ENGINE_MODES, Reckon  # noqa: E402
from programs import ROOT, ProgramBuilder, library_flags  # noqa: E402
from stepping import STEPPER, read_steps  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--repeat", type=int, default=1, help="how often to run each racy program")


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("RECKON_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def program(build_dir):
    """program("signals/storm.c") compiles that file of tests/programs, once, and gives the binary's path."""
    return ProgramBuilder(build_dir / "test-programs").build


@pytest.fixture
def workers(program):
    return program("views/workers.c")


@pytest.fixture
def reckon(build_dir, tmp_path):
    """Runs reckon in the test's own folder, which is also its home, away from the user's settings."""
    return Reckon(build_dir / "reckon", tmp_path)


@pytest.fixture(params=ENGINE_MODES)
def mode(request):
    """Repeats a test with the arguments of each way of running a program under the engine."""
    return ENGINE_MODES[request.param]


@pytest.fixture(params=ALL_MODES)
def any_mode(request):
    """Like `mode`, and also with the ways that leave no profile."""
    return ALL_MODES[request.param]


@pytest.fixture
def trace_costs(build_dir, program, reckon):
    """trace_costs() reads reckon.trace through the public library: {event: {function: count}}."""

    def read():
        flags = library_flags(build_dir, "-lreckon-trace")
        costs = {event: Counter() for event in ("instructions", "loads", "stores")}
        with open(reckon.directory / "reckon.trace") as trace:
            for line in reckon.native(program("trace/tally.c", *flags), stdin=trace).stdout.splitlines():
                counts, _, function = line.partition(":")
                for by_function, count in zip(costs.values(), counts.split()):
                    by_function[function] += int(count)
        return costs

    return read


@pytest.fixture
def single_step(program, reckon):
    """single_step(binary) gives the processor's own counts: {address: {event: count}}."""

    def run(binary, *arguments):
        reckon.native(program(STEPPER), "steps.txt", binary, *arguments)
        return read_steps(reckon.directory / "steps.txt", binary)

    return run
