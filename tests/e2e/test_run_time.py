"""`run` samples time under the engine. These tests judge where the time went, never how long it was."""

import pytest


@pytest.fixture
def screen(reckon, program):
    result = reckon("run", "--", program("slow_instructions.c"))
    assert result.returncode == 0
    return result.stderr


def test_time_and_counts_rank_differently(reckon, screen):
    report = reckon.json("report")
    rows = {row["name"]: row["self"] for row in report["rows"]}
    assert rows["divide"]["instructions"] == 3 * 40_000_000 + 4
    assert rows["add"]["instructions"] > rows["divide"]["instructions"]
    assert rows["divide"]["cpu-clock"] > 2 * rows["add"]["cpu-clock"]
    assert report["sources"]["cpu-clock"] == "kernel"
    assert screen.index(" divide ") < screen.index(" add ")
    assert "per call" in screen and " each" in screen


def test_skid_is_corrected(reckon, screen):
    instructions = reckon.json("annotate", "divide")["instructions"]
    hottest = max(instructions, key=lambda instruction: instruction["self"].get("cpu-clock", 0))
    assert hottest["text"].startswith("divsd")


def test_sleep_is_not_processor_time(reckon, screen):
    totals = reckon.json("report")["totals"]
    assert totals["cpu-clock"] + totals["engine-clock"] <= totals["task-clock"] * 1.05
