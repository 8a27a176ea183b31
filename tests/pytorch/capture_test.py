"""Captured modules and config.json files, against what PyTorch and transformers themselves count."""

import itertools
import random

import pytest
import torch
import torchvision
import transformers
from torch import nn
from torch.profiler import profile
from torch.utils.flop_counter import FlopCounterMode

import dagcast

torch.set_num_threads(1)
PRODUCTS = ("dense", "conv", "matmul", "experts")
SIZES = {
    "hidden_size": 128,
    "intermediate_size": 344,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "vocab_size": 2000,
}


def tokens(batch=4, length=64):
    ids = torch.randint(1000, (batch, length))
    return {"input_ids": ids, "labels": ids}


def llama(**more):
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, num_key_value_heads=2, **more))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells, self.head = nn.LSTM(16, 32, batch_first=True), nn.Linear(32, 5)

    def forward(self, samples):
        return self.head(self.cells(samples)[0][:, -1])


MODELS = {
    "resnet50": lambda: (torchvision.models.resnet50(), torch.randn(2, 3, 224, 224)),
    "vit": lambda: (
        transformers.ViTForImageClassification(transformers.ViTConfig()),
        {"pixel_values": torch.randn(2, 3, 224, 224), "labels": torch.zeros(2, dtype=torch.long)},
    ),
    "t5-small": lambda: (
        transformers.T5ForConditionalGeneration(transformers.T5Config(decoder_start_token_id=0)),
        tokens(2),
    ),
    "llama": lambda: (llama(), tokens()),
}


def step(model, inputs):
    if isinstance(inputs, dict):
        model(**inputs).loss.backward()
    else:
        nn.functional.cross_entropy(model(inputs), torch.zeros(len(inputs), dtype=torch.long)).backward()


def counted_flops(model, inputs):
    """PyTorch counts a fused attention kernel as if it had no mask, so those are left out."""
    with FlopCounterMode(display=False) as counter:
        step(model, inputs)
    model.zero_grad()
    return sum(
        flops for operator, flops in counter.get_flop_counts()["Global"].items() if "attention" not in str(operator)
    )


def profiled_peak_bytes(model, inputs):
    with profile(profile_memory=True) as profiler:
        step(model, inputs)
    events = [event for event in profiler.profiler.kineto_results.events() if event.name() == "[memory]"]
    changes = (event.nbytes() for event in sorted(events, key=lambda event: event.start_ns()))
    return max(itertools.accumulate(changes)) + sum(parameter.nbytes for parameter in model.parameters())


def product_flops(bench, workload):
    return sum(one["calls"] * one["flops"] for one in bench.costs(workload) if one["kernel"].startswith(PRODUCTS))


def saved(bench, model, inputs, **more):
    dagcast.capture(model, inputs, **more).save(bench.folder / "net.json")
    return "net.json"


@pytest.mark.parametrize("name", MODELS)
def test_a_captured_step_has_pytorchs_products_and_peak_memory(bench, name):
    model, inputs = MODELS[name]()
    path = saved(bench, model.train(), inputs)
    result = bench.train(path)
    assert result["parameters"] == sum(parameter.numel() for parameter in model.parameters())
    assert product_flops(bench, path) == pytest.approx(counted_flops(model, inputs), rel=0.01)
    assert result["memories"][1]["peak_bytes"] == pytest.approx(profiled_peak_bytes(model, inputs), rel=0.05)


def test_a_capture_holds_at_another_batch(bench):
    model = llama()
    workload = f"{saved(bench, model, tokens(2))}:batch=9"
    assert product_flops(bench, workload) == counted_flops(model, tokens(9))
    assert bench.train(workload)["memories"][1]["peak_bytes"] == pytest.approx(
        profiled_peak_bytes(model, tokens(9)), rel=0.05
    )


