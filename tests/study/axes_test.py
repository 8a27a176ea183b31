"""Ranges, paired lists and the options of policies in a study."""

import json

import pytest


def column(bench, fields, path):
    small = {"schedulers": ["eager"], "workloads": ["cholesky:tiles=2"], "runs": 1}
    bench.study(json.dumps(bench.small | small | fields, ensure_ascii=False))
    return [float(row[path]) for row in bench.rows()]


@pytest.mark.parametrize(
    ("path", "values", "expected"),
    [
        ("devices.gpu.memory", "512MiB to 1.5GiB by 256 MiB", [n * 2**28 for n in range(2, 7)]),
        ("devices.gpu.count", "0\u00a0to 3 by\u00a02", [0, 2]),
        ("link_speedup", "0.1 to 0.4 by 0.1", [0.1, 0.2, 0.3, 0.4]),
        ("workload.tile", [100, "240 TO 1000 by x2"], [100, 240, 480, 960]),
        ("runtime.launch_overhead", "0 to 1ms by 500us", [0, 5e-4, 1e-3]),
    ],
)
def test_a_range_is_its_values(bench, path, values, expected):
    assert column(bench, {"vary": {path: values}}, path) == expected


def test_paired_lists_move_in_step_and_may_repeat(bench):
    vary = {"devices.gpu.count": [1, 2, 2], "link_speedup": [1, 2], "workload.tile": [320, 320, 640]}
    fields = {"vary": vary, "pair": ["workload.tile", "devices.gpu.count"]}
    assert column(bench, fields, "workload.tile") == [320] * 4 + [640] * 2
    for row in bench.rows():
        changes = [f"--set={path}={row[path]}" for path in ("devices.gpu.count", "link_speedup")]
        alone = bench.simulate(
            f"cholesky:tiles=2,tile={row['workload.tile']}", "--platform=mirage", "--noise=measured", *changes
        )
        assert float(row["makespan_s"]) == alone["makespan_s"]
    assert {row["changed"] for row in bench.rows("out/differences.csv")} == {
        "link_speedup",
        "devices.gpu.count and workload.tile",
    }


def test_an_option_goes_to_the_policies_that_have_it(bench):
    fields = bench.small | {"vary": {"scheduler.beta": [0, 50]}, "runs": 2}
    bench.study(fields)
    rows = bench.rows("out/summary.csv")
    assert [(row["scheduler"], row["scheduler.beta"]) for row in rows] == [("dmdas", "0"), ("ws", ""), ("dmdas", "50")]
    names = ["dmdas:beta=0", "ws", "dmdas:beta=50"]
    scenario = ["--platform=mirage", "--workload=cholesky:tiles=6", "--runs=2", "--json"]
    alone = json.loads(bench.run("compare", *scenario, *(f"--scheduler={name}" for name in names)))["schedulers"]
    assert [float(row["makespan_s"]) for row in rows] == [one["makespan_s"]["mean"] for one in alone]
    bench.write("baseline.csv", bench.results().decode())
    assert "0 of 3 configurations fail" in bench.study(fields, "--check", "baseline.csv")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"vary": {"link_speedup": "1 to 4"}}, "needs its step"),
        ({"vary": {"link_speedup": "4 to 1 by 1"}}, "must go up"),
        ({"vary": {"link_speedup": "1 to 4 by 0"}}, "never end"),
        ({"vary": {"link_speedup": "1 to 4 by 1e-9"}}, "limit of 10000"),
        ({"vary": {"devices.gpu.memory": "1GiB to 4GiB by 1"}}, "a unit of the same kind"),
        ({"vary": {"link_speedup": [2, "1 to 3 by 1"]}}, "'2' repeats"),
        ({"pair": ["devices.gpu.memory", "workloads"]}, "equally long"),
        ({"pair": ["devices.gpu.memory", "workload.batch"]}, "unknown list to pair"),
        ({"pair": ["devices.gpu.memory"]}, "two lists or more"),
        ({"vary": {"scheduler.bta": [1]}}, "'beta'"),
        ({"vary": {"scheduler.beta": [1, "high"]}}, "'high'"),
        ({"vary": {"scheduler.beta": [1]}, "schedulers": ["dmdas:beta=2"]}, "gives this option too"),
        ({"set": {"scheduler.beta": 1}}, "the scheduler's own name"),
    ],
)
def test_a_mistake_is_named(bench, change, complaint):
    message = bench.study(bench.small | change, status=2)
    assert "study.yaml:" in message
    assert complaint in message
