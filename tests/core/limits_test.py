"""Past each stated limit the refusal is quick and clear, under a cap on memory and on processor time."""

import gzip
import os
import resource

import pytest

MEMORY_MIB = 1024
PROCESSOR_S = 20
GRAPH = "format: 1\ntasks:\n  - {time: {cpu: 1s}}\n"
RUN = ["run", "--scheduler=eager", "--platform=taurus"]


@pytest.fixture
def capped(bench, sanitized):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_S * (10 if sanitized else 1),) * 2)
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_MIB << 20,) * 2)

    # The sanitizer reserves terabytes of addresses, and has a cap of its own.
    bench.environment["ASAN_OPTIONS"] = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={2 * MEMORY_MIB}"
    return lambda *arguments, status=2: bench.run(*arguments, status=status, preexec_fn=cap)


HUGE = [
    *(f"{name}:tiles=5000" for name in ("cholesky", "lu", "qr")),
    "cholesky:tiles=100,split=20",
    "gemm2d:blocks=4500",
    "random:layers=5000,width=5000",
    "resnet50:steps=100000,simulated_steps=all",
    "mlp:batch=1000000000,microbatch=1",
    "mlp:requests=10000000",
    "gpt2:replicas=16384,batch=65536,microbatch=1",
    "jacobi2d:steps=10000000",
    "heat1d:steps=10000000",
    "rtm:steps=10000000",
    "als:iterations=1000000",
    "wavefront:blocks=4500",
    "allreduce:ranks=16385",
]


@pytest.mark.parametrize("workload", HUGE)
def test_too_many_tasks(capped, workload):
    assert any(limit in capped(*RUN, "--workload", workload) for limit in ("limit of 20,000,000", "out of range"))


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        (["devices.cpu.count=16385"], "16384"),
        (["devices.gpu.count=129"], "128 devices"),
        (["cluster={nodes: 4097}"], "4096"),
        (["cluster={nodes: 4096, network: {bandwidth: 1GB/s}}"], "16384"),
    ],
)
def test_too_many_workers(capped, changes, limit):
    assert limit in capped(
        "run", "--scheduler=eager", "--workload=lu", "--platform=h100", *(f"--set={one}" for one in changes)
    )


def test_a_file_that_is_too_large(bench, capped):
    os.truncate(bench.write("large.yaml", GRAPH), 1 << 31)
    assert "large.yaml: the file is above the limit of 2 GiB" in capped(*RUN, "--workload=large.yaml")


@pytest.mark.parametrize(
    ("opening", "filler"),
    [
        (GRAPH, b"\n"),
        ('{"traceEvents": [', b" "),
        ('{"traceEvents": ["', b"x"),
        ("JobId: 1\n", b"\n"),
        ("%EventDef\n", b"\0"),
    ],
)
def test_an_archive_that_unpacks_too_far(bench, capped, opening, filler):
    (bench.folder / "bomb.gz").write_bytes(gzip.compress(opening.encode()) + gzip.compress(filler * (1 << 20)) * 8192)
    message = capped("import", "bomb.gz", "--out=x.yaml") if opening != GRAPH else capped(*RUN, "--workload=bomb.gz")
    assert "bomb.gz" in message and "limit" in message


DEEP = 3_000_000
NESTED = {
    "flow lists": "format: 1\ntasks: " + "[" * DEEP * 10,
    "flow maps": "format: 1\ntasks: " + "{a: " * DEEP,
    "block lists": "format: 1\ntasks:\n" + "- " * DEEP,
    "a profile": '{"traceEvents": ' + "[" * DEEP,
    "a workflow": '{"workflow": {"tasks": [{"name": "a", "runtime": '
    + "[" * DEEP
    + "]" * DEEP
    + '}]}, "schemaVersion": "1.3"}',
    "hwloc": '<?xml version="1.0"?><topology version="2.0">' + "<object>" * DEEP + "</object>" * DEEP + "</topology>",
    "simgrid": '<?xml version="1.0"?><platform version="4.1">' + "<zone>" * DEEP + "</zone>" * DEEP + "</platform>",
    "dot": "digraph g {" + "{" * DEEP + "a" + "}" * DEEP + "}",
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_that_is_too_deep(bench, capped, kind):
    bench.write("deep", NESTED[kind])
    choice = ["--platform=deep", "--workload=lu"] if kind in ("hwloc", "simgrid") else ["--workload=deep"]
    message = capped("run", "--scheduler=eager", *choice)
    assert "deep:" in message and "nest" in message, message[:500]


@pytest.mark.parametrize("padding", [0, 20_000_000])
def test_aliases_that_expand_too_far(bench, capped, padding):
    levels = "".join(f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 12))
    bench.write("laughs.yaml", f"format: 1\n#{' ' * padding}\na0: &a0 [x]\n{levels}tasks: []\n")
    assert "aliases expand" in capped(*RUN, "--workload=laughs.yaml")


def test_a_study_that_is_too_large(bench, capped):
    varied = {f"runtime.{name}_overhead": [f"{n}us" for n in range(1000)] for name in ("task", "poll", "wake", "free")}
    for change in ({"vary": varied}, {"runs": 100_000, "schedulers": [f"dmda:beta={n}" for n in range(6)]}):
        bench.write("study.yaml", bench.small | change)
        assert "above the limit of 1000000" in capped("study", "study.yaml", "--out=out")
    assert not (bench.folder / "out").exists()


def test_a_long_task_list_takes_little_memory(bench, capped):
    tasks = "".join(f"  - {{name: t{n}, read: [a], update: [b], time: {{cpu: 1s}}}}\n" for n in range(100_000))
    bench.write("long.yaml", "format: 1\ndata: {a: {size: 1B}, b: {size: 1B}}\ntasks:\n" + tasks + "  - {tim: 1}\n")
    assert "long.yaml:100004: tasks.100000: unknown key 'tim'" in capped(*RUN, "--workload=long.yaml")
