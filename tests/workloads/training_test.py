"""Training gives a steady step of the program that a competent user would write."""

import itertools
import json
import random
from collections import defaultdict

import pytest

# Each dense layer takes 1 s forward and 2 s back, and nothing else takes time. Its weights take 1 s to load.
WEIGHTS_BYTES = 4_000_000
ROWS = {"dense_forward": "1s", "dense_weights": "2s", "dense_backward": "0s"}
GPU = {"kind": "gpu", "memory": "1GB", "peak": "1000PFLOP/s", "link": {"bandwidth": "4MB/s"}}
GPU |= {"idle_power": "10W", "busy_power": "100W"}
SAMPLE_S = 4004 / 4e6
FOUR_V100S = ["--platform=gemini", "--set=devices.cpu.count=0", "--set=devices.gpu.count=4"]


def machine(kind="gpu", count=1, **more):
    group = GPU if kind == "gpu" else {"kind": "cpu", "peak": "1000PFLOP/s"}
    kernels = {name: {kind: [{"shape": "1x1000x1000", "time": time}]} for name, time in ROWS.items()}
    return {"devices": {kind: group | {"count": count}}, "kernels": kernels} | more


def network(bench, options, layers=2):
    dense = {"type": "dense", "outputs": 1000, "bias": False}
    bench.write("net.yaml", {"format": 1, "input": 1000, "layers": [dense] * layers})
    return f"net.yaml:microbatch=1,{options}"


def slices(bench, category="task"):
    events = json.loads((bench.folder / "t.json").read_text())["traceEvents"]
    return sorted((event for event in events if event.get("cat") == category), key=lambda event: event["ts"])


def most_alive(bench):
    """Of the micro-batches, whose tasks are named as in "dense1:forward(0,3)"."""
    spans = defaultdict(list)
    for task in slices(bench):
        if ":forward(" in task["name"] or ":weights(" in task["name"]:
            spans[task["name"].partition("(")[2]] += [task["ts"], task["ts"] + task["dur"]]
    changes = sorted(pair for dates in spans.values() for pair in ((min(dates), 1), (max(dates) - 1, -1)))
    return max(itertools.accumulate(change for _, change in changes))


def test_only_the_counted_steps_count(bench):
    result = bench.case(machine(), network(bench, "batch=1,steps=3"), "--trace=t.json")
    step_s = 6 + SAMPLE_S
    training = result["training"]
    assert (training["step_s"], result["makespan_s"]) == pytest.approx((step_s, 3 * step_s), rel=1e-3)
    assert training["step_energy_j"] == pytest.approx(600, rel=1e-3)
    assert training["samples_per_s"] == pytest.approx(1 / step_s, rel=1e-3)
    assert (result["lower_bound_s"], result["transferred_bytes"], result["loads"]) == (pytest.approx(18), 3 * 4004, 6)
    assert len(slices(bench)) == result["tasks"] + result["merge_tasks"]
    assert slices(bench)[0]["ts"] < 2e6 * SAMPLE_S
    cold = bench.case(machine(), network(bench, "batch=1,steps=3,warmup=0"))
    assert (cold["tasks"], cold["flops"]) == (result["tasks"], result["flops"])
    assert cold["transferred_bytes"] == 3 * 4004 + 2 * WEIGHTS_BYTES
    assert cold["makespan_s"] == pytest.approx(result["makespan_s"] + 2, rel=1e-3)


def test_other_workloads_have_no_training_block(bench):
    assert bench.simulate("cholesky:tiles=2", "--platform=mirage")["training"] is None
    assert bench.simulate("mlp:requests=2", "--platform=mirage")["training"] is None


def test_mfu_and_memory_match_arithmetic(bench):
    gpu = {
        "kind": "gpu",
        "memory": "1GB",
        "peak": "1GFLOP/s",
        "compute_efficiency": "50%",
        "link": {"bandwidth": "1PB/s"},
    }
    workload = network(bench, "batch=4,optimizer=adam,gradients=accumulate")
    result = bench.case({"devices": {"gpu": gpu}}, workload)
    # Five products of 2 MFLOP for each sample; the first layer's input has no gradient.
    assert result["training"]["mfu"] == pytest.approx(4 * 10e6 / 1e9 / result["makespan_s"], rel=1e-2)
    memory = result["training"]["memory"]
    assert [memory[f"{kind}_bytes"] / WEIGHTS_BYTES for kind in ("weights", "gradients", "optimizer_state")] == [
        2,
        2,
        4,
    ]
    assert sum(memory.values()) == result["memories"][1]["peak_bytes"]


