"""Maps a row of a table of measured training steps or forward passes to the words of `dagcast run`."""

import csv
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import BIN, available_cores

Row = dict[str, str]

# Where the published tables are, if they are at hand.
TABLES = Path(__file__).resolve().parents[2] / "shared" / "measured" / "gpu"

PRESETS = {
    "A100-PCIe-40GB": "a100-pcie-40gb",
    "A100-PCIe-80GB": "a100-pcie-80gb",
    "A100-SXM-40GB": "a100-40gb",
    "A100-SXM-80GB": "a100-80gb",
    "A100-SXM": "a100-80gb",
    "H100-SXM-80GB": "h100",
    "H200-SXM-141GB": "h200",
    "RTX-4090": "rtx-4090",
    "V100-PCIe-16GB": "v100-pcie-16gb",
    "V100-PCIe-32GB": "v100-pcie",
    "V100-SXM-16GB": "v100-16gb",
    "V100-SXM-32GB": "v100",
}
# With their networks.
NODES = {"a100-40gb": "dgx-a100", "a100-80gb": "dgx-a100", "h100": "dgx-h100"}
CARDS_PER_NODE = 8
RUNTIMES = {
    "megatron-deepspeed": "megatron-deepspeed",
    "megatron": "megatron-deepspeed",
    "composer-fsdp": "composer",
    "nanotron": "nanotron",
    "llmq": "llmq",
}
ATTENTION = {"unfused": "unfused", "unstated": "unfused", "flash2": "flash2", "flash-triton": "triton"}
SHARDED = {"optimizer": "zero1", "gradients": "zero2", "weights": "zero3"}
OFFLOADED = {"opt-m": "momentum", "opt-v": "variance", "quants": "weights", "residual": "residuals"}
RECOMPUTED = {"block": "full", "ffn": "mlp", "swiglu": "activation"}
# The rows that have no output layer do not say how large the embedding is, and its size costs no time.
ANY_VOCABULARY = "32000"


@dataclass(frozen=True)
class Case:
    platform: str
    workload: str
    runtime: str = "pytorch"
    settings: tuple[str, ...] = ()
    wants_rank_0: bool = False  # for its memory, in place of the fullest


@dataclass(frozen=True)
class Prediction:
    step_s: float
    peak_bytes: int  # that PyTorch's allocator reserves
    energy_j: float | None  # of the GPUs alone
    mean_power_w: float | None  # of the whole machine


