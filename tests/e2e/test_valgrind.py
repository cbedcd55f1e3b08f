"""reckon valgrind, beside Valgrind itself and the scripts that read its files."""

import re

import pytest

CACHES = ("--I1=4096,2,64", "--D1=8192,4,64", "--LL=65536,8,64")
SIMULATION = ("--cache-sim=yes", "--branch-sim=yes", *CACHES)
MIXED = "valgrind/mixed.S"
REQUESTS = "valgrind/requests.c"
TOUCHES = 1000


def read_parts(path):
    """For each part of a file: its header, its totals, and by function its own costs and the calls to it."""
    parts = []
    for text in re.split(r"^(?=part: )", path.read_text(), flags=re.MULTILINE):
        header = dict(re.findall(r"^(?:desc: )?([\w ]+): +(.*)$", text, re.MULTILINE))
        if "events" not in header:
            continue
        events = header["events"].split()
        part = {"header": header, "self": {}, "calls": {}, "inclusive": {}}
        totals = header.get("totals", header["summary"]).split()
        part["totals"] = dict.fromkeys(events, 0) | dict(zip(events, map(int, totals)))
        names, current, owner = {}, {}, None
        for line in text.splitlines():
            if match := re.fullmatch(r"(c?fn)=(\(\d+\))? ?(.*)", line):
                current[match[1]] = names.setdefault(match[2] or match[3], match[3])
            elif match := re.match(r"calls=(\d+)", line):
                part["calls"][current["cfn"]] = part["calls"].get(current["cfn"], 0) + int(match[1])
                owner = part["inclusive"].setdefault(current["cfn"], dict.fromkeys(events, 0))
            elif re.match(r"[-+*\d]", line):
                costs = owner or part["self"].setdefault(current["fn"], dict.fromkeys(events, 0))
                for event, value in zip(events, line.split()[len(header.get("positions", "line").split()):]):
                    costs[event] += int(value)
                owner = None
        parts.append(part)
    return parts


def summary_lines(stderr):
    lines = (re.sub(r"^==\d+== ", "", line) for line in stderr.splitlines())
    return [line for line in lines if re.match(r"(I|D|LL|Branches|Mispred|Events|Collected)[\w ]*:", line)]


@pytest.fixture
def both(reckon, tmp_path):
    """Runs Valgrind and then reckon, and gives each one's only part and its summary."""

    def run(tool, *arguments):
        results = []
        for name, command in ("theirs", ["valgrind"]), ("ours", [reckon.path, "valgrind"]):
            flags = [f"--tool={tool}", "--vex-guest-chase=no", f"--{tool}-out-file={name}"]
            stderr = reckon.native(*command, *flags, *arguments).stderr
            results.append((read_parts(tmp_path / name)[0], summary_lines(stderr)))
        return results

    return run


@pytest.fixture
def callgrind(reckon, program):
    def run(letters, *flags):
        return reckon("valgrind", "--tool=callgrind", "--callgrind-out-file=out", *flags, program(REQUESTS), letters)

    return run


def touches(path):
    return [part["calls"].get("touch", 0) for part in read_parts(path)]


@pytest.mark.parametrize("flags", [SIMULATION, ("--cache-sim=no",), ("--cache-sim=no", "--branch-sim=yes")])
def test_cachegrind_counts_are_equal(both, program, flags):
    (theirs, their_summary), (ours, our_summary) = both("cachegrind", *flags, program(MIXED))
    assert list(ours["totals"].items()) == list(theirs["totals"].items())
    theirs["self"]["_start"] = theirs["self"].pop("(below main)")
    assert ours["self"] == theirs["self"]
    assert our_summary == their_summary


@pytest.mark.parametrize("flags", [("--cache-sim=yes", *CACHES), ("--dump-instr=yes",), ("--toggle-collect=meas*",)])
def test_callgrind_counts_are_equal(both, program, flags):
    (theirs, their_summary), (ours, our_summary) = both("callgrind", *flags, program(MIXED))
    assert list(ours["totals"].items()) == list(theirs["totals"].items())
    for function in "measured", "leaf", "strings":
        assert ours["self"][function] == theirs["self"][function]
        assert ours["inclusive"][function] == theirs["inclusive"][function]
        assert ours["calls"][function] == theirs["calls"][function]
    assert [line.split() for line in our_summary] == [line.split() for line in their_summary]


@pytest.mark.parametrize(
    "letters, flags",
    [("w(ww)w", ["--instr-atstart=no"]), ("wtwtw", ["--collect-atstart=no"]), ("wrw", ["--toggle-collect=work"])],
)
def test_requests_select_what_they_do_in_callgrind(both, program, letters, flags):
    (theirs, _), (ours, _) = both("callgrind", "--cache-sim=yes", *CACHES, *flags, program(REQUESTS), letters)
    for event in "Ir", "Dr", "Dw":
        assert ours["totals"][event] == theirs["totals"][event]


def test_valgrinds_scripts_read_the_files(reckon, program, callgrind):
    for name, letters in ("one", "w"), ("two", "ww"):
        reckon("valgrind", "--tool=cachegrind", f"--cachegrind-out-file={name}", program(REQUESTS), letters)
    (reckon.directory / "difference").write_text(reckon.native("cg_diff", "one", "two").stdout)
    for name in "one", "difference":
        result = reckon.native("cg_annotate", name)
        assert re.search(r"requests\.c:touch$", result.stdout, re.MULTILINE) and not result.stderr
    for flags in [], ["--dump-instr=yes", "--compress-pos=no", "--compress-strings=no"]:
        callgrind("w", *flags)
        cost = read_parts(reckon.directory / "out")[0]["inclusive"]["work"]["Ir"]
        result = reckon.native("callgrind_annotate", "--inclusive=yes", "out")
        assert re.search(rf"^ *{cost:,} .*requests\.c:work ", result.stdout, re.MULTILINE) and not result.stderr
        assert re.search(r"=> .*:touch \(1,000x\)", result.stdout)


