"""Closed forms for training on many GPUs: traffic, memory and bubbles."""

import json
from collections import Counter

import pytest
from small_transformer import FFN, HIDDEN, LAYERS, MODEL, SEQUENCE, VOCABULARY, WHOLE, train

BLOCK = 4 * HIDDEN**2 + 3 * HIDDEN * FFN + 2 * HIDDEN
PARAMETERS = LAYERS * BLOCK + 2 * VOCABULARY * HIDDEN + HIDDEN
ACTIVATION_BYTES = 2 * SEQUENCE * HIDDEN


def calls(bench, options, rank=0, model=MODEL):
    """The kinds and sizes of one rank's collectives in one step."""
    bench.run("export", "--workload", f"{model},warmup=0,{options}", "--out=graph.json", "--force")
    tasks = json.loads((bench.folder / "graph.json").read_text())["tasks"]
    own = [task["collective"] for task in tasks if "collective" in task and task["rank"] == rank]
    return Counter((call["kind"], int(call["size"].removesuffix("B"))) for call in own)


def total_bytes(counts, kind):
    return sum(size * count for (own, size), count in counts.items() if own == kind)


@pytest.mark.parametrize(
    ("sharding", "weights", "gradients", "state"),
    [("none", 2, 2, 12), ("zero1", 2, 2, 12 / 4), ("zero2", 2, 2 / 4, 12 / 4), ("zero3", 2 / 4, 2 / 4, 12 / 4)],
)
def test_zero_keeps_the_bytes_for_each_parameter_of_its_paper(bench, sharding, weights, gradients, state):
    layers = 64
    parameters = PARAMETERS + (layers - LAYERS) * BLOCK
    model = MODEL.replace(f"layers={LAYERS}", f"layers={layers}")
    result = train(bench, f"replicas=4,batch=8,sharding={sharding}", "--runtime=llmq", model=f"{model},state=fp32")
    memory = result["training"]["memory"]
    assert result["parameters"] == parameters
    assert memory["optimizer_state_bytes"] == state * parameters
    # A few blocks, and the output layer, are whole while they are in use.
    assert 0 <= memory["weights_bytes"] - weights * parameters <= 2 * (2 * BLOCK + (VOCABULARY + 1) * HIDDEN)
    assert 0 <= memory["gradients_bytes"] - gradients * parameters <= 4 * 2 * BLOCK


@pytest.mark.parametrize(
    ("sharding", "all_reduce", "reduce_scatter", "all_gather"),
    [("none", 1, 0, 0), ("zero1", 0, 1, 1), ("zero2", 0, 3, 1)],
)
def test_zero_moves_the_model_so_many_times_in_three_micro_batches(
    bench, sharding, all_reduce, reduce_scatter, all_gather
):
    counts = calls(bench, f"replicas=4,batch=12,sharding={sharding}")
    times = [total_bytes(counts, kind) / (2 * PARAMETERS) for kind in ("all_reduce", "reduce_scatter", "all_gather")]
    assert times == [all_reduce, reduce_scatter, all_gather]


def test_fsdp_gathers_each_block_on_both_ways_and_scatters_its_gradients(bench):
    counts = calls(bench, "replicas=4,batch=4,sharding=fsdp,gradient_precision=fp32")
    # The last block is still there when the backward pass begins.
    assert counts["all_gather", 2 * BLOCK] == 2 * LAYERS - 1
    assert (counts["reduce_scatter", 4 * BLOCK], total_bytes(counts, "reduce_scatter")) == (LAYERS, 4 * PARAMETERS)


def test_a_prefetch_hides_the_gathers(bench):
    def exposed_s(prefetch):
        result = bench.train(f"llama3-8b:layers=8,sharding=fsdp,prefetch={prefetch}", platform="dgx-h100")
        return result["training"]["parts"]["communication_s"]

    gather_s = 2 * 218e6 * 7 / 8 / 360e9
    assert exposed_s(0) - exposed_s(1) >= 15 * gather_s


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"all_reduce": 4 * LAYERS + 2}),
        ("recompute=full,checkpoints=reentrant", {"all_reduce": 6 * LAYERS + 2}),
        ("sequence_parallel=true", {"reduce_scatter": 4 * LAYERS + 2, "all_gather": 6 * LAYERS + 3}),
        ("sequence_parallel=true,regather=false", {"reduce_scatter": 4 * LAYERS + 2, "all_gather": 4 * LAYERS + 2}),
    ],
)
def test_a_tensor_group_has_megatrons_collectives(bench, options, expected):
    counts = calls(bench, f"tensor=4,batch=1,{options}")
    assert {kind: count for (kind, size), count in counts.items() if size == ACTIVATION_BYTES} == expected
    assert {call: count for call, count in counts.items() if call[1] != ACTIVATION_BYTES} == {
        ("all_reduce", 4 * SEQUENCE): 3
    }


