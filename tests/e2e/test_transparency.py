"""Each program in these folders of tests/programs behaves the same natively and under the engine.

Comment lines at the top of a program say more about it:
    // status: 5                      its exit status, when that is not 0
    // libraries: support/plugin.c    built, and passed as its arguments
    // instructions: spin=2001 f=3    exact counts of that event, by function
"""

import pytest
from programs import PROGRAMS, directive, sources

STEADY = sources("machine", "processes", "code", "invisible")
RACY = [pytest.param(source, marks=pytest.mark.racy) for source in sources("signals", "threads")]
TRACED_EVENTS = ("instructions", "loads", "stores")
STATED_EVENTS = (*TRACED_EVENTS, "rep-iterations")
UNSUPPORTED_HERE = 77


def words(source, key):
    return (directive(PROGRAMS / source, key) or "").split()


def assert_stated_counts(source, events, costs_of):
    for event in events:
        if stated := {name: int(count) for name, count in (word.split("=") for word in words(source, event))}:
            costs = costs_of(event)
            assert {name: costs.get(name) for name in stated} == stated, event


@pytest.mark.parametrize("source", STEADY + RACY)
def test_behaves_as_natively(reckon, program, any_mode, trace_costs, source, request):
    command = [program(source), *map(program, words(source, "libraries"))]
    native = reckon.native(*command, status=None)
    if native.returncode == UNSUPPORTED_HERE:
        pytest.skip(native.stdout.strip() or "this machine cannot run it")
    assert native.returncode == int(directive(PROGRAMS / source, "status") or 0), native.stdout

    for _ in range(request.config.getoption("repeat")):
        translated = reckon(*any_mode, "--", *command, status=None)
        assert (translated.stdout, translated.returncode) == (native.stdout, native.returncode), translated.stderr
        if any_mode == ["trace"]:
            assert_stated_counts(source, TRACED_EVENTS, lambda event: trace_costs()[event])
        else:
            assert_stated_counts(source, STATED_EVENTS, lambda event: reckon.costs(event=event))
