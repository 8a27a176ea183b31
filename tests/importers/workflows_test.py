"""WfFormat workflows."""

import pytest


def workflow(version):
    """Two tasks of 2 s and 3 s, listed after the one of 4 s that needs their files, on 2 cores."""
    tasks = {
        "last": (4, ["p", "q"], ["p.out", "q.out"], []),
        "p": (2, [], ["in"], ["p.out", "log"]),
        "q": (3, [], ["in"], ["q.out", "log"]),
    }
    if version >= "1.5":
        specified = [
            {"id": name, "name": "x", "parents": parents, "inputFiles": inputs, "outputFiles": outputs}
            for name, (_, parents, inputs, outputs) in tasks.items()
        ]
        files = [{"id": name, "sizeInBytes": 5000} for name in ("in", "p.out", "q.out", "log")]
        executed = [{"id": name, "runtimeInSeconds": task[0]} for name, task in tasks.items()]
        execution = {"makespanInSeconds": 9, "tasks": executed, "machines": [{"cpu": {"coreCount": 2}}]}
        return {
            "schemaVersion": version,
            "workflow": {"specification": {"tasks": specified, "files": files}, "execution": execution},
        }
    seconds, size = ("InSeconds", {"sizeInBytes": 5000}) if version == "1.4" else ("", {"size": 5000})
    listed = [
        {
            "name": name,
            "parents": parents,
            "runtime" + seconds: time,
            "files": [
                {"name": file, "link": "input" if file in inputs else "output", **size} for file in inputs + outputs
            ],
        }
        for name, (time, parents, inputs, outputs) in tasks.items()
    ]
    return {
        "schemaVersion": version,
        "workflow": {"makespan" + seconds: 9, "tasks": listed, "machines": [{"cpu": {"count": 2}}]},
    }


@pytest.mark.parametrize("version", ["1.3", "1.4", "1.5", "1.6"])
def test_each_workflow_schema_gives_the_same(bench, version):
    text = bench.write("w.json", workflow(version)).read_text()
    assert "25000 bytes" in bench.run("import", "w.json", "--out", "w.yaml")
    for name in ("w.json", "w.yaml"):
        result = bench.simulate(name)
        assert (result["makespan_s"], result["recorded_s"]) == (7, 9)
    assert "'2.0'" in bench.refusal(bench.write("bad.json", text.replace(version, "2.0")))
    assert "'r', which does not exist" in bench.refusal(bench.write("bad.json", text.replace('"q"\n', '"r"\n')))
    assert "line" in bench.refusal(bench.write("bad.json", text[:-20]))


def test_a_word_in_a_file_does_not_change_its_kind(bench):
    assert bench.simulate(bench.write("w.json", workflow("1.5") | {"name": "format"}))["makespan_s"] == 7
    own = bench.write("g.yaml", "# from tasks.rec, JobId, Name\nformat: 1\ntasks: [{name: workflow, time: {cpu: 2s}}]")
    assert bench.simulate(own, "--platform", "taurus")["makespan_s"] == 2


def test_a_study_may_leave_the_platform_to_its_trace(bench):
    bench.write("w.json", workflow("1.5"))
    bench.study(
        {
            "format": 1,
            "workloads": "w.json",
            "schedulers": "eager",
            "vary": {"devices.cpu.count": [1, 2]},
            "noise": "none",
            "runs": 1,
        }
    )
    assert [(row["makespan_s"], row["recorded_s"]) for row in bench.rows()] == [("9", "9"), ("7", "9")]
    assert "needs a --platform" in bench.run("run", "--workload=lu", "--scheduler=eager", status=2)
