"""Schedulers and eviction policies as Python classes."""

import functools
import importlib
import os
import random
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import dagcast
from dagcast import runtime as described

TIGHT = {"devices.cpu.count": 0, "devices.gpu.memory": "40MiB", "runtime": None}


class Fifo(dagcast.Scheduler):
    def __init__(self, runtime, only=None):
        super().__init__(runtime)
        self.workers = runtime.workers()[:only]
        self.queue = deque()

    def push(self, task, releaser):
        self.queue.append(task)
        for worker in self.workers:
            self.runtime.wake(worker)

    def pop(self, worker):
        for task in self.queue if worker in self.workers else ():
            if self.runtime.can_run(task, worker):
                self.queue.remove(task)
                return task
        return None


class Oldest(dagcast.Eviction):
    def choose(self, shortage, candidates):
        return candidates[0]


class Newest(dagcast.Eviction):
    name = "mru"

    def choose(self, shortage, candidates):
        return candidates[-1]


def cores(count):
    return dagcast.Platform(devices={"cpu": {"kind": "cpu", "count": count}})


def independent(count):
    graph = dagcast.Graph()
    for index in range(count):
        graph.add_task(f"t{index}", time={"cpu": "1s"})
    return graph


def test_a_class_and_its_partials_schedule():
    schedulers = [Fifo, functools.partial(Fifo, only=2), "eager"]
    summary = dagcast.compare(cores(4), independent(8), schedulers, runs=2, noise="none").summary
    assert list(summary["scheduler"]) == ["Fifo", "Fifo(only=2)", "eager"]
    assert list(summary["scheduler_code"]) == ["python", "python", "dagcast"]
    assert list(summary["makespan_s"]) == [2, 4, 2]


# A cycle over three data with room for two: LRU always misses, and MRU misses every other time once warm.
def test_an_eviction_class_gives_the_textbook_misses():
    platform = dagcast.Platform(runtime={"pipeline_depth": 1})
    platform.add_devices("gpu", "gpu", memory="2MB", link={"bandwidth": "1GB/s"})
    graph = dagcast.Graph()
    data = [graph.add_data(name, "1MB") for name in "abc"]
    for index in range(9):
        graph.add_task(f"t{index}", read=data[index % 3], time={"gpu": "1s"}, after=f"t{index - 1}" if index else None)
    results = [dagcast.run(platform, graph, Fifo, eviction=policy) for policy in (Oldest, "lru", Newest)]
    assert [(result.eviction, result.loads) for result in results] == [("Oldest", 9), ("lru", 9), ("mru", 6)]


def test_a_policy_sees_what_the_manual_says(capsys):
    class Curious(Fifo):
        def __init__(self, runtime):
            super().__init__(runtime)
            for host, kind in ((runtime, described.Runtime), (runtime.accesses(0)[0], described.Access)):
                wanted = {*dir(kind), *kind.__annotations__}
                assert {name for name in dir(host) if name[0] != "_"} == {name for name in wanted if name[0] != "_"}
            print([runtime.successors(task) for task in range(runtime.task_count())])
            print(runtime.task_name(0), runtime.priority(0), [access.mode for access in runtime.accesses(0)])
            print(runtime.worker_name(0), runtime.worker_kind(0), runtime.node_of(0), runtime.free_bytes(1))
            print(runtime.duration_s(0, 0), runtime.energy_j(0, 0), runtime.transfer_s(0, 1), runtime.size_bytes(0))

        def finished(self, task, worker):
            print(task, self.runtime.now_s(), self.runtime.status(0, 1).valid)

    platform = dagcast.Platform()
    platform.add_devices("big", "gpu", memory="4GB", link={"bandwidth": "2GB/s"}, idle_power="1W", busy_power="4W")
    graph = dagcast.Graph()
    graph.add_data("a", "1GB")
    for index, mode in enumerate(["read", "read", "update"]):
        graph.add_task(f"t{index}", time={"big": "2s"}, priority=5, **{mode: "a"})
    dagcast.run(platform, graph, Curious)
    assert capsys.readouterr().out.splitlines() == [
        "[[2], [2], []]",
        "t0 5 ['read']",
        "big0 gpu 1 4000000000",
        "2.0 6.0 0.5 1000000000",
        *(f"{task} {2.5 + 2 * task} True" for task in range(3)),
    ]


