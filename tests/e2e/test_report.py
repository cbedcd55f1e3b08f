"""report, run's screen, and what every command shares: help, errors and closed pipes."""

import fcntl
import json
import os
import pty
import struct
import termios

import pytest

LOOPS = "report/loops.c"


@pytest.fixture
def recorded(reckon, program):
    reckon.record(program(LOOPS))
    return reckon


def on_terminal(reckon, *arguments, columns=80, lines=24, env=None):
    outer, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    with reckon.start(reckon.path, *arguments, stdout=inner, stderr=inner, env=env):
        os.close(inner)
        shown = b""
        with pytest.raises(OSError):  # the end of a terminal's output
            while True:
                shown += os.read(outer, 4096)
    os.close(outer)
    return shown.decode()


@pytest.mark.parametrize("key", ["function", "line", "file", "object", "opcode", "thread", "process"])
def test_rows_are_ranked_and_sum_to_the_totals(recorded, key):
    report = recorded.json("report", "--by", key, "-e", "branches")
    ranks = [row["self"]["branches"] for row in report["rows"]]
    assert ranks == sorted(ranks, reverse=True)
    for event in report["rows"][0]["self"]:
        assert sum(row["self"][event] for row in report["rows"]) == report["totals"][event]
        assert report["sources"][event] == "exact"
    assert f"{ranks[0]:,}" in recorded("report", "--by", key, "-e", "branches", "--top", 1).stdout


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-Os"])
def test_loops_have_the_trip_counts_of_the_source(reckon, program, level):
    reckon.record(program(LOOPS, level))
    loops = [row for row in reckon.json("report", "--by", "loop")["rows"] if row.get("file") == "loops.c"]
    assert {(row["function"], row["depth"], row["entries"], row["mean_trip_count"]) for row in loops} == {
        ("nested", 1, 1, 7),
        ("nested", 2, 7, 300),
        ("dispatch", 1, 2, 96),
    }


def test_static_functions_of_one_name_stay_apart(reckon, tmp_path):
    for name, count in ("a", 10), ("b", 100):
        helper = f"static void helper(void) {{ for (int i = 0; i < {count}; i++); }}"
        (tmp_path / f"{name}.c").write_text(f"{helper}\nvoid {name}(void) {{ helper(); }}\n")
    (tmp_path / "main.c").write_text("void a(void), b(void);\nint main(void) { a(); b(); }\n")
    reckon.native("gcc", "-g", "-static", "a.c", "b.c", "main.c")
    reckon.record("./a.out")
    assert [row["file"] for row in reckon.json("report")["rows"] if row["name"] == "helper"] == ["b.c", "a.c"]
    assert "2 functions match" in reckon("annotate", "helper").stderr
    assert reckon.json("annotate", "a.c:helper")["loops"][0]["iterations"] == 10


@pytest.mark.parametrize("columns, lines", [(80, 24), (132, 50)])
def test_run_fills_one_screen(reckon, program, columns, lines):
    screen = on_terminal(reckon, "run", program(LOOPS), columns=columns, lines=lines, env={"NO_COLOR": "1"})
    assert len(screen.splitlines()) < lines and max(map(len, screen.splitlines())) <= columns
    assert "\033" not in screen
    assert screen.startswith(str(program(LOOPS))[:70])
    assert "Hottest loop" in screen and "nested" in screen and "7 entries × 300 trips" in screen
    suggested = screen.split("Next: reckon ")[1].split("  or  ")[0].split()
    assert "loop," in reckon(*suggested).stdout


def test_colour_is_for_terminals(recorded):
    assert "\033[" in on_terminal(recorded, "report")
    assert "\033[" not in recorded("report").stdout


def test_stat_gives_a_reason_for_a_missing_event(reckon, program):
    text = reckon("stat", "--exact", "--json", "-e", "cycles", "-einstructions", program(LOOPS)).stderr
    cycles, instructions = json.loads(text)["events"]
    assert cycles["value"] is None and cycles["source"] is None and "hardware" in cycles["reason"]
    assert instructions["value"] > 2100 and instructions["source"] == "exact"


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("reprot", 2, "did you mean 'report'"),
        ("report --by colour", 2, "the keys are function, line"),
        ("report --jsno", 2, "did you mean '--json'"),
        ("report --top 0", 2, "above zero"),
        ("report --top", 2, "needs"),
        ("report -e instrutcions", 2, "did you mean 'instructions'"),
        ("report -e task-clock", 2, "only a total"),
        ("report reckon.data", 2, "'reckon report -i reckon.data'"),
        ("annotate other.data", 2, "name a profile with -i"),
        ("record --D1 32K,8,64 true", 125, "add --simulate"),
        ("report --by rank", 2, "reckon merge"),
        ("report -i absent.data", 2, "absent.data"),
        ("stat -e instrutcions true", 125, "did you mean 'instructions'"),
        ("stat -o absent/file true", 125, "absent/file"),
        ("run", 125, "name a program"),
    ],
)
def test_mistakes_are_explained(recorded, arguments, status, message):
    assert message in recorded(*arguments.split(), status=status).stderr


def test_a_closed_pipe_is_no_error_but_a_full_disk_is(recorded):
    reader, writer = os.pipe()
    os.close(reader)
    assert recorded("report", stdout=writer).stderr == ""
    os.close(writer)
    with open("/dev/full", "w") as full:
        assert "No space" in recorded("report", stdout=full, status=2).stderr


def test_every_command_has_help_with_an_example(reckon):
    listed = reckon("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines()]
    assert {"run", "stat", "record", "report", "annotate", "config"} <= set(names)
    for name in names:
        assert f"reckon {name}" in reckon(name, "--help").stdout.split("Examples:")[1]
