"""What the tests of sampling share."""

import ctypes
import os
import shutil
import struct

import pytest

STACKS = "sampled/stacks.c"
PERF_EVENT_OPEN = 298
PERF_RECORD = ["perf", "record", "--no-buildid-cache", "--no-bpf-event", "-o", "perf.data"]
# Some kernels refuse an ordinary user the kernel's call chains, even for an event that excludes the kernel.
PERF_USER_STACKS = ["-e", "cpu-clock:u", "--user-callchains", "--call-graph"]


def can_sample(kernel=False, system=False):
    """Asks the kernel itself, so that a fault in reckon cannot turn into a skip."""
    software, cpu_clock, exclude_kernel = 1, 0, 1 << 5
    attributes = struct.pack("IIQ24xQ16x", software, 64, cpu_clock, 0 if kernel else exclude_kernel)
    pid, cpu = (-1, 0) if system else (0, -1)
    descriptor = ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, attributes, pid, cpu, -1, 0)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
needs_sampling = pytest.mark.skipif(not can_sample(), reason="perf_event_open is refused here")


def share(report, name, cost="self", event="cpu-clock"):
    return sum(row[cost][event] for row in report["rows"] if row["name"] == name) / report["totals"][event]


def paths(tree, event="cpu-clock"):
    """From the JSON of `report --tree`: {names from the root: own cost}."""
    stack, costs = [], {}
    for row in tree["rows"]:
        stack[row["depth"]:] = [row["name"]]
        if row["self"][event]:
            costs[tuple(stack)] = costs.get(tuple(stack), 0) + row["self"][event]
    return costs