def test_random_choices_follow_the_seed_also_from_threads():
    class Shuffled(Fifo):
        def push(self, task, releaser):
            super().push(task, releaser)
            random.shuffle(self.queue)

    def makespans(_):
        return list(dagcast.compare("mirage", "cholesky:tiles=6", [Shuffled], runs=3, noise="none").results.makespan_s)

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(makespans, range(3))
    assert others == [first, first]
    assert len(set(first)) == 3


@pytest.mark.parametrize("is_numpys", [False, True])
def test_an_eviction_policys_random_choices_follow_the_seed(is_numpys):
    class Lottery(dagcast.Eviction):
        def choose(self, shortage, candidates):
            return candidates[(numpy.random.randint if is_numpys else random.randrange)(len(candidates))]

    def makespan_s(seed):
        return dagcast.run(
            "mirage", "cholesky:tiles=10", "dmda", eviction=Lottery, overrides=TIGHT, seed=seed
        ).makespan_s

    assert makespan_s(1) == makespan_s(1) != makespan_s(2)


SETTINGS = """
import functools
WORKERS = 4

@functools.cache
def depth(levels):
    return WORKERS if levels == 0 else depth(levels - 1)
"""


def test_the_run_sees_the_users_modules_as_the_script_has_set_them(bench, monkeypatch):
    monkeypatch.syspath_prepend(bench.write("my_settings.py", SETTINGS).parent)
    settings = importlib.import_module("my_settings")
    monkeypatch.setattr(settings, "WORKERS", 1)

    class Configured(Fifo):
        def __init__(self, runtime):
            super().__init__(runtime, self.only)

        @functools.cached_property
        def only(self):
            return max(settings.WORKERS, settings.depth(1200))

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(5000)
    try:
        assert dagcast.run(cores(4), independent(8), Configured).makespan_s == 8
    finally:
        sys.setrecursionlimit(limit)


def test_a_package_that_pip_put_in_a_folder_of_the_users_is_imported_anew(bench, monkeypatch):
    bench.write("target/tool-1.dist-info/METADATA", "Name: tool")
    bench.write("target/tool-1.dist-info/RECORD", "tool/__init__.py,,")
    bench.write("target/tool/__init__.py", "import threading\nLOCK = threading.Lock()")
    monkeypatch.syspath_prepend(bench.write("target/beside_tool.py", "WORKERS = 4").parent)
    tool, settings = map(importlib.import_module, ("tool", "beside_tool"))
    monkeypatch.setattr(settings, "WORKERS", 1)

    class Configured(Fifo):
        def __init__(self, runtime):
            with tool.LOCK:
                super().__init__(runtime, settings.WORKERS)

    assert dagcast.run(cores(4), independent(8), Configured).makespan_s == 8


def test_what_a_policy_writes_is_kept_and_spoils_no_result(capsys):
    class Noisy(Fifo):
        usual_eviction = "luf"

        def finished(self, task, worker):
            os.write(1, b"from a solver\n")
            Noisy.log = open("log.txt", "w")  # noqa: SIM115
            Noisy.log.write(f"task {task}")

    assert dagcast.run(cores(1), independent(1), Noisy).eviction == "luf"
    assert capsys.readouterr().err == "from a solver\n"
    with open("log.txt") as log:
        assert log.read() == "task 0"


def test_a_study_file_may_name_classes(bench):
    slow = functools.partial(Fifo, only=1)
    slow.name = "1"
    path = bench.write("s.yaml", bench.small | {"schedulers": ["1"], "evictions": ["mru"], "runs": 1})
    results = dagcast.study(path, policies=[slow, Newest]).results
    assert list(results["scheduler"] + results["eviction"]) == ["1mru"] * 2


def test_a_changed_class_is_never_served_old_results(monkeypatch):
    fields = {"platforms": cores(4), "workloads": independent(8), "schedulers": Fifo, "runs": 1, "noise": "none"}
    assert dagcast.study(fields, "out").results["makespan_s"][0] == 2
    monkeypatch.setattr(Fifo.__init__, "__defaults__", (1,))
    assert dagcast.study(fields, "out").results["makespan_s"][0] == 8


