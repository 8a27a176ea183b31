"""The example studies in a small form."""

import re
import shutil
from pathlib import Path

import pytest

STUDIES = Path(__file__).resolve().parents[2] / "examples" / "studies"
SMALLER = {
    r"runs: \d+": "runs: 2",
    "samples=8192,epochs=5": "samples=256,epochs=1",
    "steps=2": "steps=1",
    "tiles=32": "tiles=12",
}


@pytest.mark.parametrize(
    "name", sorted(path.name for path in STUDIES.glob("*.yaml") if "schedulers:" in path.read_text())
)
def test_an_example_study_runs(bench, name):
    shutil.copytree(STUDIES, bench.folder, dirs_exist_ok=True)
    text = (STUDIES / name).read_text()
    for pattern, smaller in SMALLER.items():
        text = re.sub(pattern, smaller, text)
    bench.study(text)
    for row in bench.rows():
        assert float(row["makespan_s"]) >= float(row["lower_bound_s"]) > 0
        assert float(row["energy_j"]) > 0


def summary_of(bench, name):
    bench.run("study", STUDIES / name, "--out", "out")
    return bench.rows("out/summary.csv")


def test_gamma_trades_time_for_energy(bench):
    rows = summary_of(bench, "time-and-energy.yaml")
    times_s, energies_j = ([float(row[figure]) for row in rows] for figure in ("makespan_s", "energy_j"))
    assert times_s == sorted(times_s) and times_s[-1] > 1.2 * times_s[0]
    assert energies_j == sorted(energies_j, reverse=True) and energies_j[-1] < 0.8 * energies_j[0]


def means(bench, name, *keys, figure="makespan_s"):
    return {tuple(row[key] for key in keys): float(row[figure]) for row in summary_of(bench, name)}


def test_a_stencil_on_a_pi_gains_from_nodes_and_not_from_cores(bench):
    times_s = means(bench, "pi-stencil.yaml", "platform", "cluster.nodes", "devices.cpu.count")
    for board in ("pi3b", "pi3b-plus", "pi4b"):
        assert times_s[board, "1", "4"] == pytest.approx(times_s[board, "1", "2"], rel=0.01)
        assert times_s[board, "8", "2"] < times_s[board, "1", "2"] / 7


def test_cores_beside_the_gpu_beat_the_gpu_alone(bench):
    times_s = means(bench, "cpu-gpu-partition.yaml", "scheduler", "devices.cpu.count")
    alone_s = min(time_s for key, time_s in times_s.items() if key[1] == "0")
    assert min(time_s for key, time_s in times_s.items() if key[1] == "9") < 0.8 * alone_s
    assert times_s["metis", "9"] < alone_s


def test_the_best_scheduler_for_a_wavefront_changes_with_similarity(bench):
    rows = [row for row in summary_of(bench, "wavefront.yaml") if row["platform"] == "taurus"]
    winners = [(row["workload.similarity"], row["scheduler"]) for row in rows if row["makespan_rank"] == "1"]
    assert winners == [("0", "eager"), ("0.5", "dmdas"), ("1", "dmdas")]


def test_reading_ahead_hides_the_disk_in_rtm(bench):
    times_s = means(bench, "out-of-core.yaml", "eviction", "memory", "disk.read_ahead")
    in_core_s = times_s["lru", str(4 << 30), "0"]
    assert times_s["lru", str(1 << 30), "100"] < 1.01 * in_core_s < 1.15 * in_core_s < times_s["lru", str(1 << 30), "0"]


def test_tasks_that_unfold_can_beat_both_tile_sizes(bench):
    large_s, small_s, unfolding_s, *_ = means(bench, "hierarchical.yaml", "platform", "workload").values()
    assert unfolding_s < 0.95 * min(large_s, small_s)
