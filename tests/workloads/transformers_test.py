"""Transformers and the passes over their operators, against counts worked out by hand or published."""

import json
import random

import pytest

ROOMY = ["--set=devices.gpu.memory=4TiB"]
LAYERS, HIDDEN, HEADS, KV_HEADS, FFN, VOCABULARY, SEQUENCE = 3, 256, 8, 2, 640, 1024, 128
SMALL = (
    f"transformer:layers={LAYERS},hidden={HIDDEN},heads={HEADS},kv_heads={KV_HEADS},ffn={FFN},"
    f"vocabulary={VOCABULARY},sequence={SEQUENCE},batch=4,microbatch=4"
)
TOKENS = 4 * SEQUENCE
KV_WIDTH = HIDDEN * KV_HEADS // HEADS
BLOCK_MATRICES = 2 * HIDDEN * HIDDEN + 2 * HIDDEN * KV_WIDTH + 3 * HIDDEN * FFN
HEAD = HIDDEN * VOCABULARY
PARAMETERS = LAYERS * (BLOCK_MATRICES + 2 * HIDDEN) + 2 * HEAD + HIDDEN
LLAMA = {"model_type": "llama", "num_hidden_layers": LAYERS, "hidden_size": HIDDEN, "num_attention_heads": HEADS}
LLAMA |= {"num_key_value_heads": KV_HEADS, "intermediate_size": FFN, "vocab_size": VOCABULARY}


def flops(kernels, *names):
    return sum(one["calls"] * one["flops"] for one in kernels if one["kernel"].startswith(names))


def memory(bench, options):
    return bench.train(f"{SMALL},{options}")["training"]["memory"]


def parameters(bench, workload):
    return bench.train(f"{workload}:batch=1,sequence=16,warmup=0", *ROOMY)["parameters"]


# The counts are those of the models' pages on Hugging Face.
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("llama3-1b", 1_235_814_400),
        ("llama3-8b", 8_030_261_248),
        ("llama3-70b", 70_553_706_496),
        ("mixtral-8x7b", 46_702_792_704),
    ],
)
def test_a_named_model_has_its_published_parameters(bench, name, count):
    assert parameters(bench, name) == count


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("llama-3.2-1b", 1_235_814_400),
        ("llama-3-8b", 8_030_261_248),
        ("mixtral-8x7b", 46_702_792_704),
        ("qwen3-0.6b", 596_049_920),
        ("gemma-2-2b", 2_614_341_888),
        ("opt-1.3b", 1_315_758_080),
    ],
)
def test_a_real_config_has_its_published_parameters(bench, samples, name, count):
    assert parameters(bench, samples / "configs" / f"{name}.json") == count


def test_a_config_is_the_same_model_as_its_options(bench):
    bench.write("model/config.json", LLAMA | {"rope_scaling": None, "architectures": ["LlamaForCausalLM"]})
    by_options = bench.train(SMALL)
    assert by_options["parameters"] == PARAMETERS
    for path in ("model", "model/config.json"):
        assert bench.train(f"{path}:sequence={SEQUENCE},batch=4,microbatch=4")["training"] == by_options["training"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"model_type": "mamba", "architectures": ["MambaForCausalLM"]},
            ["'mamba'", "MambaForCausalLM", "dagcast.capture"],
        ),
        ({"hidden_size": "wide"}, ["config.json:4", "hidden_size"]),
        ({"num_key_value_heads": 3}, ["3 does not divide"]),
        ({"hidden_act": "mish"}, ["hidden_act", "mish"]),
    ],
)
def test_a_config_that_cannot_be_built_is_refused_by_its_cause(bench, change, words):
    message = bench.run("run", "--platform=h100", "--workload", bench.write("config.json", LLAMA | change), status=2)
    assert all(word in message for word in words), message


def test_products_take_six_operations_for_each_weight_and_token(bench):
    assert flops(bench.costs(SMALL), "dense") == 6 * TOKENS * (LAYERS * BLOCK_MATRICES + HEAD)


