"""reckon trace, against Lackey, against the exact counts, and against addresses worked out by hand."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from programs import PROGRAMS, ROOT

FIXTURES = ROOT / "tests" / "fixtures"
FORMATS = ("text", "lackey", "dinero")
UNREADABLE, RECKON_FAILED = 2, 125
ENDLESS = ("sh", "-c", "while :; do :; done")


@pytest.fixture
def accesses(program):
    return program("trace/accesses.S")


@pytest.fixture
def compiled(program):
    return program("trace/compiled.c")


def trace(reckon, *arguments, form="lackey"):
    return reckon("trace", "--format", form, "-o", "-", *arguments).stdout.splitlines()


def by_instruction(lines):
    return re.findall(r"^I.*\n(?: .*\n)*", "".join(line + "\n" for line in lines), re.MULTILINE)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
@pytest.mark.parametrize("source", ["trace/accesses.S", "trace/compiled.c"])
def test_equals_lackey(reckon, program, source):
    lackey = ["valgrind", "-q", "--tool=lackey", "--basic-counts=no", "--trace-mem=yes", "--vex-guest-chase=no"]
    expected = reckon.native(*lackey, program(source)).stderr.splitlines()
    assert len(expected) > 300
    assert trace(reckon, program(source)) == expected


@pytest.mark.parametrize("source", ["trace/lanes.S", "trace/avx512.S"])
def test_lanes_and_rare_operands_have_their_addresses(reckon, program, source):
    binary = program(source)
    data = reckon.addresses(binary)["data"]
    expected = re.findall(r"// ([LS]\d.*)", (PROGRAMS / source).read_text())
    found = [re.findall(r" ([LSM]) (\w+),(\d+)", lines) for lines in by_instruction(trace(reckon, binary))]
    assert [" ".join(f"{k}{int(a, 16) - data},{size}" for k, a, size in row) for row in found if row] == expected


def test_masked_accesses_reach_as_far_as_the_processors(reckon, program):
    binary = program("trace/extents.c")
    start = reckon.addresses(binary)["buffer"] + 4096
    expected = reckon.native(binary, "probe").stdout.splitlines()
    runs = "\n".join(trace(reckon, "--function", "run_*", binary, form="text")).split("kmovq")[1:]
    assert len(runs) == len(expected) > 200
    found = []
    for line, run in zip(expected, runs):
        spans = [(int(at, 16) - start, int(size)) for size, at in re.findall(r"(\d+) at (0x\w+)", run)]
        edges = [edge for at, size in spans if 0 <= at < 4096 for edge in (at, at + size)]
        found.append(line.split(":")[0] + (f": {min(edges)} to {max(edges)}" if edges else ": nothing"))
    differences = [(ours, real) for ours, real in zip(found, expected) if ours != real]
    assert [pair for pair in differences if not re.search("broadcast.*nothing", pair[1])] == []


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "echo a | cat; exec true"],
        ["sh", "-c", "kill -KILL $$"],
        ["perl", "-e", "print join ',', sort map { $_ * 7 % 101 } 1..2000"],
    ],
)
def test_totals_equal_the_exact_counts(reckon, trace_costs, command):
    flags = ["--clean-env"]
    command = ["env", "PERL_HASH_SEED=1", *command]
    exact = reckon.stat(*command, flags=flags, status=None)
    reckon("trace", *flags, "--", *command, status=None)
    # Process ids and the timing of SIGCHLD move a few instructions.
    for event, costs in trace_costs().items():
        assert sum(costs.values()) == pytest.approx(exact[event], rel=2e-3), event


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("source", ["trace/accesses.S", "trace/lanes.S", "signals/fault_in_rep.c"])
def test_binary_trace_loses_nothing(reckon, program, source, form):
    def without_ids(lines):
        return [line for line in lines if not line.startswith("# thread")]

    flags = ["--object", program(source).name]
    live = trace(reckon, *flags, "--", program(source), form=form)
    reckon("trace", *flags, "--", program(source))
    read = trace(reckon, "--read", "reckon.trace", form=form)
    assert len(read) > 30 and without_ids(read) == without_ids(line for line in live if line != "ok")


def test_binary_trace_is_compact(reckon, tmp_path):
    summary = reckon("trace", "--", "gzip", "-k", shutil.copy("/bin/sh", tmp_path)).stderr
    instructions = int(re.search(r"([\d,]+) instructions", summary)[1].replace(",", ""))
    assert (tmp_path / "reckon.trace").stat().st_size <= instructions


def test_first_format_stays_readable(reckon):
    lines = trace(reckon, "--read", FIXTURES / "format-1.trace")
    assert lines == (FIXTURES / "format-1.lackey").read_text().splitlines()


def test_dinero_has_the_same_references(reckon, compiled):
    labels = {"I": "2", "L": "0", "S": "1", "M": "01"}
    records = (re.split("[ ,]+", line.strip()) for line in trace(reckon, "--limit", 50000, compiled))
    expected = [f"{n} {int(at, 16):x} {int(size):x}" for kind, at, size in records for n in labels[kind]]
    assert trace(reckon, "--limit", 50000, compiled, form="dinero") == expected


def test_text_explains_every_gap_in_the_addresses(reckon, accesses):
    lines = trace(reckon, accesses, form="text")
    expected, arrows = None, []
    for line in lines:
        if match := re.match(r" *([0-9a-f]+) +(\d+)  \S", line):
            assert expected in (None, int(match[1], 16)), line
            expected = int(match[1], 16) + int(match[2])
        elif "-->" in line:
            expected = None
            arrows.append(line.split("--> ")[1])
    assert arrows[:2] == ["call to operands", "jump to stack+0x20"]
    assert sum(arrow.startswith("taken to _start+") for arrow in arrows) == 2
    assert re.search(r" 4  atomics +lock addl \$0x1,\(%rbx\)\n +modify +4 at 0x", "\n".join(lines))


@pytest.mark.parametrize("skip, limit", [(0, 1), (7, 20), (1001, 4), (60000, 100000)])
def test_skip_and_limit_cut_between_any_instructions(reckon, compiled, skip, limit):
    expected = by_instruction(trace(reckon, compiled))[skip:][:limit]
    cut = ["--skip", skip, "--limit", limit]
    assert by_instruction(trace(reckon, *cut, compiled)) == expected
    reckon("trace", *cut, compiled)
    assert by_instruction(trace(reckon, "--read", "reckon.trace")) == expected
    reckon("trace", compiled)
    assert by_instruction(trace(reckon, *cut, "--read", "reckon.trace")) == expected


def test_functions_are_chosen_and_gaps_are_counted(reckon, accesses):
    text = "\n".join(trace(reckon, "--function", "ato*", "--function", "_start", accesses, form="text"))
    names = re.findall(r"^ *[0-9a-f]+ +\d+  (\w+)", text, re.MULTILINE)
    assert set(names) == {"atomics", "_start"}
    gaps = map(int, re.findall(r"(\d+) instructions? left out", text))
    assert len(names) + sum(gaps) == reckon.stat(accesses)["instructions"]
    assert "no instruction" in reckon("trace", "--function", "absent", accesses).stderr


def test_threads_are_told_apart(reckon, accesses):
    reckon("trace", "--", "sh", "-c", '"$0"; true', accesses)
    text = reckon("trace", "--read", "reckon.trace", "--object", "accesses").stdout
    [number] = re.findall(r"^# thread (\d+) .*accesses$", text, re.MULTILINE)
    assert trace(reckon, "--read", "reckon.trace", "--thread", number) == trace(reckon, accesses)
    assert any(line.startswith("==") for line in trace(reckon, "--read", "reckon.trace"))


def test_cut_and_damaged_traces_give_what_is_sound(reckon, compiled, tmp_path):
    reckon("trace", compiled)
    whole = (tmp_path / "reckon.trace").read_bytes()
    expected = reckon("trace", "--read", "reckon.trace", "--format", "lackey").stdout
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1:]
    for contents, complaint in [(whole[:middle], "cut short"), (whole[:-1], "cut short"), (flipped, "damaged")]:
        (tmp_path / "bad").write_bytes(contents)
        result = reckon("trace", "--read", "bad", "--format", "lackey", status=UNREADABLE)
        assert complaint in result.stderr and result.stdout and expected.startswith(result.stdout)


@pytest.mark.parametrize(
    "contents, complaint", [(b"", "not a binary trace"), (b"I  00401000,3\n", "not a"), (b"RECKONTR\2\0\0\0", "newer")]
)
def test_other_files_are_refused_and_the_output_is_kept(reckon, tmp_path, contents, complaint):
    (tmp_path / "input").write_bytes(contents)
    (tmp_path / "kept").write_text("precious")
    assert complaint in reckon("trace", "--read", "input", "-o", "kept", status=UNREADABLE).stderr
    assert "both read and written" in reckon("trace", "--read", "kept", "-o", "kept", status=UNREADABLE).stderr
    reckon("trace", "-o", "kept", "--", "./absent", status=127)
    assert (tmp_path / "kept").read_text() == "precious"


@pytest.mark.parametrize("form", ["binary", "lackey"])
def test_full_file_stops_the_program_and_stays_readable(reckon, tmp_path, form):
    limited = ["sh", "-c", 'ulimit -S -f 100; exec "$@"', "sh", reckon.path]
    result = reckon.native(*limited, "trace", "--format", form, "-o", "out", "--", *ENDLESS, status=RECKON_FAILED)
    assert "cannot write out: File too large" in result.stderr
    if form == "binary":
        read = reckon("trace", "--read", "out", "--format", "lackey")
        assert "disk was full" in read.stderr
    text = read.stdout if form == "binary" else (tmp_path / "out").read_text()
    assert re.fullmatch(r"((I | [LSM]) [0-9a-f]{8,},\d+\n){1000,}", text)


def test_full_device_is_an_error(reckon):
    assert "No space left" in reckon("trace", "-o", "/dev/full", "true", status=RECKON_FAILED).stderr


def test_pipe_streams_and_its_end_stops_the_program(reckon):
    script = '"$0" trace -o - -- "$@" | "$0" trace --read - --format lackey | head -n 3'
    assert len(reckon.native("sh", "-c", script, reckon.path, *ENDLESS).stdout.splitlines()) == 3


def test_terminal_shows_progress_and_no_binary(reckon):
    terminal, far_end = pty.openpty()
    assert "terminal" in reckon("trace", "-o", "-", "true", stdout=far_end, status=RECKON_FAILED).stderr
    command = [reckon.path, "trace", "-o", "/dev/null", "--", *ENDLESS]
    with reckon.start(*command, stderr=far_end, stdout=subprocess.DEVNULL) as process:
        shown = os.read(terminal, 100)
        process.terminate()
    os.close(terminal)
    os.close(far_end)
    assert re.match(rb"\rreckon: traced [\d,]+ instructions", shown)
