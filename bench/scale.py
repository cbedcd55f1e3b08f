"""How time and memory grow when one measure of the job grows tenfold."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import measure, tables
from .catalogue import SOURCES

NAME = "scale"  # among the workloads
FACTOR = 10
READERS = ("report", "report --tree", "advise", "diff reckon.data reckon.data", "export --format html")


@dataclass(frozen=True)
class Job:
    functions: int
    threads: int
    rounds: int


@dataclass(frozen=True)
class Dimension:
    """`field` of the job grows. The readers get the profile of the last recorder."""

    name: str
    field: str
    job: Job
    recorders: Sequence[str]
    readers: Sequence[str] = ()


ENGINE = ("run", "record --simulate", "record --exact -g")
DIMENSIONS = (
    Dimension("Samples", "rounds", Job(100, 1, 100_000), ["record -g -F 20000"], [*READERS, "export --format firefox"]),
    Dimension("Functions", "functions", Job(3000, 1, 10), ENGINE, [*READERS, "merge -o sum.data reckon.data"]),
    Dimension("Threads", "threads", Job(100, 50, 100), ["record -g", *ENGINE], ["report --by thread"]),
    Dimension("Run length", "rounds", Job(100, 1, 15_000), ["trace -o /dev/null", *ENGINE], ["report"]),
)


def build(job: Job, directory: Path) -> list[str]:
    """Returns the job's command."""
    binary = directory / f"scale-{job.functions}"
    if not binary.exists():
        names = [f"function_{index}" for index in range(job.functions)]
        lines = [f"static long {name}(long x) {{ return x % 1009 * 3 + {index}; }}" for index, name in enumerate(names)]
        source = directory / f"functions-{job.functions}.c"
        source.write_text("\n".join([*lines, f"long (*const functions[])(long) = {{{', '.join(names)}, 0}};\n"]))
        subprocess.run(["gcc", "-g", "-pthread", SOURCES / "scale.c", source, "-o", binary], check=True)
    return [str(binary), str(job.threads), str(job.rounds)]


def reader_bytes(command: Sequence[str], directory: Path) -> int:
    """A reader is one process, and too quick to sample."""
    measure.run(["/usr/bin/time", "--format=%M", "--output=kilobytes", *command], directory)
    return int((directory / "kilobytes").read_text()) * 1024


def costs(reckon: str, dimension: Dimension, job: Job, directory: Path, repeats: int) -> list[list[float | None]]:
    """The seconds and megabytes of each of the dimension's commands."""
    program = build(job, directory)
    commands = [([reckon, *words.split(), "--", *program], measure.peak_bytes) for words in dimension.recorders]
    commands += [([reckon, *words.split()], reader_bytes) for words in dimension.readers]
    return [
        [measure.best_seconds(command, directory, repeats), tables.quotient(peak(command, directory), 1e6)]
        for command, peak in commands
    ]


def growth(usual: float | None, large: float | None, style: str) -> list[str]:
    return [tables.show(usual, style), tables.show(large, style), tables.show(tables.quotient(large, usual), "{:.1f}")]


def table(reckon: str, directory: Path, repeats: int) -> str:
    rows = [["Command", "More", "Seconds", "Tenfold", "Growth", "Peak MB", "Tenfold", "Growth"]]
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        for dimension in DIMENSIONS:
            larger = replace(dimension.job, **{dimension.field: getattr(dimension.job, dimension.field) * FACTOR})
            usual, large = (costs(reckon, dimension, job, Path(scratch), repeats) for job in (dimension.job, larger))
            for words, before, after in zip([*dimension.recorders, *dimension.readers], usual, large):
                figures = [*growth(before[0], after[0], "{:.3f}"), *growth(before[1], after[1], "{:.0f}")]
                rows.append([words, dimension.name.lower(), *figures])
    return tables.markdown("At ten times the size", rows)