@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        ("push", lambda self, *_: 1 / 0, "'Broken' failed in push: ZeroDivisionError.*\n.*policies_test.py"),
        ("push", lambda self, *_: None, "scheduler 'Broken' has lost a task"),
        ("push", lambda self, *_: self.runtime.priority(99), "'Broken' failed in push: .*there is no task 99"),
        ("push", lambda self, *_: self.runtime.node_of(99), "'Broken' failed in push: .*there is no worker 99"),
        ("pop", lambda self, _: self.queue[0], "'Broken' gave task 't0' to cpu., but .* popped before"),
        ("pop", lambda self, _: "t0", "'Broken' failed in pop: it returned 't0', not a task"),
        ("pop", lambda self, _: False, "'Broken' failed in pop: it returned False, not a task"),
        ("pop", lambda self, _: numpy.float32(0.7), "'Broken' failed in pop: it returned .*0.7"),
        ("pop", lambda self, _: os._exit(0), "under the scheduler 'Broken', .* exited with status 0"),
        ("pop", lambda self, _: (0, None), r"it returned \(0, None\), not a task"),
        ("pop", lambda self, _: (0, 3), "'Broken' gave task 't0' .* no such implementation"),
        ("__init__", lambda self, _: exit(0), "'Broken' failed in its constructor: SystemExit"),
    ],
)
def test_a_fault_names_the_class(method, body, message):
    with pytest.raises(dagcast.SimulationError, match=message):
        dagcast.run(cores(2), independent(3), type("Broken", (Fifo,), {method: body}))


def test_an_eviction_classs_fault_names_it():
    for body, message in [(lambda *_: [][0], "failed in choose: IndexError"), (lambda *_: 10**6, "chose datum")]:
        broken = type("Broken", (Oldest,), {"choose": body})
        with pytest.raises(dagcast.SimulationError, match="eviction policy 'Broken' " + message):
            dagcast.run("mirage", "cholesky:tiles=6", "eager", eviction=broken, overrides=TIGHT)


def test_what_cannot_run_is_refused_with_its_reason(bench):
    simulate = functools.partial(dagcast.run, "mirage", "cholesky:tiles=2")
    with pytest.raises(dagcast.InputError, match="already a scheduler called 'eager'"):
        simulate(type("eager", (Fifo,), {}))
    with pytest.raises(dagcast.InputError, match="Locked: cannot copy"):
        simulate(type("Locked", (Fifo,), {"lock": threading.Lock()}))
    with pytest.raises(dagcast.InputError, match="Mixed.task_finished would never be called; .* finished"):
        simulate(type("Mixed", (Fifo,), {"task_finished": print}))
    with pytest.raises(TypeError, match="dagcast.Scheduler"):
        simulate(Oldest)
    with pytest.raises(dagcast.InputError, match="simgrid engine only|not built"):
        simulate(Fifo, engine="starpu")


def test_the_conformance_suite_takes_classes():
    for policy in (Fifo, Newest):
        assert "All conform" in dagcast.conform(policy, cases=2)
    with pytest.raises(dagcast.CheckFailed, match="has lost a task"):
        dagcast.conform(functools.partial(Fifo, only=1), cases=8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runtime: runtime.wake(-1), r"TypeError: wake\(\): 'worker' is -1, not a whole number from 0"),
        (lambda runtime: runtime.wake(0.0), "'worker' is 0.0, not a whole number"),
        (lambda runtime: runtime.wake(2**70), "not a whole number"),
        (lambda runtime: runtime.wake(), "'worker' is missing"),
        (lambda runtime: runtime.wake(0, 1), "given 2 arguments, but takes 1"),
        (lambda runtime: runtime.wake(0, worker=1), "'worker' is given twice"),
        (lambda runtime: runtime.wake(core=1), "no parameter 'core'"),
        (lambda runtime: runtime.call_at("soon"), "'date_s' is 'soon', not a number"),
        (lambda runtime: runtime.node_of(2), "IndexError: there is no worker 2"),
        (lambda runtime: runtime.awake(0), "'Runtime' object has no attribute 'awake'"),
    ],
)
def test_a_wrong_call_names_its_fault(call, message):
    broken = type("Broken", (Fifo,), {"push": lambda self, *_: call(self.runtime)})
    with pytest.raises(dagcast.SimulationError, match=message):
        dagcast.run(cores(2), independent(3), broken)


def test_arguments_may_be_named_left_out_or_numpys():
    class Asker(Fifo):
        def push(self, task, releaser):
            ask = self.runtime.duration_s
            assert ask(task, 0) == ask(worker=numpy.int64(0), implementation=0, task=task) > 0
            self.runtime.count_steps(numpy.float32(1), lock=None)
            super().push(task, releaser)

    assert dagcast.run(cores(2), independent(3), Asker).tasks == 3
