"""Reading perf.data: other people's files, perf's own reading of its files, and made-up ones."""

import csv
import random
import re

import perf_file as perf
import pytest
from programs import OUTSIDE_DATA
from sampled import PERF_RECORD, PERF_USER_STACKS, STACKS, needs_perf, needs_sampling, paths, share

SHARED = OUTSIDE_DATA / "perfdata"

both_modes = pytest.mark.parametrize("mode", [perf.file_mode, perf.pipe_mode])


@pytest.fixture
def read(reckon):
    def run(content, *options):
        (reckon.directory / "perf.data").write_bytes(content)
        return reckon.json("report", "-i", "perf.data", *options)

    return run


@pytest.fixture
def code(reckon, program):
    """A record that maps the test program, and its functions' addresses."""
    return perf.mapping(program(STACKS)), reckon.addresses(program(STACKS), perf.BASE)


@pytest.mark.skipif(not SHARED.is_dir(), reason=f"{SHARED} is absent")
def test_other_peoples_files_give_their_totals(reckon):
    expected = {}
    for row in csv.DictReader((SHARED / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        expected.setdefault(row["file"], {})[row["event"]] = (int(row["samples"]), int(row["total_period"]))
    assert set(expected) == {path.name for path in SHARED.glob("*.data")}
    for name, events in expected.items():
        report = reckon.json("report", "-i", SHARED / name)
        assert {event: (count, report["totals"][event]) for event, count in report["samples"].items()} == events
        assert report["facts"]["lost-samples"] == ("2" if name == "lost-samples.data" else "0")


@needs_perf
@needs_sampling
@pytest.mark.parametrize("options", ["", "-z", "-z -o -", "--buildid-mmap", "-e {cpu-clock:u,task-clock:u}:S"])
def test_totals_and_functions_agree_with_perf(reckon, program, options):
    event = [] if "-e" in options else ["-e", "cpu-clock:u"]
    output = reckon.native(*PERF_RECORD, *event, *options.split(), program(STACKS), "shares", 50, text=False).stdout
    if output:
        (reckon.directory / "perf.data").write_bytes(output)
    script = reckon.native("perf", "script", "-i", "perf.data", "-F", "period,event,ip,sym").stdout
    samples = re.findall(r"(\d+) +(\S+): +\w+ (.*)", script)
    report = reckon.json("report", "-i", "perf.data")
    leaf = next(row for row in report["rows"] if row["name"] == "leaf")
    assert set(report["totals"]) == {name for _, name, _ in samples}
    for event, total in report["totals"].items():
        periods = [(int(period), symbol) for period, name, symbol in samples if name == event]
        assert (report["samples"][event], total) == (len(periods), sum(period for period, _ in periods))
        assert leaf["self"][event] == sum(period for period, symbol in periods if symbol == "leaf")


@needs_perf
@needs_sampling
@pytest.mark.parametrize("method, flag", [("dwarf", "-m64"), ("dwarf", "-m32"), ("fp", "-fno-omit-frame-pointer")])
def test_perfs_stacks_reach_main(reckon, program, method, flag):
    reckon.native(*PERF_RECORD, *PERF_USER_STACKS, method, program(STACKS, flag), "shares", 100)
    assert share(reckon.json("report", "-i", "perf.data"), "main", "inclusive", "cpu-clock:u") > 0.9


@both_modes
@pytest.mark.parametrize("pack", [bytes, lambda r: perf.compressed(r, False), lambda r: perf.compressed(r, True)])
def test_long_attributes_and_compression(read, code, mode, pack):
    mapping, at = code
    records = mapping + b"".join(perf.sample(at["leaf"], 1 + i, 10 + i, event=i % 2) for i in range(4))
    report = read(mode([perf.attributes(0, size=200), perf.attributes(1, size=200)], pack(records)))
    assert [(row["name"], row["self"]) for row in report["rows"]] == [("leaf", {"cycles": 22, "instructions": 24})]


def test_records_count_in_order_of_time(read, code, program):
    _, at = code
    mapping = perf.mapping(program(STACKS), time=5)
    records = perf.sample(at["leaf"], 9, 100) + perf.END_OF_ROUND + mapping + perf.sample(at["leaf"], 2, 1)
    report = read(perf.file_mode([perf.attributes(0)], records), "--by", "object")
    assert {row["name"]: row["self"]["cycles"] for row in report["rows"]} == {"stacks": 100, "[unknown]": 1}


def test_a_branch_stack_of_calls_gives_the_callers(read, code):
    mapping, at = code
    call_stack, with_index = 1 << 11, 1 << 17
    event = perf.attributes(0, perf.BASIC | perf.BRANCH_STACK, branch_type=call_stack | with_index)
    branches = perf.words(2, 31, at["heavy"], at["light"], 0, at["main"], at["heavy"], 0)
    tree = read(perf.file_mode([event], mapping + perf.sample(at["light"], 1, 5, branches)), "--tree")
    assert paths(tree, "cycles") == {("main", "heavy", "light"): 5}


def test_pipe_mode_comes_through_standard_input(reckon):
    content = perf.pipe_mode([perf.attributes(0)], perf.sample(1, 1, 4242))
    assert b"4,242 cycles" in reckon("report", "-i", "-", input=content, text=False).stdout


def test_periods_that_overflow_are_an_error(reckon, code):
    mapping, at = code
    samples = b"".join(perf.sample(at["leaf"], time, 2**63) for time in (1, 2))
    (reckon.directory / "perf.data").write_bytes(perf.pipe_mode([perf.attributes(0)], mapping + samples))
    assert "too large to add up" in reckon("report", "-i", "perf.data", status=2).stderr


@both_modes
def test_damage_is_an_error_and_never_a_crash(reckon, code, mode):
    mapping, at = code
    chain = perf.words(3, perf.USER_CONTEXT, at["leaf"], at["main"] + 9)
    samples = b"".join(perf.sample(at["leaf"], 1 + i, 1, chain) for i in range(3))
    whole = mode([perf.attributes(0, perf.BASIC | perf.CALLCHAIN)], mapping + samples)
    path = reckon.directory / "perf.data"
    for size in [12, 60, 150, len(whole) - 3]:
        path.write_bytes(whole[:size])
        assert "damaged perf.data file: it is cut short" in reckon("report", "-i", path, status=2).stderr
    generator = random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 0x7F, 0xFF])
        path.write_bytes(damaged)
        result = reckon("report", "-i", path, status=None)
        assert result.returncode == 0 or (result.returncode == 2 and "perf.data" in result.stderr)