@pytest.mark.parametrize("engine", ["starpu", "native"])
def test_the_other_engines_leave_the_warmup_out_too(bench, engine):
    bench.need_engine(engine)
    choice = ["--platform=h100"] if engine == "starpu" else ["--platform=taurus", "--set=devices.cpu.count=1"]
    workload = "mlp:batch=64,microbatch=16,samples=128,epochs=2,warmup=3"
    theirs = bench.simulate(workload, *choice, f"--engine={engine}", "--trace=t.json", scheduler="dmdas")
    cold = bench.simulate(workload.replace("warmup=3", "warmup=0"), *choice, scheduler="dmdas")
    assert (theirs["tasks"], theirs["training"]["steps"]) == (cold["tasks"], 4)
    assert len(slices(bench)) == cold["tasks"] and slices(bench)[0]["ts"] >= 0
    assert max(task["ts"] + task["dur"] for task in slices(bench)) == pytest.approx(1e6 * theirs["makespan_s"], abs=1)
    assert theirs["lower_bound_s"] <= theirs["makespan_s"]


def test_the_engines_agree_on_a_steady_step(bench):
    bench.need_engine("starpu")
    workload = "resnet50:batch=128,microbatch=32,samples=256,epochs=2"
    ours, theirs = (bench.simulate(workload, "--platform=v100", f"--engine={name}") for name in ("simgrid", "starpu"))
    assert ours["training"]["step_s"] == pytest.approx(theirs["training"]["step_s"], rel=0.02)
    # The inputs and the labels of 16 micro-batches, and no weights.
    assert ours["loads"] == theirs["loads"] == 32


def test_a_first_request_does_not_wait_for_the_weights(bench):
    def latency_s(options):
        return bench.case(machine(count=2), network(bench, options))["requests"]["max_latency_s"]

    assert latency_s("requests=2,interval=100s,replicas=2") == pytest.approx(2, rel=1e-2)
    assert latency_s("requests=2,interval=100s,replicas=2,warmup=0") == pytest.approx(4, rel=1e-2)


def test_a_cluster_starts_its_clock_once_every_node_is_warm(bench):
    nodes = machine(cluster={"nodes": 2, "network": {"bandwidth": "1PB/s"}})
    result = bench.case(nodes, network(bench, "batch=1,stages=2,steps=2"), "--trace=t.json")
    assert result["makespan_s"] == pytest.approx(12, rel=1e-2)
    assert result["network_bytes"] == 2 * 2 * 4000
    assert slices(bench)[0]["ts"] < 2e6 * SAMPLE_S


@pytest.mark.parametrize(
    ("kind", "count", "options", "alive"),
    [
        ("gpu", 1, "", 1),
        ("gpu", 3, "", 3),
        ("cpu", 4, "", 4),
        ("gpu", 4, "replicas=2", 2),
        ("gpu", 3, "stages=2", 2),
        ("gpu", 3, "stages=2,schedule=gpipe", 12),
        ("gpu", 1, "order=layer", 12),
        ("gpu", 1, "in_flight=all", 12),
        ("gpu", 1, "order=layer,in_flight=5", 5),
        ("cpu", 4, "in_flight=2", 2),
        ("gpu", 4, "replicas=1,in_flight=3", 3),
    ],
)
def test_micro_batches_in_flight(bench, kind, count, options, alive):
    platform = machine(kind, count)
    workload = network(bench, f"batch=12,{options}")
    result = bench.case(platform, workload, "--trace=t.json", scheduler="prio")
    assert most_alive(bench) == alive
    # The limit follows from the machine, so an export must keep what it needs.
    bench.run("export", "--workload", workload, "--out=exported.yaml")
    assert bench.case(platform, "exported.yaml", scheduler="prio")["training"] == result["training"]


@pytest.mark.parametrize("seed", range(12))
def test_no_scheduler_exceeds_the_limit_or_stalls(bench, seed):
    draw = random.Random(seed)
    limit, pauses = draw.randint(1, 4), draw.random() < 0.5
    options = f"batch={draw.randint(4, 9)},steps=2,in_flight={limit},warmup={draw.randint(0, 2)}"
    options += f",order={draw.choice(['layer', 'microbatch'])},gradients={draw.choice(['reduce', 'accumulate'])}"
    platform = machine(draw.choice(["cpu", "gpu"]), draw.randint(1, 4), runtime={"application_pauses": pauses})
    for scheduler in ("eager", "lws", "dmdas", "heft", "mheft", "metis", "hfp", "darts", "heteroprio"):
        result = bench.case(platform, network(bench, options, 3), "--trace=t.json", scheduler=scheduler)
        assert most_alive(bench) <= limit and result["lower_bound_s"] <= result["makespan_s"]


