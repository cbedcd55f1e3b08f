"""Under any ulimit, reckon gives the usual result, says what it lacks, or fails with the right status."""

import re

import pytest
from profile_file import FIXTURES

STEADY = "report/loops.c"
MEMORY_COMPLAINT = "out of memory|cannot start a thread|cannot get memory|fit in memory|Cannot allocate memory"


@pytest.fixture
def limited(reckon):
    """limited("-v 20000", "report") runs reckon under that ulimit."""
    if b"__asan_init" in reckon.path.read_bytes():
        pytest.skip("AddressSanitizer cannot start under such limits")
    return lambda limit, *arguments, status=None: reckon.native(
        "bash", "-c", f'ulimit {limit} && exec "$@"', "bash", reckon.path, *arguments, status=status
    )


@pytest.fixture
def least_memory(limited):
    """The kilobytes with which the dynamic linker can start reckon."""
    return next(size for size in range(4000, 100000, 1000) if limited(f"-v {size}", "--version").returncode == 0)


def lines(reckon):
    """The costs of the program's own lines, and the notices. The C library's vary with the stack's address."""
    report = reckon.json("report", "--by", "line")
    costs = {row["name"]: row["self"]["instructions"] for row in report["rows"] if "loops.c" in row["name"]}
    return costs, " ".join(report["notices"])


@pytest.mark.parametrize("command", ["record --exact", "record --simulate -g", "stat --simulate", "trace"])
def test_lack_of_memory_while_recording(reckon, limited, least_memory, program, command):
    arguments = [*command.split(), "--clean-env", program(STEADY)]
    reckon(*arguments)
    expected = lines(reckon)[0] if "record" in command else None
    for size in range(least_memory, least_memory + 45000, 3000):
        result = limited(f"-v {size}", *arguments)
        if result.returncode:
            assert result.returncode == 125 and re.search(MEMORY_COMPLAINT, result.stderr), (size, result)
        elif expected:
            found, notices = lines(reckon)
            assert found == expected or "does not fit in memory" in notices, size


@pytest.mark.parametrize(
    "command",
    [
        f"export --format html -i {FIXTURES}/simulated.data",
        f"report --json -i {FIXTURES}/simulated.data",
        f"trace --read {FIXTURES.parent}/format-1.trace",
    ],
)
def test_lack_of_memory_while_reading(reckon, limited, least_memory, command):
    expected = reckon(*command.split()).stdout
    for size in range(least_memory, least_memory + 12000, 600):
        result = limited(f"-v {size}", *command.split())
        if result.returncode:
            assert result.returncode == 2 and re.search(MEMORY_COMPLAINT, result.stderr), (size, result)
        else:
            assert result.stdout == expected, size


def test_lack_of_descriptors(reckon, limited, program):
    arguments = ["record", "--exact", "--clean-env", program(STEADY)]
    reckon(*arguments)
    expected = lines(reckon)[0]
    assert expected
    for count in range(4, 14):
        result = limited(f"-n {count}", *arguments)
        if result.returncode:
            assert result.returncode in (125, 126) and "Too many open files" in result.stderr, (count, result)
        else:
            found, notices = lines(reckon)
            assert found == expected or "ulimit -n" in notices, count


@pytest.mark.parametrize("command", ["run", "record --simulate -g"])
def test_small_stacks(reckon, limited, program, command):
    reckon.record(program(STEADY))
    expected = lines(reckon)[0]
    limited("-s 64", *command.split(), program(STEADY), status=0)
    assert lines(reckon)[0] == expected
    assert limited("-s 64", *command.split(), "sh", "-c", "ulimit -s", status=0).stdout == "64\n"
    assert "'ulimit -s' to 64" in limited("-s 48", *command.split(), "true", status=125).stderr


def test_an_allocator_that_is_preloaded_for_the_program(reckon, limited, program):
    """`limited` skips AddressSanitizer, which allows no other allocator."""
    reckon.record(program(STEADY), env={"LD_PRELOAD": program("support/allocator.c")})
    assert lines(reckon)[0]