def test_the_modules_own_checkpoints_and_frozen_weights_count(bench):
    model = llama(use_cache=False).train()
    model.gradient_checkpointing_enable()
    model.lm_head.requires_grad_(False)
    path = saved(bench, model, tokens())
    assert product_flops(bench, path) == counted_flops(model, tokens())
    assert bench.train(path)["parameters"] == sum(one.numel() for one in model.parameters() if one.requires_grad)


def test_a_recurrent_layer_shows_its_products(bench):
    gates_flops = 2 * 3 * 4 * 32
    # Neither the samples nor the first state has a gradient.
    expected = gates_flops * (2 * 7 * 16 + (3 * 7 - 1) * 32) + 3 * 2 * 3 * 32 * 5
    assert product_flops(bench, saved(bench, Recurrent(), torch.randn(3, 7, 16))) == expected


def test_autocast_puts_the_products_in_16_bits(bench):
    with torch.autocast("cpu", torch.bfloat16):
        path = saved(bench, llama(), tokens())
    assert {one["precision"] for one in bench.costs(path) if one["kernel"].startswith("dense")} == {"bf16"}


def test_a_model_too_large_for_this_machine_is_captured_without_its_weights(bench):
    sizes = {"hidden_size": 16384, "intermediate_size": 53248, "num_hidden_layers": 4, "num_attention_heads": 128}
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, vocab_size=128256, use_cache=False))
    result = bench.train(saved(bench, model, tokens(1, 512)), "--set=devices.gpu.memory=1TiB")
    assert result["training"]["memory"]["weights_bytes"] == pytest.approx(4 * model.num_parameters(), rel=1e-6)


def test_a_captured_mixture_of_experts_does_the_work_of_its_config(bench):
    config = transformers.MixtralConfig(**SIZES, num_key_value_heads=2, num_local_experts=4, use_cache=False)
    config.save_pretrained(bench.folder / "model")
    path = saved(bench, transformers.MixtralForCausalLM(config), tokens())
    assert product_flops(bench, path) == pytest.approx(
        product_flops(bench, "model:batch=4,microbatch=4,sequence=64"), rel=0.01
    )


def test_a_network_takes_the_training_options_and_leaves_the_module_alone():
    model = nn.Sequential(nn.Linear(64, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Linear(32, 10))
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    network = dagcast.capture(model, torch.randn(8, 64))
    assert all(torch.equal(tensor, before[name]) for name, tensor in model.state_dict().items())
    assert all(parameter.grad is None for parameter in model.parameters())
    result = dagcast.run("h100", network.with_options(batch=32, microbatch=16, precision="bf16", optimizer="adam"))
    assert result.training.memory.optimizer_state_bytes == 12 * sum(one.numel() for one in model.parameters())
    assert result.training.samples_per_s * result.training.step_s == pytest.approx(32)


def test_a_module_that_branches_on_its_values_is_refused():
    class Branching(nn.Linear):
        def forward(self, samples):
            return super().forward(samples if samples.sum() > 0 else -samples)

    with pytest.raises(dagcast.InputError, match="depend on the values"):
        dagcast.capture(Branching(4, 4), torch.randn(2, 4))


def test_operators_that_do_not_follow_the_batch_hold_only_for_their_own(bench):
    class Pairwise(nn.Linear):
        def forward(self, samples):
            features = super().forward(samples)
            return features @ features.T

    path = saved(bench, Pairwise(4, 4), torch.randn(6, 4))
    assert product_flops(bench, f"{path}:batch=12") == 2 * product_flops(bench, path)
    assert "taken for a batch of 6" in " ".join(bench.train(path)["warnings"])
    assert "only for 6 samples" in bench.run("run", "--platform=h100", f"--workload={path}:microbatch=8", status=2)


def draw_config(kind, draw):
    def flag():
        return draw.random() < 0.5

    heads, width, ffn = draw.choice([2, 4, 8]), draw.choice([8, 16]), draw.randint(20, 90)
    fields = {"vocab_size": draw.randint(200, 900), "tie_word_embeddings": flag(), "pad_token_id": 0}
    if kind == "gpt2":
        return fields | {
            "n_layer": 2,
            "n_embd": heads * width,
            "n_head": heads,
            "n_inner": draw.choice([None, ffn]),
            "n_positions": 77,
        }
    fields |= {"num_hidden_layers": draw.randint(1, 3), "hidden_size": heads * width, "num_attention_heads": heads}
    if kind == "opt":
        fields |= {"ffn_dim": ffn, "word_embed_proj_dim": draw.choice([heads * width, 24])}
        return fields | {"do_layer_norm_before": flag(), "enable_bias": flag(), "layer_norm_elementwise_affine": flag()}
    fields["intermediate_size"] = ffn
    if kind == "bert":
        return fields | {"type_vocab_size": draw.randint(1, 3), "tie_word_embeddings": True}
    fields |= {"num_key_value_heads": draw.choice([1, 2, heads])} | ({"head_dim": 12} if flag() else {})
    own = {
        "llama": {"attention_bias": flag(), "mlp_bias": flag()},
        "mixtral": {"num_local_experts": draw.randint(2, 5)},
    }
    return fields | own.get(kind, {"attention_bias": flag()} if kind in ("qwen3", "gemma2") else {})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["llama", "mistral", "mixtral", "qwen2", "qwen3", "gemma2", "gpt2", "opt", "bert"])
