"""The time of diff on the largest profile, and how that of merge grows with its inputs."""

from pathlib import Path

from . import measure, tables
from .catalogue import Workload

MERGED_COUNTS = (10, 100, 1000)


def table(reckon: str, workload: Workload, directory: Path, repeats: int) -> str:
    """reckon.data already holds the workload's profile. Its twin has another ISA, so that rows differ."""

    def row(title: str, *arguments: str) -> list[str]:
        return [title, f"{measure.best_seconds([reckon, *arguments], directory, repeats):.3f}"]

    record = [reckon, "record", "--exact", "-o"]
    measure.run([*record, "twin.data", "--isa", "x86-64-v2", "--", *workload.words], directory)
    measure.run([*record, "rank.data", "--", "ls", "-l", "/"], directory)
    rows = [["Command", "Seconds"], row(f"diff of {workload.name}", "diff", "reckon.data", "twin.data")]
    rows.append(row(f"advise on {workload.name}", "advise"))
    for count in MERGED_COUNTS:
        rows.append(row(f"merge of {count:,} profiles of ls", "merge", "-o", "sum.data", *["rank.data"] * count))
    return tables.markdown("Comparing and merging", rows)