def read_table(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def spell(name: str, options: dict[str, str]) -> str:
    return f"{name}:{','.join(f'{option}={value}' for option, value in options.items())}"


def architecture(row: Row, family: str) -> dict[str, str]:
    options = {
        name: row[name] for name in ("layers", "hidden", "heads", "kv_heads", "ffn", "sequence", "batch", "precision")
    }
    activation = "gelu_tanh" if row["activation"] == "gelu-tanh-unfused" else row["activation"].partition("-")[0]
    attention = ATTENTION.get(row["attention"], "fused")
    return options | {"family": family, "gated": row["gated"], "activation": activation, "attention": attention}


def forward_pass(row: Row) -> Case:
    family = next(
        (name for name in ("bert", "opt") if name in row["model"].lower()), "llama" if row["gated"] == "1" else "gpt"
    )
    options = architecture(row, family)
    options |= {
        "microbatch": row["batch"],
        "vocabulary": ANY_VOCABULARY,
        "head": "false",
        "backward": "false",
        "kernels": "eager",
    }
    settings = (f"devices.gpu.frequency={row['clock_set_hz']}Hz",) if row["clock_set_hz"] else ()
    return Case(PRESETS[row["gpu"]], spell("transformer", options), settings=settings)


def machine(row: Row) -> tuple[str, tuple[str, ...]]:
    preset, gpus = PRESETS[row["gpu"]], int(row["gpus"])
    if gpus == 1:
        return preset, ()
    in_node = min(gpus, int(row.get("gpus_per_node") or gpus))
    if preset not in NODES:
        return preset, (f"devices.gpu.count={in_node}",)
    settings = [] if in_node == CARDS_PER_NODE else [f"devices.gpu.count={in_node}"]
    if preset == "a100-40gb":
        link = "link: {bandwidth: 25GB/s, latency: 10us, shared_by: 2}"
        peer_link = "peer_link: {bandwidth: 240GB/s, latency: 10us, switched: true}"
        settings = [f"devices.gpu={{model: a100, count: {in_node}, memory: 39GiB, {link}, {peer_link}}}"]
    if gpus > in_node:
        settings.append(f"cluster.nodes={-(-gpus // in_node)}")
        if row["node_network_bit_per_s"]:
            settings.append(f"cluster.network.bandwidth={float(row['node_network_bit_per_s']) / CARDS_PER_NODE}bit/s")
    return NODES[preset], tuple(settings)


def resnet_step(row: Row) -> Case:
    gpus, batch = int(row["gpus"]), int(row["batch"])
    options = {"batch": row["batch"], "microbatch": str(-(-batch // gpus))}
    options |= {"precision": row["precision"], "optimizer": row["optimizer"]}
    if gpus > 1:
        options["replicas"] = row["gpus"]
    platform, settings = machine(row)
    # This table tells tf32 from fp32.
    return Case(platform, spell("resnet50", options), settings=(*settings, "runtime.tf32_convolutions=false"))


def parallelism(row: Row) -> dict[str, str]:
    mesh = {"replicas": row["dp"], "tensor": row["tp"], "stages": row["pp"], "interleave": row["interleave"]}
    options = {name: size for name, size in mesh.items() if size != "1"}
    if row["sequence_parallel"] == "1" and row["tp"] != "1":
        options["sequence_parallel"] = "true"
    sharding = max(SHARDED.get(part, part) for part in row["sharding"].split("+"))
    if sharding != "none":
        options |= {"sharding": sharding, "replicas": row["dp"]}
    offloaded = {OFFLOADED.get(part, part) for part in (row.get("offload") or "none").split("+")} - {"none"}
    # With no copy in another precision, LLMQ's master weights are the weights.
    if "master" in offloaded and row["precision"] != "fp8":
        offloaded.add("weights")
    if offloaded:
        options["offload"] = "+".join(sorted(offloaded))
    return options


def transformer_step(row: Row) -> Case:
    options = architecture(row, row["family"]) | parallelism(row)
    options |= {"microbatch": row["microbatch"], "norm": row["norm"], "tied": row["tied_output"]}
    options |= (
        {"vocabulary": ANY_VOCABULARY, "head": "false"}
        if row["vocabulary"] == "0"
        else {"vocabulary": row["vocabulary"]}
    )
    if row["framework"] == "transformers":
        options["kernels"] = "eager"
    if row["timed"] == "forward":
        options["backward"] = "false"
    else:
        options["dropout"] = str(float(row["dropout"]) > 0).lower()
        options["recompute"] = "+".join(RECOMPUTED.get(part, part) for part in row["recompute"].split("+"))
        options["optimizer"] = "adam" if row["timed"] == "step" and row["optimizer"] != "none" else "none"
        if row["optimizer"].endswith("bf16-state"):
            options["state"] = "bf16"
        if row["framework"] == "transformers":
            options["loss"] = "sum"
        if row.get("fsdp_mixed_precision") == "DEFAULT":
            options["gradient_precision"] = "fp32"
        for flag in row.get("other_flags", "").split():
            if flag.startswith("lmhead-chunks="):
                options["loss_chunks"] = flag.partition("=")[2]
    platform, settings = machine(row)
    runtime = RUNTIMES.get(row["framework"], "pytorch")
    return Case(platform, spell("transformer", options), runtime, settings, "rank0_memory_bytes" in row)


def case_of(row: Row) -> Case | None:
    """Nothing for a GPU that has no preset."""
    if row["gpu"] not in PRESETS:
        return None
    if "clock_set_hz" in row:
        return forward_pass(row)
    return transformer_step(row) if "layers" in row else resnet_step(row)


def predict(case: Case) -> Prediction | str:
    """The prediction, or why there is none."""
    choice = ["--platform", case.platform, "--workload", case.workload, "--runtime", case.runtime]
    command = [str(BIN / "dagcast"), "run", *choice, "--json", *(f"--set={change}" for change in case.settings)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode != 0:
        return process.stderr.strip()
    result = json.loads(process.stdout)
    training = result["training"]
    reserved_bytes = [memory["reserved_bytes"] for memory in result["memories"] if memory["reserved_bytes"]]
    energies_j = [worker["energy_j"] for worker in result["workers"] if worker["kind"] == "gpu" and worker["tasks"] > 0]
    return Prediction(
        training["step_s"],
        reserved_bytes[0] if case.wants_rank_0 else max(reserved_bytes),
        None if None in energies_j else sum(energies_j),
        result["energy_j"] and result["energy_j"] / result["makespan_s"],
    )


def predict_all(cases: list[Case | None]) -> list[Prediction | str]:
    with ThreadPoolExecutor(available_cores()) as pool:
        return list(pool.map(lambda case: predict(case) if case else "its GPU has no preset", cases))
