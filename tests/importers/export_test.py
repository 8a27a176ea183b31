"""An exported workload is the same workload."""

import json

import pytest

TWO_CORES = "format: 1\ndevices: {cpu: {kind: cpu, count: 2, peak: 1GFLOP/s, compute_efficiency: 100%}}\n"


ODD_NAMES = {
    "format": 1,
    "data": {'a\\"%41': {"size": "1MB", "merge_time": {"gpu": "1ms"}}, "null": {"size": "2MB"}},
    "tasks": [
        {"name": name, "reduce": 'a\\"%41', "read": "null", "time": {"gpu": "1ms"}, "submit_at": "1ms"}
        for name in ["x: y\n", "x: y\n", "é" * 9000]
    ],
}


@pytest.mark.parametrize("suffix", ["yaml", "dot"])
@pytest.mark.parametrize(
    "workload",
    [
        "cholesky:tiles=6",
        "lu:tiles=5",
        "gemm2d:blocks=4",
        "random",
        "resnet18:batch=4,microbatch=2,recompute=true,precision=fp16",
        "gpt2:layers=1,sequence=8,batch=4,gradients=accumulate",
        "dahl-cnn:batch=3,steps=2",
        "odd.yaml",
    ],
)
def test_an_export_reads_back_to_the_same_result(bench, workload, suffix):
    bench.write("odd.yaml", json.dumps(ODD_NAMES, ensure_ascii=False))
    bench.run("export", "--workload", workload, "--out", "out." + suffix)
    first, second = (
        bench.simulate(name, "--platform=sirocco", "--noise=5%", scheduler="dmdas")
        for name in (workload, "out." + suffix)
    )
    assert first | {"workload": ""} == second | {"workload": ""}


def test_an_exported_dot_file_serves_other_programs_and_notices_edits(bench):
    bench.write("p.yaml", TWO_CORES)
    bench.run("export", "--workload=cholesky:tiles=3", "--out=g.dot")
    lines = (bench.folder / "g.dot").read_text().splitlines()
    assert "no longer match" in bench.refusal(bench.write("edited.dot", "\n".join(lines[:-3] + lines[-2:])))
    bench.write("plain.dot", "\n".join(lines[:1] + lines[2:]))
    own, plain = (bench.simulate(name, "--platform=p.yaml") for name in ("g.dot", "plain.dot"))
    assert (own["flops"], own["critical_path_bound_s"]) == pytest.approx(
        (plain["flops"], plain["critical_path_bound_s"])
    )
