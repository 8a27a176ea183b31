"""Maps a row of a table of measured training steps or forward passes to the words of `dagcast run`."""

import csv
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common import BIN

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
RECOMPUTED = {"block": "full", "ffn": "mlp", "swiglu": "activation"}
# The rows that have no output layer do not say how large the embedding is, and its size costs no time.
ANY_VOCABULARY = "32000"


@dataclass(frozen=True)
class Case:
    platform: str
    workload: str
    runtime: str = "pytorch"
    settings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prediction:
    step_s: float
    peak_bytes: int
    energy_j: float | None  # of the GPU alone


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
    attention = {"unfused": "unfused", "unstated": "unfused", "flash2": "flash2"}.get(row["attention"], "fused")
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


def resnet_step(row: Row) -> Case:
    options = {
        "batch": row["batch"],
        "microbatch": row["batch"],
        "precision": row["precision"],
        "optimizer": row["optimizer"],
    }
    # This table tells tf32 from fp32.
    return Case(PRESETS[row["gpu"]], spell("resnet50", options), settings=("runtime.tf32_convolutions=false",))


def transformer_step(row: Row) -> Case:
    options = architecture(row, row["family"]) | {
        "microbatch": row["microbatch"],
        "norm": row["norm"],
        "tied": row["tied_output"],
    }
    options |= (
        {"vocabulary": ANY_VOCABULARY, "head": "false"}
        if row["vocabulary"] == "0"
        else {"vocabulary": row["vocabulary"]}
    )
    options["kernels"] = "eager" if row["framework"] == "transformers" else "fused"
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
        for flag in row.get("other_flags", "").split():
            if flag.startswith("lmhead-chunks="):
                options["loss_chunks"] = flag.partition("=")[2]
    return Case(PRESETS[row["gpu"]], spell("transformer", options), "llmq" if row["framework"] == "llmq" else "pytorch")


def case_of(row: Row) -> Case | None:
    """Nothing for a row that dagcast cannot express: one on several GPUs, or one that offloads."""
    if row["gpu"] not in PRESETS or row.get("gpus", "1") != "1" or row.get("offload", "none") not in ("none", ""):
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
    gpu = next(worker for worker in result["workers"] if worker["kind"] == "gpu")
    return Prediction(result["training"]["step_s"], sum(result["training"]["memory"].values()), gpu["energy_j"])