@pytest.mark.parametrize(("causal", "pairs"), [("true", SEQUENCE * (SEQUENCE + 1) // 2), ("false", SEQUENCE**2)])
def test_fused_attention_computes_only_the_pairs_that_its_mask_keeps(bench, causal, pairs):
    assert flops(bench.costs(f"{SMALL},causal={causal}"), "attention_forward") == LAYERS * 4 * 4 * HIDDEN * pairs


def test_a_sliding_window_bounds_the_pairs(bench):
    bench.write("config.json", LLAMA | {"model_type": "mistral", "sliding_window": 16})
    pairs = sum(min(query + 1, 16) for query in range(SEQUENCE))
    kernels = bench.costs(f"config.json:sequence={SEQUENCE},batch=1")
    assert flops(kernels, "attention_forward") == LAYERS * 4 * HIDDEN * pairs


def test_unfused_attention_computes_and_keeps_all_its_scores(bench):
    assert flops(bench.costs(f"{SMALL},attention=unfused"), "matmul") == 3 * LAYERS * 4 * 4 * HIDDEN * SEQUENCE**2
    scores_bytes = LAYERS * 4 * HEADS * SEQUENCE**2 * 2
    unfused, fused = (memory(bench, f"attention={kind},optimizer=none") for kind in ("unfused", "fused"))
    assert scores_bytes <= unfused["activations_bytes"] - fused["activations_bytes"] < 2 * scores_bytes


def test_a_token_pays_only_for_its_own_experts(bench):
    workload = f"{SMALL},experts=8,experts_per_token=2"
    assert flops(bench.costs(workload), "experts") == 6 * TOKENS * LAYERS * 2 * 3 * HIDDEN * FFN
    assert bench.train(workload)["parameters"] == PARAMETERS + LAYERS * (7 * 3 * HIDDEN * FFN + 8 * HIDDEN)


@pytest.mark.parametrize(
    ("options", "weight_bytes", "state_bytes"),
    [
        ("optimizer=adam", 2, 12),
        ("state=bf16", 2, 4),
        ("precision=fp32", 4, 8),
        ("precision=fp8", 2, 12),
        ("optimizer=none", 2, 0),
    ],
)
def test_the_bytes_of_a_parameter(bench, options, weight_bytes, state_bytes):
    held = memory(bench, options)
    assert (held["weights_bytes"], held["optimizer_state_bytes"]) == (
        weight_bytes * PARAMETERS,
        state_bytes * PARAMETERS,
    )


def test_fp8_is_for_the_products_of_the_blocks(bench):
    kernels = [one for one in bench.costs(f"{SMALL},precision=fp8") if one["precision"] == "fp8"]
    assert flops(kernels, "") == 6 * TOKENS * LAYERS * BLOCK_MATRICES


def test_a_gpu_without_fp8_says_so(bench):
    assert "has no peak_fp8" in " ".join(bench.train(f"{SMALL},precision=fp8", platform="a100-80gb")["warnings"])


def test_full_recomputation_repeats_the_blocks_forward_products(bench):
    # The result of a block's last product is needed only by the next block, which keeps it.
    repeated = 2 * TOKENS * LAYERS * (BLOCK_MATRICES - HIDDEN * FFN)
    assert flops(bench.costs(f"{SMALL},recompute=full"), "dense") == flops(bench.costs(SMALL), "dense") + repeated


def test_recomputed_blocks_keep_only_their_inputs(bench):
    def kept_bytes(layers):
        workload = (
            f"transformer:layers={layers},hidden={HIDDEN},heads=8,sequence=1024,batch=64,microbatch=64,vocabulary=32000"
        )
        return bench.train(f"{workload},recompute=full")["training"]["memory"]["activations_bytes"]

    assert kept_bytes(6) - kept_bytes(2) == 4 * 64 * 1024 * HIDDEN * 2


def test_a_chunked_loss_holds_one_chunk_of_the_logits_and_does_the_same_work(bench):
    workload = "transformer:layers=1,hidden=64,heads=1,vocabulary=32000,sequence=1024,batch=8,microbatch=8,loss_chunks="
    whole, chunked = (
        bench.train(f"{workload}{chunks}")["training"]["memory"]["activations_bytes"] for chunks in (1, 8)
    )
    assert whole - chunked == pytest.approx(8 * 1024 * 32000 * 2 * 7 / 8, rel=0.01)
    assert flops(bench.costs(f"{workload}8"), "dense") == flops(bench.costs(f"{workload}1"), "dense")


def test_lora_trains_only_its_adapters(bench):
    sides = 4 * HIDDEN + 2 * (HIDDEN + KV_WIDTH) + 3 * (HIDDEN + FFN)
    result = bench.train(f"{SMALL},lora=8")
    assert result["parameters"] == LAYERS * 8 * sides
    assert result["training"]["memory"]["optimizer_state_bytes"] == 12 * LAYERS * 8 * sides
    assert flops(bench.costs(f"{SMALL},lora=8"), "dense_weights") == 2 * TOKENS * LAYERS * 8 * sides


def test_the_backward_pass_stops_at_frozen_blocks(bench):
    trained = BLOCK_MATRICES + HEAD
    assert bench.train(f"{SMALL},freeze=2")["parameters"] == trained + 3 * HIDDEN
    assert flops(bench.costs(f"{SMALL},freeze=2"), "dense_backward", "dense_weights") == 4 * TOKENS * trained


@pytest.mark.parametrize("seed", range(12))
def test_recomputation_and_chunks_never_change_the_models_work_or_add_memory(bench, seed):
    draw = random.Random(seed)
    model = (
        f"transformer:family={draw.choice(['llama', 'gpt', 'opt', 'bert'])},"
        f"layers={draw.randint(2, 4)},hidden=128,heads=4,"
        f"vocabulary=512,sequence=256,batch=16,microbatch=16,attention={draw.choice(['fused', 'unfused'])},"
        f"kernels={draw.choice(['fused', 'eager'])},dropout={draw.choice(['true', 'false'])}"
        + draw.choice(["", ",lora=4", ",freeze=1", ",experts=4"])
    )
    saving = draw.choice(
        ["recompute=full", "recompute=selective", "recompute=mlp+norm", "recompute=activation", "loss_chunks=4"]
    )
    plain, thrifty = bench.train(model), bench.train(f"{model},{saving}")
    assert thrifty["memories"][1]["peak_bytes"] <= 1.01 * plain["memories"][1]["peak_bytes"]
    assert thrifty["flops"] >= plain["flops"] and thrifty["parameters"] == plain["parameters"]
    work = [result["training"]["mfu"] * result["training"]["step_s"] for result in (plain, thrifty)]
    assert work[0] == pytest.approx(work[1])


def test_an_exported_step_runs_as_the_model_does(bench):
    workload = f"{SMALL},kernels=eager,recompute=full"
    bench.run("export", "--workload", workload, "--out=step.json")
    assert bench.train("step.json")["training"] == bench.train(workload)["training"]


OPERATORS = {
    "format": 1,
    "precision": "fp32",
    "samples": 2,
    "parameters": {"w": {"elements": 200}},
    "tensors": {
        "x": {"shape": "10n", "input": True},
        "y": {"shape": "20n"},
        "dy": {"shape": "20n"},
        "dw": {"gradient_of": "w"},
    },
    "outputs": ["y"],
    "operators": [
        {"name": "mm", "kernel": "dense_forward", "shape": "1nx20x10", "read": ["x", "w"], "write": ["y"]},
        {"name": "loss", "kernel": "cross_entropy", "shape": "1nx20", "phase": "loss", "read": ["y"], "write": ["dy"]},
        {
            "name": "mm",
            "kernel": "dense_weights",
            "shape": "1nx20x10",
            "phase": "backward",
            "of": 1,
            "read": ["dy", "x"],
            "write": ["dw"],
        },
    ],
}


def test_an_operator_file_follows_the_batch(bench):
    bench.write("net.json", OPERATORS)
    assert flops(bench.costs("net.json:batch=7"), "dense") == 4 * 7 * 200
    assert bench.train("net.json")["parameters"] == 200


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"x", "w"', '"dy", "w"', "no earlier operator writes it"),
        ("1nx20x10", "1nx20", "MxNxK"),
        ('"10n"', '"10m"', "10m"),
    ],
)
def test_a_spoilt_operator_file_is_refused(bench, old, new, cause):
    bench.write("net.json", json.dumps(OPERATORS).replace(old, new))
    message = bench.run("run", "--platform=h100", "--workload=net.json", status=2)
    assert "net.json:1" in message and cause in message