def test_lackey_logs_the_same_trace(reckon, program, tmp_path):
    logs = []
    for command in ["valgrind"], [reckon.path, "valgrind"]:
        flags = ["--tool=lackey", "--trace-mem=yes", "--fnname=leaf", "--vex-guest-chase=no", "--log-file=log"]
        reckon.native(*command, *flags, program(MIXED))
        text = (tmp_path / "log").read_text()
        logs.append(re.findall(r"^[I ].*|Counted.*|guest instrs:.*|Exit code.*", text, re.MULTILINE))
    assert logs[1] == logs[0]


def test_dumps_are_numbered_and_zero_the_counts(callgrind, tmp_path):
    callgrind("wDwwdwwwzw")
    assert [touches(tmp_path / name) for name in ("out.1", "out.2", "out")] == [[TOUCHES], [2 * TOUCHES], [TOUCHES]]
    assert read_parts(tmp_path / "out.1")[0]["header"]["Trigger"] == "Client Request: a label"
    callgrind("wDww", "--combine-dumps=yes")
    assert touches(tmp_path / "out") == [TOUCHES, 2 * TOUCHES]


def test_threads_are_stopped_and_dumped_in_order(callgrind, tmp_path):
    callgrind("T(TT)dT", "--instr-atstart=no")
    assert (touches(tmp_path / "out.1"), touches(tmp_path / "out")) == ([2 * TOUCHES], [0])
    callgrind("wwT", "--separate-threads=yes")
    assert (touches(tmp_path / "out-01"), touches(tmp_path / "out-02")) == ([2 * TOUCHES], [TOUCHES])


@pytest.mark.parametrize(
    "letters, flags, expected",
    [
        ("wwF", [], [2, 3]),
        ("wE", [], [1]),
        ("wE", ["--trace-children=yes"], [1, 2]),
        ("wE", ["--trace-children=yes", "--trace-children-skip=other,*/req?ests"], [1]),
    ],
)
def test_each_process_has_a_file(reckon, program, tmp_path, letters, flags, expected):
    names = ["--callgrind-out-file=%q{NAME}.%p", "--log-file=log.%p"]
    result = reckon("valgrind", "--tool=callgrind", *names, *flags, program(REQUESTS), letters, env={"NAME": "out"})
    files = list(tmp_path.glob("out.*"))
    assert sorted(touches(path)[0] // TOUCHES for path in files) == expected and not result.stderr
    for path in files:
        collected = read_parts(path)[0]["totals"]["Ir"]
        assert f"=={path.suffix[1:]}== Collected : {collected}\n" in (tmp_path / f"log{path.suffix}").read_text()


def test_cachegrind_starts_and_stops(reckon, program, tmp_path):
    costs = []
    for letters in "w[w]w", "[ww]w[w":
        flags = ["--tool=cachegrind", "--instr-at-start=no", "--cachegrind-out-file=out"]
        reckon("valgrind", *flags, program(REQUESTS), letters)
        costs.append(read_parts(tmp_path / "out")[0]["self"]["touch"]["Dw"])
    assert costs == [TOUCHES, 3 * TOUCHES]


def test_programs_see_valgrind_only_there(reckon, program, callgrind):
    result = callgrind("rp", "-q")
    assert result.stdout == "1\n" and re.fullmatch(r"\*\*\d+\*\* text -4    ff\|7  \|c 6 8%\n", result.stderr)
    assert reckon.record(program(REQUESTS), "r", flags=["-g"]).stdout == "0\n"


def test_system_calls_are_counted(callgrind, tmp_path):
    callgrind("wtFt", "--collect-systime=nsec", "--collect-atstart=no", "--child-silent-after-fork=yes")
    totals = read_parts(tmp_path / "out")[0]["totals"]
    assert totals["sysCount"] == 2 and totals["sysTime"] > 0


def test_the_other_name_and_the_exit_status(reckon, program):
    other = reckon.path.with_name("reckon-valgrind")
    assert reckon.native(other, "--version").stdout.startswith("valgrind-3.")
    reckon.native(other, "--error-exitcode=9", program(REQUESTS), "?", env={"VALGRIND_OPTS": "--tool=lackey"}, status=3)


@pytest.mark.parametrize(
    "flags, complaint",
    [
        ([], "memcheck"),
        (["--tool=massif"], "massif"),
        (["--tool=callgrind", "--collect-jumps=yes"], "--collect-jumps=yes is not supported"),
        (["--tool=cachegrind", "--toggle-collect=f"], "not supported with --tool=cachegrind"),
        (["--tool=cachegrind", "--cache-sim=maybe"], "no|yes"),
        (["--tool=cachegrind", "--D1=1000,3,64"], "1000"),
        (["--tool=cachegrind", "--cachegrind-out-file=%q{UNSET}"], "UNSET"),
        (["--tool=cachegrind", "--cachegrind-out-file=50%"], "must begin %p"),
        (["--tool=callgrind", "--log-file=missing/log"], "cannot write missing/log"),
    ],
)
def test_bad_flags_stop_it_before_the_program_runs(reckon, flags, complaint):
    result = reckon("valgrind", *flags, "echo", "ran", status=125)
    assert complaint in result.stderr and not result.stdout