@pytest.mark.parametrize("platform", ["v100", "h100"])
@pytest.mark.parametrize(("model", "samples"), [("resnet50", 256), ("vgg16", 192), ("gpt2", 16)])
def test_accumulation_saves_memory_and_stays_near_the_bound(bench, platform, model, samples):
    one, many = (
        bench.simulate(
            f"{model}:batch={count * samples},microbatch={samples}", "--platform", platform, scheduler="dmdas"
        )
        for count in (1, 16)
    )
    assert many["training"]["step_s"] <= 17 * one["training"]["step_s"]
    assert many["memories"][1]["peak_bytes"] <= 1.1 * one["memories"][1]["peak_bytes"] + 4 * one["parameters"]
    assert all(result["makespan_s"] <= 1.25 * result["lower_bound_s"] for result in (one, many))


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_a_rank_keeps_program_order_at_any_depth(bench, depth):
    workload = "resnet50:batch=256,microbatch=32,replicas=4"
    settings = ["--set=devices.gpu.memory=4GiB", f"--set=runtime.pipeline_depth={depth}"]
    result = bench.simulate(workload, *FOUR_V100S, *settings, "--trace=t.json")
    assert (most_alive(bench), result["evictions"], result["scheduled_tasks"]) == (4, 0, 0)
    assert result["makespan_s"] < 1.25 * result["lower_bound_s"]


def test_one_step_is_as_long_as_each_of_five(bench):
    workload = "gpt2:batch=96,microbatch=12,replicas=8,precision=bf16"
    one, five = (bench.simulate(f"{workload},steps={steps}", "--platform=dgx-a100")["training"] for steps in (1, 5))
    assert one["step_s"] == pytest.approx(five["step_s"], rel=0.01)
    assert one["memory"] == five["memory"]
    assert one["tokens_per_s"] == pytest.approx(96 * 1024 / one["step_s"])


@pytest.mark.parametrize(("option", "gpus"), [("replicas=1", 1), ("stages=1", 1), ("replicas=2", 2), ("", 4)])
def test_an_explicit_one_means_one_gpu(bench, option, gpus):
    result = bench.case(machine(count=4), network(bench, f"batch=8,{option}"))
    assert sum(worker["executing_s"] > 1 for worker in result["workers"]) == gpus


def test_a_long_run_is_extrapolated_and_says_so(bench):
    result = bench.case(machine(), network(bench, "batch=2,samples=1281167,epochs=90"))
    assert (result["training"]["steps"], result["training"]["extrapolated"]) == (90 * 640584, True)
    assert result["makespan_s"] == pytest.approx(90 * 1281167 * 6, rel=1e-3)
    assert result["energy_j"] == pytest.approx(90 * 1281167 * 600, rel=1e-3)
    assert result["workers"][0]["executing_s"] == pytest.approx(90 * 1281167 * 6)
    assert "extrapolated" in result["warnings"][-1]


def test_a_relu_overwrites_its_input(bench):
    def activations_bytes(activation):
        layers = [{"type": "dense", "outputs": 1000}, {"type": activation}] * 20
        bench.write("net.yaml", {"format": 1, "input": 1000, "layers": layers})
        return bench.case(machine(), "net.yaml:batch=1")["training"]["memory"]["activations_bytes"]

    # A GELU's backward pass needs its input.
    assert activations_bytes("gelu") - activations_bytes("relu") == pytest.approx(20 * 4000, rel=0.1)


def test_a_v100_has_tensor_cores(bench):
    single, half = (bench.simulate(f"gpt2:precision={name}", "--platform=v100") for name in ("fp32", "fp16"))
    assert 2.5 < single["makespan_s"] / half["makespan_s"] < 4
    # NVIDIA's DeepLearningExamples report 221 ms.
    resnet = bench.simulate("resnet50:batch=256,microbatch=256,precision=fp16", "--platform=v100")
    assert resnet["training"]["step_s"] == pytest.approx(0.221, rel=0.1)


@pytest.mark.parametrize("scheduler", ["dmdas", "heft", "darts"])
def test_inference_runs_on_the_other_engines(bench, scheduler):
    bench.need_engine("starpu")
    workload = "resnet18:requests=5,interval=50ms,arrivals=regular"
    ours, theirs = (
        bench.simulate(workload, "--platform=v100", f"--engine={name}", scheduler=scheduler)
        for name in ("simgrid", "starpu")
    )
    assert (ours["tasks"], ours["loads"]) == (theirs["tasks"], theirs["loads"])
    assert ours["requests"]["mean_latency_s"] == pytest.approx(theirs["requests"]["mean_latency_s"], rel=0.1)
    choice = ["--platform=taurus", "--set=devices.cpu.count=1", "--engine=native"]
    real = bench.simulate("mlp:requests=3,interval=20ms,arrivals=regular", *choice, scheduler=scheduler)
    assert real["requests"]["count"] == 3 and 0 < real["requests"]["max_latency_s"] <= real["makespan_s"]
