"""Wall time and peak memory of one command, with everything that it starts."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

SAMPLE_SECONDS = 0.005


class CommandFailed(Exception):
    pass


def run(command: Sequence[str], directory: Path, watch: Callable[[int], None] | None = None) -> float:
    """Returns the seconds from start to exit. `watch` is called with the process id until then."""
    environment = {**os.environ, "LC_ALL": "C", "MAKEFLAGS": ""}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=directory, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            while watch and process.poll() is None:
                watch(process.pid)
                time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            errors.seek(0)
            message = errors.read().decode(errors="replace")
            raise CommandFailed(f"{' '.join(command)} ended with status {process.returncode}\n{message}")
    return seconds


def best_seconds(command: Sequence[str], directory: Path, repeats: int) -> float:
    return min(run(command, directory) for _ in range(repeats))


def process_tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from process_tree(int(child))


def memory_files(pid: int) -> Iterator[os.stat_result]:
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if os.readlink(descriptor).startswith("/memfd:"):
                    yield descriptor.stat()


def tree_bytes(root: int) -> int:
    """Proportional set sizes count a shared page once. A memory file's pages count even when nobody maps them."""
    private = mapped_shared = 0
    files = {}
    for pid in process_tree(root):
        with contextlib.suppress(OSError, KeyError):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
            size = {name: int(kilobytes) * 1024 for name, kilobytes, _ in map(str.split, lines)}
            private += size["Pss:"] - size["Pss_Shmem:"]
            mapped_shared += size["Pss_Shmem:"]
        files.update({file.st_ino: file.st_blocks * 512 for file in memory_files(pid)})
    return private + max(mapped_shared, sum(files.values()))


def peak_bytes(command: Sequence[str], directory: Path) -> int | None:
    """None when the command ends too soon to tell. Sampling slows it, so this run is never the timed one."""
    samples: list[int] = []
    run(command, directory, lambda pid: samples.append(tree_bytes(pid)))
    return max(samples) if len(samples) >= 3 else None
