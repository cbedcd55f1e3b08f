"""What tracing costs beside Lackey. Its text takes some 20 bytes an instruction, so these runs are short."""

import json
import tempfile
from pathlib import Path

from . import measure, tables
from .catalogue import Workload, binary_input, prepare

NAME = "traces"
SMALL_INPUT = f"{binary_input(1)} && tail -c 100000 binary-1M >binary-100K"
WORKLOADS = (
    Workload("gzip", "gzip -6 -c binary-100K", SMALL_INPUT),
    Workload("lua", "lua5.4 -e 'local t = {} for i = 1, 12000 do t[i % 999] = tostring(i) end'"),
)


def row(reckon: str, workload: Workload, directory: Path, repeats: int) -> list[str]:
    prepare(workload, directory)
    command = workload.words
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        output = Path(scratch, "output")

        def seconds(*prefix: str) -> float:
            output.unlink(missing_ok=True)
            return measure.run([*prefix, *command], directory)

        lackey = seconds("valgrind", "-q", "--tool=lackey", "--trace-mem=yes", f"--log-file={output}")
        text = min(seconds(reckon, "trace", "--format=lackey", f"--output={output}") for _ in range(repeats))
        binary = min(seconds(reckon, "trace", f"--output={output}") for _ in range(repeats))
        size = output.stat().st_size
        seconds(reckon, "stat", "--exact", "--json", "--event=instructions", f"--output={output}")
        instructions = json.loads(output.read_text())["events"][0]["value"]
    figures = (lackey, text, lackey / text, binary, size / instructions)
    return [workload.name, f"{instructions:,}", *(f"{figure:.2f}" for figure in figures)]


def table(reckon: str, directory: Path, repeats: int) -> str:
    heading = ["Workload", "Instructions", "Lackey", "As Lackey", "Speed-up", "Binary", "Bytes an instruction"]
    rows = [row(reckon, workload, directory, repeats) for workload in WORKLOADS]
    return tables.markdown("Tracing to a file, in seconds", [heading, *rows])
