"""The published timings of NCCL within one NVSwitch node."""

from dataclasses import dataclass
from pathlib import Path

from training_rows import read_table

KINDS = {"alltoall": "all_to_all", "send_recv": "send"}
# The V100s' topology is not described, and no preset has it.
GPUS = {"A100-SXM": "A100-SXM-80GB", "V100-SXM": None}


@dataclass(frozen=True)
class Timing:
    gpu: str
    kind: str
    ranks: int
    size_bytes: int
    time_s: float
    is_held_out: bool


def read_timings(folder: Path) -> list[Timing]:
    """The curves are fitted to NVIDIA's campaign. The others are held out."""
    timings = []
    for row in read_table(folder / "collectives.csv"):
        gpu, kind = GPUS.get(row["gpu"], row["gpu"]), KINDS.get(row["collective"], row["collective"])
        if gpu is not None and row["nodes"] == "1":
            is_held_out = row["source"] != "aiconfigurator"
            timings.append(
                Timing(gpu, kind, int(row["ranks"]), int(row["size_bytes"]), float(row["time_s"]), is_held_out)
            )
    return timings
