"""Every kind of profile that the viewers and exports must take, and a program with a hostile function name."""

HOSTILE_NAME = "</script><img>\"';\x1b[2J\n\udcff"
HOSTILE_NAME_SHOWN = r"""</script><img>"';\x1b[2J\x0a\xff"""

SAMPLED_ROUNDS = 20_000_000
KINDS = {
    "exact": ["record", "--exact"],
    "calls": ["record", "--exact", "-g"],
    "simulated": ["record", "--simulate"],
    "run": ["run"],
    "sampled": ["record", "-g"],
    "perf": ["record", "-e", "cpu-clock:u", "-N", "--call-graph", "dwarf,2048", "-F", 999, "-o", "reckon.data"],
}


def record_workers(reckon, kind, workers):
    """Profiles views/workers.c as reckon.data. Returns the report, and the event that is shown first."""
    rounds = [SAMPLED_ROUNDS] * (kind in ("sampled", "perf"))
    reckon.native("perf" if kind == "perf" else reckon.path, *KINDS[kind], "--", workers, *rounds)
    report = reckon.json("report")
    return report, next(iter(report["rows"][0]["self"]))


def rename_grind(reckon, workers, copy):
    """Makes a copy of views/workers.c in which grind has the hostile name."""
    reckon.native("objcopy", "-g", "--redefine-sym", f"grind={HOSTILE_NAME}", workers, copy)
    return f"./{copy}"