@pytest.mark.parametrize("options", ["", "attention=unfused", "kernels=eager,kv_heads=4", "family=bert", "experts=4"])
def test_a_tensor_group_does_the_products_of_one_gpu(bench, options):
    def flops(tensor):
        costs = bench.costs(f"{MODEL},batch=2,tensor={tensor},{options}", platform="dgx-a100")
        products = ("dense", "attention", "matmul", "experts")
        return sum(cost["calls"] * cost["flops"] for cost in costs if cost["kernel"].startswith(products))

    assert flops(4) == pytest.approx(flops(1), rel=0.002)


@pytest.mark.parametrize(("tensor", "sequence_parallel"), [(1, False), (4, False), (4, True)])
def test_a_blocks_activations_follow_korthikanti_and_others(bench, tensor, sequence_parallel):
    def activations_bytes(layers):
        options = "family=gpt,attention=unfused,dropout=true,batch=1,optimizer=none"
        options += f",tensor={tensor},sequence_parallel={sequence_parallel}"
        model = f"transformer:layers={layers},hidden=64,heads=8,vocabulary=32768,sequence=2048"
        return train(bench, options, model=model)["training"]["memory"]["activations_bytes"]

    scores = 5 * 8 * 2048 / 64
    expected = 2048 * 64 * ((34 + scores) / tensor if sequence_parallel else 10 + (24 + scores) / tensor)
    assert (activations_bytes(6) - activations_bytes(2)) / 4 == pytest.approx(expected, rel=1e-3)


def test_the_vocabulary_is_padded_and_the_parameters_are_the_models(bench):
    workload = MODEL.replace(str(VOCABULARY), "50257") + ",tensor=8,batch=1"
    shapes = {cost["shape"] for cost in bench.costs(workload, platform="dgx-a100") if cost["kernel"] == "dense_forward"}
    assert f"{SEQUENCE}x{51200 // 8}x{HIDDEN}" in shapes
    assert bench.train(workload, platform="dgx-a100")["parameters"] == PARAMETERS + 2 * HIDDEN * (50257 - VOCABULARY)


def test_experts_swap_their_rows_and_each_rank_keeps_its_own(bench):
    options = "experts=8,replicas=8,expert_parallel=4,batch=8"
    counts = calls(bench, options)
    experts = LAYERS * 8 * 3 * HIDDEN * FFN
    shared = PARAMETERS - LAYERS * (3 * HIDDEN * FFN - 8 * HIDDEN)
    assert counts["all_to_all", 2 * ACTIVATION_BYTES] == 4 * LAYERS
    assert total_bytes(counts, "all_reduce") == 2 * (shared + experts / 4)
    result = train(bench, options)
    assert result["training"]["memory"]["weights_bytes"] == 2 * (shared + experts / 4)
    assert any("closed forms only" in warning for warning in result["warnings"])


def ideal_pipeline(bench, stages, options):
    """Each dense layer takes 1 s forward and 2 s back, and nothing else takes time."""
    times = {"dense_forward": "1s", "dense_weights": "2s", "dense_backward": "0s"}
    links = {"link": {"bandwidth": "1PB/s"}, "peer_link": {"bandwidth": "1PB/s"}}
    gpu = {"kind": "gpu", "count": stages, "memory": "1GB", "peak": "1000PFLOP/s"} | links
    kernels = {name: {"gpu": [{"shape": "1x1000x1000", "time": time}]} for name, time in times.items()}
    bench.write("p.yaml", {"format": 1, "devices": {"gpu": gpu}, "kernels": kernels})
    bench.write("r.yaml", {"format": 1, "program_order": True})
    bench.write(
        "net.yaml", {"format": 1, "input": 1000, "layers": [{"type": "dense", "outputs": 1000, "bias": False}] * 24}
    )
    return bench.train(f"net.yaml:stages={stages},microbatch=1,{options}", "--runtime=r.yaml", platform="p.yaml")[
        "training"
    ]


@pytest.mark.parametrize("simulated", ["all", "fewest"])
@pytest.mark.parametrize("schedule", ["1f1b", "gpipe"])
@pytest.mark.parametrize(
    ("stages", "interleave", "microbatches"), [(4, 1, 7), (4, 2, 4), (4, 3, 16), (2, 4, 6), (3, 2, 10)]
)
def test_the_interleaved_bubble_matches_its_closed_form(bench, simulated, schedule, stages, interleave, microbatches):
    training = ideal_pipeline(
        bench,
        stages,
        f"interleave={interleave},batch={microbatches},schedule={schedule},simulated_microbatches={simulated}",
    )
    compute_s = microbatches * 3 * 24 / stages
    bubble_s = compute_s * (stages - 1) / (interleave * microbatches)
    assert training["step_s"] == pytest.approx(compute_s + bubble_s, rel=1e-6)
    for rank in training["ranks"]:
        assert list(rank["parts"].values()) == pytest.approx([compute_s, 0, bubble_s, 0], abs=1e-4)


