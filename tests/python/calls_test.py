"""run, compare and study from Python."""

import dataclasses
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import dagcast


def machine(name="box", bandwidth="1GB/s"):
    platform = dagcast.Platform(name, base_power="50W")
    platform.add_devices("cpu", "cpu", idle_power="5W", busy_power="25W")
    link = {"bandwidth": bandwidth, "latency": "1ms"}
    platform.add_devices("gpu", "gpu", numpy.int64(1), memory="2GB", link=link, idle_power="10W", busy_power="110W")
    platform.add_kernel("gemm", "gpu", shape="8x8x8", time="2s")
    return platform


def chain(name="chain", first="first"):
    graph = dagcast.Graph(name)
    source = graph.add_data(first + " in", "1GB")
    middle = graph.add_data("t", 500_000_000, temporary=True)
    graph.add_task(first, read=[source], write=[middle], kernel="gemm", shape="8x8x8")
    graph.add_task("second", read=(middle,), time={"cpu": "1s"})
    return graph


# 1 GB up, 2 s on the GPU, 500 MB down, 1 s on the core.
MAKESPAN_S = 1.001 + 2 + 0.501 + 1


def test_inputs_built_in_code_give_the_closed_form():
    result = dagcast.run(machine(), chain(), "eager")
    assert (result.platform, result.workload) == ("box", "chain")
    assert result.makespan_s == pytest.approx(MAKESPAN_S)
    assert result.energy_j == pytest.approx(65 * MAKESPAN_S + 100 * 2 + 20 * 1)
    assert result.workers_frame().set_index("name")["executing_s"].to_dict() == pytest.approx({"gpu0": 2, "cpu0": 1})
    assert result.memories_frame()["peak_bytes"].max() == 1_500_000_000
    faster = dagcast.run(machine(), chain(), "eager", overrides={"devices.gpu.link": {"bandwidth": "2GB/s"}})
    assert faster.makespan_s == pytest.approx(3.75)


@pytest.mark.parametrize("name", ["</script>", "=1+1", 'a,"b"', "null", "x: y #z", "two\nlines", "é 😀 \\ 'q'", "-x"])
def test_names_stay_text(name):
    graph = chain(name, first=name)
    assert dagcast.run(machine(name), graph, "eager", trace="t.json").workload == name
    assert name in [event.get("name") for event in json.loads(Path("t.json").read_text())["traceEvents"]]


def test_a_result_has_the_programs_fields(bench):
    workload = "mlp:requests=3"
    printed = bench.simulate(workload, "--platform=h100", "--noise=2%", "--seed=7", scheduler="dmdas")
    result = dagcast.run("h100", workload, "dmdas", noise="2%", seed=7)
    assert {"format": 1} | dataclasses.asdict(result) == printed
    assert result.requests.count == 3


def test_a_comparison_holds_the_runs_that_run_gives():
    comparison = dagcast.compare("mirage", "cholesky:tiles=8", ["dmdas", "random"], runs=4, seed=3)
    assert comparison.makespan_verdict.winner == "dmdas"
    runs = comparison.results.set_index(["scheduler", "seed"])
    one = dagcast.run("mirage", "cholesky:tiles=8", "random", noise="measured", seed=5)
    assert tuple(runs.loc["random", 5]) == (one.makespan_s, one.energy_j)
    means = comparison.results.groupby("scheduler")["makespan_s"].mean()
    assert list(comparison.summary["makespan_s"]) == pytest.approx(list(means))
    assert comparison.differences["difference"].abs()[0] == pytest.approx(means["random"] - means["dmdas"])


def test_a_study_of_inputs_built_in_code_resumes_and_gates(bench):
    chain().save("mine.yaml")
    fields = {"platforms": machine(), "workloads": [chain(), "mine.yaml"], "schedulers": ["eager"], "noise": "none"}
    fields |= {"runs": 1, "vary": {"devices.gpu.link.bandwidth": ["1GB/s", "2GB/s"]}}
    study = dagcast.study(fields, "out")
    assert list(study.results["workload"]) == ["chain", "chain", "mine.yaml", "mine.yaml"]
    assert list(study.results["makespan_s"]) == pytest.approx([MAKESPAN_S, MAKESPAN_S - 0.75] * 2)
    assert list(study.summary["devices.gpu.link.bandwidth"]) == [1e9, 2e9] * 2
    assert study.report.exists()
    Path("baseline.csv").write_bytes(bench.results())
    assert dagcast.study(fields, "out", check="baseline.csv").results.equals(study.results)
    assert bench.kept_runs() == 4
    with pytest.raises(dagcast.CheckFailed, match="regressed"):
        dagcast.study(fields | {"set": {"devices.gpu.speedup": 0.5}}, "out", check="baseline.csv")


