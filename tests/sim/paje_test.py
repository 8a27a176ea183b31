"""The Paje trace, as pj_dump reads it."""

import json
import subprocess
from collections import Counter

import pytest


def dump(bench, *arguments):
    result = json.loads(bench.run("run", *arguments, "--json", "--trace=t.paje"))
    text = subprocess.run(
        ["pj_dump", "-l", "9", bench.folder / "t.paje"], capture_output=True, text=True, check=True
    ).stdout
    return result, [line.split(", ") for line in text.splitlines()]


@pytest.mark.parametrize("engine", ["simgrid", "starpu"])
def test_pj_dump_finds_the_whole_run(bench, engine):
    bench.need_engine(engine)
    scenario = ["--platform=mirage", "--set=devices.gpu.memory=32MiB", "--workload=lu:tiles=6", "--scheduler=dmda"]
    result, lines = dump(bench, *scenario, f"--engine={engine}", "--noise=2%")
    kinds = Counter(line[0] for line in lines)
    assert (kinds["State"], kinds["Link"], kinds["Event"]) == (
        result["tasks"],
        result["transfers"],
        result["evictions"],
    )
    assert result["evictions"] > 0
    for worker in result["workers"]:
        busy_s = sum(float(line[5]) for line in lines if line[:2] == ["State", worker["name"]])
        assert busy_s == pytest.approx(worker["executing_s"], abs=1e-6)


def test_a_comparison_keeps_the_format_that_the_name_asks_for(bench):
    scenario = ["--platform=mirage", "--workload=lu:tiles=2", "--scheduler=ws"]
    bench.run("compare", *scenario, "--scheduler=eager", "--runs=1", "--trace=paje.trace")
    assert (bench.folder / "paje.2-eager.paje").read_text().startswith("%EventDef")
    assert "names that file too" in bench.run("run", *scenario, "--trace=x", "--report=./x", status=2)


def test_names_cannot_break_a_paje_trace(bench):
    names = {'a "b" # c': "a 'b' # c", "two\nlines": "two?lines", "%EventDef": "%EventDef", "back\\": "back\\"}
    bench.write("g.yaml", {"format": 1, "tasks": [{"name": name, "time": {"gpu": "0s"}} for name in names]})
    _, lines = dump(bench, "--platform=h100", "--workload=g.yaml", "--scheduler=eager")
    assert [line[-1] for line in lines if line[0] == "State"] == list(names.values())