def test_the_slowest_of_uneven_stages_sets_the_pace(bench):
    training = ideal_pipeline(bench, 3, "stage_blocks=7+7+10,batch=20")
    assert training["step_s"] == pytest.approx(3 * 14 + 20 * 3 * 10, rel=1e-6)


@pytest.mark.parametrize(("cut", "blocks"), [("even", [3, 3, 2]), ("1+7+0", [1, 7, 0])])
def test_stages_keep_whole_blocks(bench, cut, blocks):
    ranks = train(bench, f"stages=3,stage_blocks={cut},batch=3")["training"]["ranks"]
    ends = [VOCABULARY * HIDDEN, 0, VOCABULARY * HIDDEN + HIDDEN]
    assert [rank["memory"]["weights_bytes"] for rank in ranks] == [
        2 * (count * BLOCK + end) for count, end in zip(blocks, ends, strict=True)
    ]


def test_tied_weights_are_summed_between_the_first_stage_and_the_last(bench):
    counts = calls(bench, "stages=4,tied=true,batch=5", rank=3)
    assert counts == {
        ("all_reduce", 2 * VOCABULARY * HIDDEN): 1,
        ("send", ACTIVATION_BYTES): 5,
        ("receive", ACTIVATION_BYTES): 5,
    }


def test_a_tensor_group_sends_its_copies_in_parts(bench):
    assert calls(bench, "stages=2,tensor=4,batch=1")["send", ACTIVATION_BYTES // 4] == 1


@pytest.mark.parametrize(
    ("options", "uploads", "downloads", "on_host"),
    [
        ("offload=optimizer", 2, 2, 28),
        ("offload=optimizer,update=gpu", 12, 12, 0),
        ("offload=momentum", 4, 4, 0),
        ("offload=gradients", 2, 2, 0),
        ("offload=optimizer+gradients,replicas=4,sharding=zero2", 2 / 4, 2 / 4, 28 / 4),
    ],
)
def test_an_offload_moves_so_many_bytes_for_each_parameter(bench, options, uploads, downloads, on_host):
    counts = calls(bench, f"batch={4 if 'replicas' in options else 1},{options}")
    moved = [total_bytes(counts, kind) / PARAMETERS for kind in ("upload", "download", "host_update")]
    assert moved == [uploads, downloads, on_host]


def test_offloaded_things_leave_the_gpu_and_the_hosts_cores_update(bench):
    def run(offload):
        return bench.train(f"llama3-1b:layers=32,vocabulary=1024,batch=2,offload={offload}")

    plain, everything = run("none"), run("optimizer+weights+gradients+activations")
    for kind in ("weights", "gradients", "optimizer_state", "activations"):
        assert everything["training"]["memory"][f"{kind}_bytes"] < plain["training"]["memory"][f"{kind}_bytes"] / 5
    # Fifteen cores, each at 80% of 10 GB/s, pass over seven values of fp32.
    assert everything["workers"][1]["executing_s"] == pytest.approx(28 * plain["parameters"] / 120e9, rel=0.01)
    assert everything["memories"][0]["peak_bytes"] > 16 * plain["parameters"]


def test_a_prefetch_counts_a_block_and_its_experts_as_one(bench):
    def exposed_s(prefetch):
        options = f"expert_parallel=2,sharding=fsdp,prefetch={prefetch}"
        return bench.train(f"mixtral-8x7b:layers=6,{options}", platform="dgx-h100")["training"]["parts"][
            "communication_s"
        ]

    # A block computes for longer than the next one's gathers take, so looking further ahead can hide little more.
    assert exposed_s(1) - exposed_s(3) < (exposed_s(0) - exposed_s(3)) / 5


@pytest.mark.parametrize("simulated", ["simulated_ranks=fewest", WHOLE])
@pytest.mark.parametrize("options", ["sharding=zero2", "sharding=fsdp", "experts=8,expert_parallel=4"])
def test_replicas_that_meet_in_every_micro_batch_pad_their_batch(bench, options, simulated):
    short, full = (train(bench, f"{options},{simulated},batch={batch}")["training"] for batch in (12, 16))
    assert short["step_s"] == pytest.approx(full["step_s"])
    for rate in ("samples_per_s", "mfu"):
        assert short[rate] == pytest.approx(full[rate] * 12 / 16)


@pytest.mark.parametrize("options", ["warmup=0", "simulated_ranks=all", "stages=2"])
def test_host_ram_holds_no_weights_or_state_unless_they_are_offloaded(bench, options):
    result = train(bench, f"sharding=fsdp,{options}", f"--set=memory={PARAMETERS}B")
    assert result["memories"][0]["peak_bytes"] < PARAMETERS / 10


@pytest.mark.parametrize("simulated", ["fewest", "all"])
def test_host_ram_must_hold_the_offloaded_state_and_the_gradients_on_their_way(bench, simulated):
    def run(bytes_per_parameter, status):
        workload = f"llama3-1b:sharding=fsdp,offload=optimizer,simulated_ranks={simulated}"
        return bench.run(
            "run",
            "--platform=dgx-h100",
            f"--workload={workload}",
            f"--set=memory={bytes_per_parameter * 1.236}GB",
            status=status,
        )

    assert "host RAM" in run(12.5, status=3)
    run(14.1, status=0)


def test_a_host_that_waits_for_its_inputs_cannot_run_ahead(bench):
    def step_s(waits):
        settings = [f"--set=runtime.host_waits_for_inputs={waits}", "--set=runtime.microbatch_overhead=10ms"]
        return bench.train("llama3-1b:batch=4", *settings)["training"]["step_s"]

    assert step_s(True) - step_s(False) == pytest.approx(3 * 10e-3, rel=0.05)


def test_a_runtime_slows_its_kernels_and_sets_options_unless_the_run_does(bench):
    slowdowns = {"products": 2, "dense_weights": 3}
    bench.write(
        "r.yaml",
        {"format": 1, "base": "pytorch", "kernel_slowdowns": slowdowns, "training_options": {"attention": "flash2"}},
    )

    def times_s(options, runtime):
        costs = bench.costs(f"{MODEL},{options}", f"--runtime={runtime}", "--set=devices.gpu.power_model=null")
        return {(cost["kernel"], cost["shape"]): cost["time_s"] for cost in costs}

    plain, slowed = times_s("attention=flash2", "pytorch"), times_s("", "r.yaml")
    factors = {kernel: round(slowed[kernel, shape] / time_s, 6) for (kernel, shape), time_s in plain.items()}
    assert {kernel: factor for kernel, factor in factors.items() if factor != 1} == {
        "dense_forward": 2,
        "dense_backward": 2,
        "dense_weights": 3,
    }
    assert "attention_forward" in {kernel for kernel, _ in times_s("attention=fused", "r.yaml")}


@pytest.mark.parametrize(
    ("workload", "cause"),
    [
        ("llama3-8b:tensor=3,replicas=2", "tensor=2,stages=1,replicas=3 and tensor=4"),
        ("llama3-8b:stages=3,sharding=fsdp", "tensor=1,stages=2,replicas=4 and tensor=1,stages=4,replicas=2"),
        ("llama3-8b:tensor=4,replicas=4", "the plan has 16 ranks and the platform 8"),
        ("mixtral-8x7b:expert_parallel=3", "expert_parallel=2 and expert_parallel=4"),
        ("mixtral-8x7b:experts=6,expert_parallel=4", "does not divide the 6 experts"),
        ("llama3-8b:expert_parallel=2", "no experts"),
        ("llama3-8b:sharding=zero4", "did you mean 'zero1'"),
        ("llama3-8b:interleave=2", "needs the option stages"),
        ("llama3-8b:sequence_parallel=true", "needs the option tensor"),
        ("resnet50:tensor=2,sequence_parallel=true", "no sequences"),
        ("llama3-8b:stages=2,stage_blocks=20+20", "add up to 40"),
        ("llama3-8b:stages=2,stage_blocks=0+32", "only the last stage"),
        ("llama3-8b:update=cpu", "needs offload=optimizer"),
        ("llama3-8b:offload=optimiser", "optimizer"),
    ],
)
def test_a_plan_that_cannot_be_is_refused_with_its_cause(bench, workload, cause):
    assert cause in bench.run("run", "--platform=dgx-a100", "--workload", workload, status=2)


@pytest.mark.parametrize(
    "workload", ["resnet18:image=32", "mlp:batch=128", "vgg16:image=32", "gpt2:layers=2,requests=3"]
)
def test_any_network_of_layers_can_be_split(bench, workload):
    one, four = (bench.train(f"{workload},tensor={tensor},stages=2", platform="dgx-a100") for tensor in (1, 4))
    assert four["parameters"] == one["parameters"] and four["flops"] == pytest.approx(one["flops"], rel=0.1)
    assert four["memories"][1]["peak_bytes"] < one["memories"][1]["peak_bytes"]
