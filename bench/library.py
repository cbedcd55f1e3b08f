"""What libreckon's frequent calls cost, beside a system call that reads a perf counter."""

import shlex
import subprocess
from pathlib import Path

from . import tables
from .catalogue import SOURCES, Workload, prepare

NAME = "library"  # among the workloads


def nanoseconds(word: str, libraries: Path, directory: Path, repeats: int) -> dict[str, float]:
    flags = [word, f"-I{SOURCES.parents[1]}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lreckon"]
    workload = Workload("library", "./library_calls", f"gcc -O2 library_calls.c -o library_calls {shlex.join(flags)}")
    prepare(workload, directory)
    best: dict[str, float] = {}
    for _ in range(repeats):
        for line in subprocess.check_output(workload.command, cwd=directory, text=True).splitlines():
            name, figure = line.split("\t")
            best[name] = min(float(figure), best.get(name, float("inf")))
    return best


def table(reckon: str, directory: Path, repeats: int) -> str:
    build = Path(reckon).parent
    columns = [nanoseconds("-m64", build, directory, repeats), nanoseconds("-m32", build / "lib32", directory, repeats)]
    read = next(iter(columns[0]))
    rows = [["Call", "64-bit ns", "read / call", "32-bit ns", "read / call"]]
    for name in columns[0]:
        cells = ((f"{column[name]:.2f}", f"{column[read] / column[name]:.0f}") for column in columns)
        rows.append([name, *(cell for pair in cells for cell in pair)])
    return tables.markdown("Calls into the shared libreckon", rows)
