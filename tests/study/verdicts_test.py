"""Verdicts that do not mislead."""

import json
import re

import pytest

GPU = {"kind": "gpu", "memory": "1GB", "link": {"bandwidth": "1GB/s"}}


def compare(bench, platform, workload, schedulers, *more):
    choice = [
        "compare",
        "--platform",
        platform,
        "--workload",
        workload,
        *(f"--scheduler={name}" for name in schedulers),
    ]
    return json.loads(bench.run(*choice, *more, "--json")), bench.run(*choice, *more)


def test_no_scheduler_wins_when_ranks_bypass_them(bench):
    case = (bench, "v100", "resnet50:batch=32,replicas=1")
    more = ("--set=devices.gpu.memory=2GiB", "--runs=4")
    verdict = compare(*case, ["dmdas", "lws", "darts"], *more)[0]["makespan_verdict"]
    assert verdict["winner"] is None and "darts" not in verdict["text"]
    assert all(words in verdict["text"] for words in ("bypass the scheduler", "eviction luf", "eviction starpu"))
    assert "nothing else differs" in compare(*case, ["dmdas", "darts"], *more, "--eviction=lru")[1]


@pytest.fixture
def slow_ws(bench):
    runtime = {"scheduler_overheads": {"ws": "11s"}}
    bench.write(
        "p.yaml", {"format": 1, "devices": {"gpu": GPU, "cpu": {"kind": "cpu", "count": 9}}, "runtime": runtime}
    )
    bench.write("g.yaml", {"format": 1, "tasks": [{"time": {"gpu": "1s"}}]})
    return bench, "p.yaml", "g.yaml"


def test_tied_leaders_still_beat_the_rest(slow_ws):
    result, printed = compare(*slow_ws, ["eager", "ws", "prio"])
    assert re.match(r"eager and prio lead, with at least 91\.\d% less time than ws", result["makespan_verdict"]["text"])
    assert result["makespan_verdict"]["winner"] is None
    assert re.search(r"eager +gpu +100\.0%", printed)


def test_a_far_worse_mean_is_not_tied_in_silence(bench):
    case = (bench, "mirage", "cholesky:tiles=8", ["dmdas", "random"], "--noise=30%")
    text = compare(*case, "--runs=2")[0]["makespan_verdict"]["text"]
    seeds = re.search(r"the mean of random is .* that of dmdas, and about (\d+) seeds would settle it", text)[1]
    assert compare(*case, f"--runs={seeds}")[0]["makespan_verdict"]["winner"] == "dmdas"


def test_a_service_is_ranked_by_latency(slow_ws):
    bench = slow_ws[0]
    # The last task ends at the same date under both, but under eager the request waits behind another task.
    tasks = [{"time": {"gpu": "1s"}}, {"time": {"gpu": "1s"}, "priority": 1, "answers_request_at": "0s"}]
    bench.write("g.yaml", {"format": 1, "submit_before_start": True, "tasks": tasks})
    result, printed = compare(*slow_ws, ["eager", "prio"])
    assert [entry["latency_s"]["mean"] for entry in result["schedulers"]] == pytest.approx([2, 1], rel=0.02)
    assert [entry["latency_s"]["rank"] for entry in result["schedulers"]] == [2, 1]
    assert result["latency_verdict"]["winner"] == "prio" and "less latency than eager" in printed


def test_the_bound_is_below_every_makespan(bench):
    schedulers = ["eager", "dmdas", "lws"]
    result, printed = compare(bench, "taurus", "wavefront:blocks=24,similarity=100%", schedulers, "--runs=2")
    bounds_s = [entry["lower_bound_s"] for entry in result["schedulers"]]
    assert max(bounds_s) > min(bounds_s) == result["runtimes"][0]["lower_bound_s"]
    figure, unit = re.search(r"lower bound +([\d.]+) (m?s)", printed).groups()
    assert float(figure) / (1000 if unit == "ms" else 1) == pytest.approx(min(bounds_s), rel=1e-3)


def test_training_leads_with_the_step(bench):
    result, printed = compare(bench, "v100", "mlp:steps=4", ["dmdas", "lws"], "--runs=2")
    first = result["schedulers"][0]
    assert first["training"]["step_s"] == first["step_s"]["mean"] == pytest.approx(first["makespan_s"]["mean"] / 4)
    assert re.search("rank +step time +energy per step", printed)


@pytest.mark.parametrize(("options", "differ"), [("", True), (",batch=16", False)])
def test_machines_that_train_on_different_batches_are_not_ranked(bench, options, differ):
    workload = f"llama3-1b:layers=2,sharding=fsdp{options}"
    text = bench.study(
        {"format": 1, "platforms": "dgx-h100", "workloads": [workload], "vary": {"cluster.nodes": [1, 2]}, "runs": 3}
    )
    assert ("is the fastest" in text) != differ
    assert ("a step of 16 samples" in text) == differ
    assert ("different batches" in (bench.folder / "out" / "report.html").read_text()) == differ
