"""Calibrating collectives from the output of nccl-tests."""

import math

import pytest

SIZES = [1024 * 4**power for power in range(11)]


def true_time_s(size_bytes):
    return 30e-6 + (size_bytes + math.sqrt(size_bytes * 2e6)) / 50e9


def log(program="all_reduce_perf", ranks=8, nodes=1, sizes=SIZES, columns=("float", "sum", "-1"), bus=1.75, mark=""):
    lines = [f"# Collective test starting: {program}"] if program else []
    lines += [
        "# nThread 1 nGpus 1 minBytes 0 maxBytes 1073741824 step: 4(factor) warmup iters: 5 iters: 20",
        "#",
        "# Using devices",
    ]
    lines += [
        f"#  Rank {rank:2} Group  0 Pid 77 on host{rank * nodes // ranks} device  0 [0x07] NVIDIA H100"
        for rank in range(ranks)
    ]
    lines += [
        "#      size   count   type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
        "#   (B)  (elements)  (us)  (GB/s)",
    ]
    lines += ["host0:77:77 [0] NCCL INFO Connected all rings"]
    for size in sizes:
        gb_per_s = size / true_time_s(size) / 1e9
        figures = f"{true_time_s(size) * 1e6:9.2f} {gb_per_s:7.2f} {bus * gb_per_s:7.2f}"
        lines.append(f"{size:12} {size // 4:12} {' '.join(columns)} {figures} 0 {figures} N/A")
    return "".join(
        f"{mark}{line}\n" for line in [*lines, "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 3.2"]
    )


def simulated_s(bench, options, *arguments):
    return bench.simulate(f"allreduce:{options}", "--platform=mine.yaml", "--runtime=ideal", *arguments)["makespan_s"]


@pytest.mark.parametrize(
    ("platform", "kind", "program", "ranks", "nodes"),
    [
        ("dgx-h100", "all_reduce", "all_reduce_perf", 8, 1),
        ("dgx-a100", "all_gather", "all_gather_perf_mpi", 32, 4),
        ("dgx-h100", "all_to_all", "alltoall_perf", 16, 2),
        ("dgx-a100", "broadcast", "broadcast_perf", 4, 1),
        ("dgx-h100", "send", "sendrecv_perf", 2, 1),
        ("gemini", "reduce_scatter", "reduce_scatter_perf", 2, 1),
    ],
)
def test_the_calibrated_platform_gives_the_measured_times_back(bench, platform, kind, program, ranks, nodes):
    bench.write("nccl.txt", log(program, ranks, nodes))
    bench.run("import", f"nccl.txt:platform={platform}", "--out=mine.yaml")
    settings = [f"--set=cluster.nodes={nodes}"] if nodes > 1 else [f"--set=devices.gpu.count={max(ranks, 2)}"]
    for size in (10_000, 3_000_000, 700_000_000):
        assert simulated_s(bench, f"kind={kind},ranks={ranks},size={size}B", *settings) == pytest.approx(
            true_time_s(size), rel=0.01
        )


@pytest.mark.parametrize(
    "text",
    [
        log(mark="[1,0]<stdout>:"),
        log(mark=" 0: ").replace("\n", "\r\n"),
        log(mark="2025-03-04T10:11:12.123456Z "),
        log().replace("sum -1", "sum -1host0:77:78 [0] NCCL INFO Channel 00/0\nhost0:77:79 [1] NCCL INFO Connected\n"),
        log(program=None),
        log(program=None, columns=("float", "sum")),
        log("reduce_perf") + log(sizes=SIZES[:5]) + log(sizes=[0, *SIZES[5:]]),
    ],
)
def test_logs_as_launchers_and_older_versions_write_them(bench, text):
    bench.write("nccl.txt", text)
    bench.run("import", "nccl.txt:platform=dgx-h100", "--out=mine.yaml")
    assert simulated_s(bench, "ranks=8,size=3MB") == pytest.approx(true_time_s(3e6), rel=0.01)


def test_the_columns_tell_apart_the_runs_that_an_older_version_does_not_name(bench):
    columns = [
        ("none", "-1", 0.875),
        ("sum", "-1", 1.75),
        ("sum", "-1", 0.875),
        ("sum", "-1", 1),
        ("none", "0", 1),
        ("sum", "0", 1),
    ]
    bench.write("nccl.txt", "".join(log(None, columns=("float", redop, root), bus=bus) for redop, root, bus in columns))
    report = bench.run("import", "nccl.txt:platform=dgx-h100,kind=all_gather", "--out=mine.yaml")
    for name in ("all_gather on 8", "all_reduce on 8", "reduce_scatter on 8", "send on 2", "broadcast on 8"):
        assert f"{name} ranks: {len(SIZES)} timings" in report
    assert "is left out" in report


def test_large_sizes_alone_give_the_bandwidth_and_say_what_is_assumed(bench):
    bench.write("nccl.txt", log(sizes=[1 << 32, 1 << 33]))
    assert "no small sizes" in bench.run("import", "nccl.txt:platform=dgx-h100", "--out=mine.yaml")
    assert simulated_s(bench, "ranks=8,size=6GB") == pytest.approx(true_time_s(6e9), rel=0.01)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (log(), "", "platform=dgx-h100"),
        (log(), ":platform=pi4b", "no GPU"),
        (log(ranks=16, nodes=2), ":platform=h100", "needs a cluster.network"),
        (log(program=None, columns=("float", "none", "-1"), bus=0.875), ":platform=dgx-h100", "kind=all_gather"),
        (log(program=None, ranks=2, bus=1), ":platform=dgx-h100,kind=all_gather", "fit all_reduce or send"),
        (log(sizes=SIZES[:4]), ":platform=dgx-h100", "too small"),
        (log(ranks=1), ":platform=dgx-h100", "two ranks or more"),
        (log(sizes=[]), ":platform=dgx-h100", "no table"),
        (
            log().replace("# Out of", "4096 1024 float sum\n#"),
            ":platform=dgx-h100",
            "nccl.txt:27: the row is cut short",
        ),
    ],
)
def test_a_log_that_cannot_calibrate_says_why(bench, text, options, cause):
    bench.write("nccl.txt", text)
    assert cause in bench.refusal(f"nccl.txt{options}")
