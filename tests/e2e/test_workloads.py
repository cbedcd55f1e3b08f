"""The benchmark's workloads give their native output."""

import hashlib
import shlex

import pytest

from bench.catalogue import WORKLOADS, prepare


@pytest.mark.parametrize(
    "workload", [pytest.param(w, id=w.name, marks=[] if w.in_mean else pytest.mark.software) for w in WORKLOADS]
)
def test_output_is_native(reckon, mode, workload):
    def digest(*prefix):
        result = reckon.native(*prefix, *shlex.split(workload.command), text=False, env={"LC_ALL": "C"}, timeout=600)
        return hashlib.sha256(result.stdout).hexdigest()

    prepare(workload, reckon.directory)
    assert digest(reckon.path, *mode, "--") == digest()
    assert reckon.json("report", "--top", 1)["totals"]["instructions"] > 0