def test_a_config_has_the_parameters_that_transformers_builds(bench, kind, seed):
    config = transformers.AutoConfig.for_model(kind, **draw_config(kind, random.Random(f"{kind}{seed}")))
    config.save_pretrained(bench.folder / "model")
    model = (transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM).from_config(
        config
    )
    assert bench.train("model:batch=1,sequence=8,warmup=0")["parameters"] == model.num_parameters()


def test_an_eager_config_keeps_the_tensors_that_transformers_does(bench):
    model = llama(use_cache=False)
    model.config.save_pretrained(bench.folder / "model")
    workload = "model:batch=8,microbatch=8,sequence=128,kernels=eager,precision=fp32,optimizer=none"
    assert bench.train(workload)["memories"][1]["peak_bytes"] == pytest.approx(
        profiled_peak_bytes(model, tokens(8, 128)), rel=0.1
    )


def test_a_gpus_autocast_counts_without_a_gpu(bench):
    class Mixed(nn.Linear):
        def forward(self, samples):
            with torch.autocast("cuda", torch.bfloat16):
                return super().forward(samples)

    path = saved(bench, Mixed(512, 512), torch.randn(512, 512))
    assert {one["precision"] for one in bench.costs(path) if one["kernel"].startswith("dense")} == {"bf16"}
    training = bench.train(path)["training"]
    assert training["mfu"] == pytest.approx(4 * 512**3 / training["step_s"] / 989.4e12, rel=0.02)
    with torch.autocast("cuda", enabled=False), pytest.raises(dagcast.InputError, match="autocast"):
        dagcast.capture(nn.Linear(4, 4), torch.randn(2, 4))


@pytest.mark.parametrize("kind", ["llama", "gemma2"])
def test_unfused_attention_in_16_bits_keeps_what_transformers_does(bench, kind):
    config = transformers.AutoConfig.for_model(kind, **SIZES, num_key_value_heads=2, head_dim=32, use_cache=False)
    config.save_pretrained(bench.folder / "model")
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").bfloat16()
    captured = bench.train(saved(bench, model, tokens(4, 512)))
    options = "batch=4,microbatch=4,sequence=512,kernels=eager,optimizer=none" + (
        ",attention=unfused" if kind == "llama" else ""
    )
    assert bench.train(f"model:{options}")["memories"][1]["peak_bytes"] == pytest.approx(
        captured["memories"][1]["peak_bytes"], rel=0.15
    )
