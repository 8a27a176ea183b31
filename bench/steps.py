#!/usr/bin/env python3
"""Calibrates this machine through PyTorch, then sets predictions beside real training steps at other batch sizes.

It uses the GPU if there is one, and otherwise one thread of the CPU. DAGCAST_PYTHON names a Python that has PyTorch.
Exits 1 if a prediction is more than 10% off.
"""

import argparse
import sys
import tempfile

from common import BIN, measure, print_table

LARGEST_ERROR = 0.1
SMALL_LLAMA = "transformer:layers=4,hidden=256,heads=8,kv_heads=2,ffn=688,vocabulary=8000,sequence=128"
# Each network, and the batch at which it is calibrated. Calibration also runs half and twice that batch.
NETWORKS = {
    "cpu": [
        ("mlp:optimizer=sgd", 256),
        ("resnet18:image=112x112x3", 8),
        (f"{SMALL_LLAMA},kernels=eager,precision=fp32", 4),
    ],
    "gpu": [("resnet50:precision=bf16", 128), ("gpt2:precision=bf16", 8), ("llama3-1b:kernels=eager,sequence=1024", 4)],
}


def at_batch(network: str, batch: int) -> str:
    return f"--workload={network},batch={batch},microbatch={batch}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=NETWORKS)
    arguments = parser.parse_args()
    program, errors = str(BIN / "dagcast"), []
    table = [["network", "batch", "measured", "spread", "error", "in memory", "in energy"]]
    for network, calibrated in NETWORKS[arguments.device]:
        with tempfile.TemporaryDirectory() as scratch:
            platform = f"{scratch}/machine.yaml"
            measure(
                [
                    program,
                    "calibrate",
                    "--runtime=pytorch",
                    f"--only={arguments.device}",
                    at_batch(network, calibrated),
                    f"--out={platform}",
                ]
            )
            for batch in (3 * calibrated // 4, 3 * calibrated // 2):
                result = measure(
                    [program, "validate", f"--platform={platform}", at_batch(network, batch), "--json"]
                ).result()
                errors.append(abs(result["error"]))
                pairs = [
                    (result[f"predicted_{figure}"], result[f"measured_{figure}"])
                    for figure in ("peak_bytes", "energy_j")
                ]
                others = [
                    f"{predicted / measured - 1:+.1%}" if predicted and measured else ""
                    for predicted, measured in pairs
                ]
                times = [f"{1e3 * result['measured_s']:.4g} ms", f"{result['spread']:.1%}", f"{result['error']:+.1%}"]
                table.append([network.partition(":")[0], str(batch), *times, *others])
    print_table(table)
    return 0 if max(errors) <= LARGEST_ERROR else 1


if __name__ == "__main__":
    sys.exit(main())
