"""Builds test programs. Line 2 of each says how: "// build: gcc -O2 -pthread"."""

import fcntl
import hashlib
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"


def directive(source, key):
    """The text after "// KEY:" in a source file, or None."""
    match = re.search(rf"^// {key}: (.*)$", source.read_text(), re.MULTILINE)
    return match and match[1]


class ProgramBuilder:
    """Keeps binaries between runs, under a hash of all that went into them."""

    def __init__(self, cache):
        self.cache = cache
        self.headers = b"".join(path.read_bytes() for path in sorted(PROGRAMS.rglob("*")) if is_header(path))

    def build(self, source, *flags):
        """`source` is absolute or relative to tests/programs. `flags` follow those of its build line."""
        source = PROGRAMS / source
        compiler, *own_flags = shlex.split(directive(source, "build"))
        command = [compiler, f"-I{PROGRAMS}", str(source), *own_flags, *map(str, flags)]
        digest = hashlib.sha256(repr(command).encode() + source.read_bytes() + self.headers).hexdigest()
        binary = self.cache / digest[:16] / source.stem
        binary.parent.mkdir(parents=True, exist_ok=True)
        with open(binary.parent / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not binary.exists():
                subprocess.run([*command, "-o", binary], check=True)
        return binary


def is_header(path):
    return path.suffix in (".h", ".inc")