def test_a_baseline_holds_in_another_folder(monkeypatch):
    fields = {"platforms": machine("-x"), "workloads": "models/g.yaml", "schedulers": "eager", "timeout": None}
    for name, check in [("here", None), ("there", "../here/out/results.csv")]:
        (folder := Path(name).absolute()).joinpath("models").mkdir(parents=True)
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            chain().save("models/g.yaml")
            row = dagcast.study(fields, "out", check=check).results.iloc[0]
        assert (row["platform"], row["workload"]) == ("-x", "models/g.yaml")
    with pytest.raises(dagcast.InputError, match=r"^the study: workloads.0: models/g.yaml: no such"):
        dagcast.study(fields)


def test_studies_that_share_a_folder_each_get_their_own_results():
    def makespan_s(bandwidth):
        fields = {"platforms": machine(bandwidth=bandwidth), "workloads": chain(), "schedulers": "eager", "noise": "0%"}
        return dagcast.study(fields, "shared").results["makespan_s"][0]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(makespan_s, ["1GB/s", "2GB/s"])) == pytest.approx([MAKESPAN_S, MAKESPAN_S - 0.75])


def test_a_study_file_needs_no_folder(bench):
    study = dagcast.study(bench.write("-s.yaml", bench.small).name)
    assert (len(study.results), study.report, os.listdir()) == (12, None, ["-s.yaml"])
    comparison = dagcast.compare("mirage", "cholesky:tiles=2", "ws", runs=2)
    assert set(comparison.summary.columns) <= set(study.summary.columns) | {"scheduler_code"}
    assert set(dagcast.compare("mirage", "lu:tiles=2", ["ws", "dm"]).differences) <= set(study.differences)


def test_a_failed_run_in_a_study_is_an_exception_unless_allowed():
    fields = {"platforms": [machine()], "workloads": [chain()], "schedulers": "eager", "runs": 1}
    fields["vary"] = {"devices.gpu.memory": ["1GB", "2GB"]}
    with pytest.warns(dagcast.ModelWarning):
        with pytest.raises(dagcast.SimulationError, match="1 of 2 runs.*'first'"):
            dagcast.study(fields)
        assert list(dagcast.study(fields, allow_failures=True).results["status"]) == ["failed", "ok"]


def test_errors_carry_the_programs_message():
    with pytest.raises(dagcast.InputError, match="^unknown scheduler 'dmdass'; did you mean 'dmdas'"):
        dagcast.run("mirage", "cholesky", "dmdass")
    graph = chain()
    graph.add_task("third", time={"cpu": 2})
    with pytest.raises(dagcast.InputError, match=r"^chain: tasks\.2\.time\.cpu: '2' has no unit"):
        dagcast.run(machine(), graph, "eager")
    with pytest.raises(dagcast.SimulationError, match="'second' on cpu0 waits for room"):
        dagcast.run(machine(), chain(), "eager", overrides={"memory": "1GB"})
    with pytest.raises(dagcast.InputError, match="twice"):
        graph.add_data("t", "1B")
    with pytest.raises(dagcast.InputError, match="two inputs"):
        dagcast.study({"platforms": [machine(), machine()], "workloads": "lu", "schedulers": "eager"})


def test_a_doubt_is_a_warning_at_the_callers_line():
    with pytest.warns(dagcast.ModelWarning, match="has no effect on this run") as caught:
        result = dagcast.run("mirage", "cholesky:tiles=2", "eager", overrides={"devices.gpu.memory_bandwidth": "1GB/s"})
    assert [(str(warning.message), warning.filename) for warning in caught] == [(result.warnings[0], __file__)]


def test_calls_from_threads_match_calls_in_turn():
    def simulate(seed):
        return dagcast.run("mirage", "cholesky:tiles=6", "random", seed=seed % 4)

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(simulate, range(12)))
    assert results == [simulate(seed) for seed in range(4)] * 3
    assert len({result.makespan_s for result in results}) > 1


def descendants(process):
    children = "".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")).split()
    return [int(child) for child in children] + [one for child in children for one in descendants(child)]


def is_alive(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


INTERRUPTED = """
import dagcast, pathlib, time

class Stuck(dagcast.Scheduler):
    def push(self, task, releaser):
        pathlib.Path("begun").touch()
        time.sleep(600)
    def pop(self, worker): ...

try:
    dagcast.compare("mirage", "cholesky", [Stuck], report="report.html", trace="trace.json", jobs=1)
except KeyboardInterrupt:
    print(dagcast.run("mirage", "cholesky:tiles=2", "eager").tasks)
"""


# A notebook signals its kernel alone, and a terminal the whole group.
@pytest.mark.parametrize(
    ("send", "sent", "printed"),
    [(os.kill, signal.SIGINT, "4\n"), (os.killpg, signal.SIGINT, "4\n"), (os.kill, signal.SIGKILL, "")],
)
def test_stopping_the_caller_stops_its_runs_and_leaves_no_file(bench, send, sent, printed):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + INTERRUPTED
    caller = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, start_new_session=True)
    bench.wait_until(Path("begun").exists)
    runs = descendants(caller.pid)
    assert len(runs) == 2
    send(caller.pid, sent)
    assert caller.communicate(timeout=120)[0] == printed
    bench.wait_until(lambda: not any(map(is_alive, runs)))
    assert os.listdir() == ["begun"]
