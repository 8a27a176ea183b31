"""Files as a release wrote or read them, in a folder for each format version. Add to them, and never edit one."""

import json
from pathlib import Path

import pytest

FOLDERS = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())
MAKESPAN_S = 1.001 + 2 + 0.501 + 1


@pytest.fixture(params=FOLDERS, ids=lambda folder: f"format {folder.name}")
def stored(request):
    return request.param


@pytest.mark.parametrize("graph", ["graph.yaml", "exported.yaml", "exported.dot"])
def test_a_platform_and_a_graph(bench, stored, graph):
    result = bench.simulate(stored / graph, "--platform", stored / "platform.yaml")
    assert result["makespan_s"] == pytest.approx(MAKESPAN_S)
    assert result["energy_j"] == pytest.approx(65 * MAKESPAN_S + 100 * 2 + 20 * 1)


def test_every_field_of_a_graph(bench, stored):
    result = bench.simulate(stored / "every-field.graph.yaml", "--set=runtime.unfold_below=9")
    assert (result["makespan_s"], result["recorded_s"], result["parameters"]) == (31, 40, 7)
    assert (result["requests"]["max_latency_s"], result["unfolded_tasks"]) == (10, 1)
    assert "kept from an import" in result["warnings"]


def test_every_field_of_a_platform(bench, stored):
    result = bench.simulate("cholesky:tiles=4", "--platform", stored / "every-field.platform.yaml")
    assert (result["tasks"], len(result["workers"]), result["power_is_estimate"]) == (20, 5 + 5 + 4, True)
    # Each node has a core without a worker, and the last has two.
    assert result["base_energy_j"] == pytest.approx((3 * 50 + 4 * 1) * result["makespan_s"])


def test_a_network(bench, stored):
    assert bench.simulate(stored / "network.yaml", "--platform=h100")["parameters"] == 112 + 8 + 650


def test_a_study_and_its_results(bench, stored):
    verdict = bench.run(
        "study", stored / "study.yaml", "--out=out", "--check", stored / "results.csv", "--tolerance=0.001%"
    )
    assert "ok: 0 of 2" in verdict and "improved" not in verdict
    assert [float(row["makespan_s"]) for row in bench.rows()] == pytest.approx([MAKESPAN_S, MAKESPAN_S - 0.75])
    for table in ("results.csv", "summary.csv", "differences.csv"):
        assert bench.rows(stored / table)[0].keys() <= bench.rows(f"out/{table}")[0].keys()


def test_a_results_fields_are_all_still_there(bench, stored):
    result = bench.simulate(stored / "graph.yaml", "--platform", stored / "platform.yaml")
    before = json.loads((stored / "run.json").read_text())
    assert before.keys() <= result.keys()
    assert all(before[part][0].keys() <= result[part][0].keys() for part in ("workers", "memories"))


def test_raw_samples_and_the_platform_fitted_to_them(bench, stored):
    bench.run("calibrate", "--samples", stored / "node.samples", "--out=fitted.yaml")
    bench.write("g.yaml", {"format": 1, "tasks": [{"kernel": "gemm", "shape": "960x960x960"}]})
    for platform in ("fitted.yaml", stored / "calibrated.yaml"):
        assert bench.simulate("g.yaml", "--platform", platform)["workers"][0]["executing_s"] == pytest.approx(750e-6)
