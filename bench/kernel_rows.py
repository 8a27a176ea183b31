"""Reads tables of measured GPU kernels, and prices their rows with `dagcast costs`. docs/gpus.md lists the columns."""

import json
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import BIN, measure
from training_rows import Row, read_table

# The kernel behind a table's kernel and implementation. Other implementations of these are not modelled.
STREAMS = {
    ("layernorm", "eager"): "layernorm",
    ("layernorm", "pytorch"): "layernorm",
    ("rmsnorm", "cudnn"): "rmsnorm",
    ("rmsnorm", "triton"): "rmsnorm",
    ("rmsnorm", "eager"): "eager_rmsnorm",
    ("swiglu", "sarathi"): "swiglu",
    ("rope", "sarathi"): "rope",
}
# The time of a launch from Python, which some tables include and no kernel's cost should.
LAUNCH_S = 20e-6
PASSES = {"forward": ["forward"], "backward": ["backward"], "forward+backward": ["forward", "backward"]}


@dataclass(frozen=True)
class Measurement:
    """The time of some kernels together."""

    family: str  # for the report
    models: str  # which of a GPU's constants it bears on
    kernels: tuple[str, ...]
    precision: str
    shape: str
    time_s: float
    power_w: float | None = field(default=None, kw_only=True)  # known only where the calls were repeated for long
    has_launch: bool = field(default=False, kw_only=True)  # the time includes the host's

    @property
    def is_held_out(self) -> bool:
        """A quarter of the sizes, the same ones for every GPU."""
        return zlib.crc32(self.shape.encode()) % 4 == 0


def _shape(row: Row, *columns: str) -> str:
    return "x".join(row[column] for column in columns)


def _products(row: Row) -> Iterator[Measurement]:
    precision = row["precision"]
    is_batched = row.get("batch", "1") != "1"
    kernel, shape = (
        ("matmul_forward", _shape(row, "batch", "m", "n", "k"))
        if is_batched
        else ("dense_forward", _shape(row, "m", "n", "k"))
    )
    watts = float(row["power_w"]) if row.get("power_w") else None
    family, models = (
        (f"{precision} products", f"product_{precision}") if watts is None else ("sustained products", "power")
    )
    yield Measurement(
        family, models, (kernel,), precision, shape, float(row["time_s"]), power_w=watts, has_launch="kernel" in row
    )


def _attention(row: Row) -> Iterator[Measurement]:
    shape = _shape(row, "batch", "heads", "sequence", "head_dim", "sequence", "kv_heads") + f"x{int(row['causal']) + 1}"
    name = "flash2" if row["implementation"].startswith("flash2") else "attention"
    for column, way in (("time_s", "forward"), ("forward_s", "forward"), ("backward_s", "backward")):
        if row.get(column):
            yield Measurement(
                "attention", f"{name}_{way}", (f"{name}_{way}",), row["precision"], shape, float(row[column])
            )


def _memory_bound(row: Row) -> Iterator[Measurement]:
    kernel, implementation, timed = row["kernel"], row["implementation"], row["timed"]
    rows, elements = _shape(row, "rows", "columns"), str(int(row["rows"]) * int(row["columns"]))
    if family := STREAMS.get((kernel, implementation)):
        kernels, shape = tuple(f"{family}_{way}" for way in PASSES[timed]), rows if "norm" in kernel else elements
    elif kernel == "add":
        kernels, shape = ("add",), elements
    # The fused loss computes its gradient in the forward pass.
    elif kernel == "cross_entropy" and (implementation, timed) in (
        ("triton", "forward"),
        ("eager", "forward+backward"),
    ):
        kernels, shape = ("eager_cross_entropy" if implementation == "eager" else "cross_entropy",), rows
    else:
        return
    # Triton's backward pass is launched from Python, which takes longer than all but the largest of these kernels.
    if implementation != "triton" or timed == "forward":
        models = "elementwise" if kernel == "add" else kernels[-1]
        yield Measurement("memory-bound", models, kernels, row["precision"], shape, float(row["time_s"]))


def _vectors(row: Row) -> Iterator[Measurement]:
    by_row = row["kernel"] in ("layernorm", "softmax")
    kernel = f"{row['kernel']}_forward" if by_row else ("add" if row["kernel"] in ("add", "mul") else "relu_forward")
    shape = _shape(row, "rows", "columns") if by_row else str(int(row["rows"]) * int(row["columns"]))
    yield Measurement(
        "memory-bound",
        kernel if by_row else "elementwise",
        (kernel,),
        row["precision"],
        shape,
        float(row["time_s"]),
        has_launch=True,
    )


def _convolutions(row: Row) -> Iterator[Measurement]:
    side = (int(row["side"]) + 2 * int(row["padding"]) - int(row["window"])) // int(row["stride"]) + 1
    shape = _shape(row, "batch", "channels", "side", "side", "filters", "window", "window") + f"x{side}x{side}x1"
    yield Measurement(
        "fp32 convolutions",
        "winograd",
        ("conv_forward",),
        row["precision"],
        shape,
        float(row["time_s"]),
        has_launch=True,
    )


READERS = {
    "kernel_gemm_*.csv": _products,
    "kernel_attention_*.csv": _attention,
    "kernel_memory_bound.csv": _memory_bound,
    "kernel_vector_*.csv": _vectors,
    "kernel_conv_*.csv": _convolutions,
}


def read_measurements(folder: Path, gpu: str) -> list[Measurement]:
    found: list[Measurement] = []
    for pattern, reader in READERS.items():
        for path in sorted(folder.glob(pattern)):
            for line, row in enumerate(read_table(path), 2):
                try:
                    found += reader(row) if row["gpu"] == gpu else []
                except (KeyError, TypeError, ValueError) as error:
                    raise SystemExit(f"{path}:{line}: a column is missing, or a cell is no number: {error}") from error
    return found


def price(
    platform: str, measurements: list[Measurement], settings: tuple[str, ...] = ()
) -> list[tuple[float, float | None]]:
    """The time of each, in a burst or repeated as it was measured, and its draw when repeated."""
    calls = {(kernel, one.precision, one.shape) for one in measurements for kernel in one.kernels}
    tasks = [{"kernel": kernel, "precision": precision, "shape": shape} for kernel, precision, shape in sorted(calls)]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as graph:
        json.dump({"format": 1, "tasks": tasks}, graph)
        graph.flush()
        command = [str(BIN / "dagcast"), "costs", "--platform", platform, "--workload", graph.name, "--json"]
        command += [f"--set={change}" for change in settings]
        rows: list[dict[str, Any]] = measure(command).result()["kernels"]
    costs = {(row["kernel"], row["precision"], row["shape"]): row for row in rows if row["group"] == "gpu"}
    prices = []
    for one in measurements:
        own = [costs[kernel, one.precision, one.shape] for kernel in one.kernels]
        prices.append(
            (sum(cost["alone_s" if one.power_w is None else "repeated_s"] for cost in own), own[0]["repeated_w"])
        )
    return prices


def time_ratios(platform: str, measurements: list[Measurement], settings: tuple[str, ...] = ()) -> list[float]:
    """Predicted over measured."""
    prices = price(platform, measurements, settings)
    return [
        (time_s + LAUNCH_S * one.has_launch) / one.time_s for one, (time_s, _) in zip(measurements, prices, strict=True)
    ]
