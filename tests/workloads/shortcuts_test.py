"""Ranks and micro-batches that are simulated once, against the whole simulation."""

import random
import statistics

import pytest
from small_transformer import MODEL, WHOLE, train


def random_plan(draw):
    stages, tensor, replicas = draw.choice([1, 2, 4]), draw.choice([1, 2, 4]), draw.choice([1, 2, 4])
    options = {"stages": stages, "tensor": tensor, "replicas": replicas, "batch": replicas * draw.randint(1, 11)}
    options |= {
        "interleave": draw.choice([1, 2]),
        "schedule": draw.choice(["1f1b", "gpipe"]),
        "tied": draw.choice([True, False]),
    }
    options |= {
        "sharding": draw.choice(["none", "zero1", "zero2", "fsdp"]),
        "sequence_parallel": draw.choice([True, False]),
    }
    options |= {
        "offload": draw.choice(["none", "none", "optimizer", "weights+gradients", "activations", "residuals+master"])
    }
    options |= draw.choice(
        [{}, {"recompute": "full"}, {"loss_chunks": 2}, {"lora": 8}, {"freeze": 5}, {"precision": "fp8"}]
    )
    options |= draw.choice([{}, {"experts": 4, "expert_parallel": draw.choice([1, replicas])}])
    return ",".join(f"{name}={value}" for name, value in options.items()), -(-stages * tensor * replicas // 8)


@pytest.mark.parametrize("seed", range(24))
def test_simulating_like_ranks_and_micro_batches_once_agrees_with_simulating_all(bench, seed):
    draw = random.Random(seed)
    options, nodes = random_plan(draw)
    model = draw.choice([MODEL, "llama3-1b:layers=8,vocabulary=8192,sequence=2048,microbatch=1"])
    settings = [f"--set=cluster.nodes={nodes}", f"--set=cluster.network.cards={draw.choice([2, 8])}"]
    settings.append(f"--runtime={draw.choice(['pytorch', 'megatron-deepspeed', 'nanotron'])}")
    ways = ("simulated_microbatches=fewest", "simulated_microbatches=all", WHOLE)
    repeated, folded, whole = (train(bench, f"{options},{way}", *settings, model=model) for way in ways)
    assert whole["training"]["simulated_ranks"] == len(folded["training"]["ranks"])
    assert f"stages={folded['training']['simulated_ranks']}," in options
    assert folded["training"]["repeated_passes"] == 0
    # A repeated pass does not see what the pass before it left under way.
    for result, tolerance in ((folded, 0.001), (repeated, 0.02)):
        training = result["training"]
        assert result["lower_bound_s"] <= result["makespan_s"]
        for figure in ("makespan_s", "energy_j", "transferred_bytes", "network_bytes", "tasks", "flops"):
            assert result[figure] == pytest.approx(whole[figure], rel=tolerance), figure
        assert training["mfu"] == pytest.approx(whole["training"]["mfu"], rel=tolerance)
        for rank, same in zip(training["ranks"], whole["training"]["ranks"], strict=True):
            assert sum(rank["parts"].values()) == pytest.approx(training["step_s"])
            assert sum(rank["memory"].values()) == pytest.approx(sum(same["memory"].values()), rel=0.05)


@pytest.mark.parametrize("options", ["sharding=zero2", "sharding=fsdp,tensor=8,interleave=2,batch=96"])
def test_the_shortcuts_hold_where_collectives_and_sends_crowd_a_slow_network(bench, options):
    settings = ["--set=cluster.nodes=4", "--set=cluster.network.bandwidth=25Gbit/s"]
    model = "llama3-1b:layers=8,vocabulary=8192,stages=2"
    short, whole = (train(bench, options + more, *settings, model=model) for more in ("", f",{WHOLE}"))
    assert short["training"]["simulated_ranks"] == 2
    assert short["makespan_s"] == pytest.approx(whole["makespan_s"], rel=0.001)


@pytest.mark.parametrize("seed", range(100, 108))
def test_any_plan_runs_under_a_scheduler_and_its_export_runs_the_same(bench, seed):
    options, nodes = random_plan(random.Random(seed))
    settings = ["--platform=dgx-a100", f"--set=cluster.nodes={nodes}", "--set=devices.cpu.count=2"]
    workload = f"{MODEL},warmup=1,{options}"
    bench.run("export", "--workload", workload, "--out=copy.json")
    assert bench.simulate("copy.json", *settings)["training"] == bench.simulate(workload, *settings)["training"]


@pytest.mark.parametrize(
    "options", ["tensor=8,batch=2", "replicas=16,batch=16,sharding=fsdp", "tensor=2,stages=2,replicas=4,batch=16"]
)
def test_stragglers_count_among_ranks_that_are_simulated_once(bench, options):
    def step_s(more, *noise):
        model = "llama3-8b:layers=4,vocabulary=8192"
        return train(bench, options + more, "--set=cluster.nodes=2", *noise, model=model)["training"]["step_s"]

    quiet_s = step_s("")
    few_s, whole_s = (
        statistics.mean(step_s(more, "--noise=10%", f"--seed={seed}") for seed in range(24))
        for more in ("", f",{WHOLE}")
    )
    assert whole_s > 1.015 * quiet_s and few_s == pytest.approx(whole_s, rel=0.01)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("replicas=16,batch=17", []),
        (
            "replicas=16,batch=16",
            ["--set=cluster.nodes=1", "--set=cluster.other_nodes=[{nodes: 1, set: {devices.gpu.speedup: 0.5}}]"],
        ),
        ("replicas=6,stages=2,batch=12", []),
        ("replicas=16,batch=16", ["--scheduler=eager"]),
    ],
)
def test_ranks_that_differ_are_all_simulated(bench, options, settings):
    training = train(bench, options, "--set=cluster.nodes=2", *settings)["training"]
    assert training["simulated_ranks"] == len(training["ranks"]) > 8


def test_the_summary_says_what_was_simulated_and_where_the_time_went(bench):
    text = bench.run(
        "run", "--platform=dgx-h100", "--set=cluster.nodes=64", "--workload=llama3-70b:tensor=8,stages=4,replicas=all"
    )
    assert all(
        words in text for words in ("4 of the 512 ranks", "passes repeat", "exposed communication", "384 to 511")
    )
