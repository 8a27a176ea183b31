"""The model that the tests of parallel training share."""

LAYERS, HIDDEN, FFN, VOCABULARY, SEQUENCE = 8, 512, 2048, 4096, 256
MODEL = (
    f"transformer:layers={LAYERS},hidden={HIDDEN},heads=8,ffn={FFN},vocabulary={VOCABULARY},sequence={SEQUENCE},"
    "microbatch=1"
)
WHOLE = "simulated_ranks=all,simulated_microbatches=all"


def train(bench, options, *arguments, model=MODEL, platform="dgx-a100"):
    return bench.train(f"{model},{options}", *arguments, platform=platform)
