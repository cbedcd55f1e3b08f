"""Made-up machines for the counter tests: a sysfs tree, a CPU's name, and recorded readings."""

import json
import os
from collections import namedtuple

import pytest
from programs import OUTSIDE_DATA

HARDWARE, SOFTWARE, RAW = 0, 1, 4
CYCLES, INSTRUCTIONS = (HARDWARE, 0), (HARDWARE, 1)

# A prefix for a command, which takes away root's right to open any event.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

Opened = namedtuple("Opened", "descriptor type config pid cpu group")


def vendor_data(name):
    path = OUTSIDE_DATA / "events" / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path


def perf_version(reckon):
    """Empty when perf is absent."""
    return reckon.native("sh", "-c", "perf --version", status=None).stdout.removeprefix("perf version ")


def by_name(rows):
    return {row["name"]: row for row in rows}


def run_stat(reckon, *arguments, **options):
    """The JSON of `stat`, with its events and metrics by name."""
    reckon("stat", "--json", "-o", "stat.json", *arguments, **options)
    result = json.loads((reckon.directory / "stat.json").read_text())
    return {**result, "events": by_name(result["events"]), "metrics": by_name(result.get("metrics", []))}


def encode(reckon, specification, *flags):
    return reckon.json("events", *flags, "--encode", specification)["encodings"]


class Machine:
    """Changes what every later command of this `reckon` sees. It starts with no hardware counters."""

    def __init__(self, reckon, program, cpu):
        self.reckon = reckon
        self.write({"devices/system/cpu/online": "0"})
        self.record({})
        reckon.environment.update(
            RECKON_CPU=cpu,
            RECKON_SYSFS=str(reckon.directory / "sys"),
            LD_PRELOAD=str(program("counters/recorded_pmu.c")),
            ASAN_OPTIONS=reckon.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        )

    def write(self, files, folder=""):
        for name, text in files.items():
            path = self.reckon.directory / "sys" / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    def add_pmu(self, name, number, files=None):
        self.write({"type": number, **(files or {})}, f"bus/event_source/devices/{name}")

    def record(self, readings):
        """{(type, config): value or (value, time enabled, time running)}"""
        rows = [(*key, *(value if isinstance(value, tuple) else (value, 100, 100))) for key, value in readings.items()]
        (self.reckon.directory / "readings").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    def record_raw(self, readings):
        """Working counters, with these readings by raw code."""
        self.record({CYCLES: 1, INSTRUCTIONS: 1, **{(RAW, config): value for config, value in readings.items()}})

    def opened(self):
        lines = (self.reckon.directory / "opened").read_text().splitlines()
        return [Opened(*map(int, line.split())) for line in lines]
