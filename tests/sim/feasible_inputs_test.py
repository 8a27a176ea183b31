"""Whatever can finish does, and a stall tells all that is known."""

import random

import pytest

ONE_CORE = {"devices": {"cpu": {"kind": "cpu"}}}


def task(seconds, **fields):
    return {"time": {"cpu": f"{seconds}s"}} | fields


@pytest.mark.parametrize("scheduler", ["heft", "mheft"])
def test_a_plan_heeds_pauses(bench, scheduler):
    graph = {"tasks": [task(1), task(5, pause="0B")]}
    platform = ONE_CORE | {"runtime": {"application_pauses": True}}
    assert bench.case(platform, graph, scheduler=scheduler)["makespan_s"] == 6


@pytest.mark.parametrize("scheduler", ["heft", "mheft"])
def test_a_plan_heeds_dates_of_submission(bench, scheduler):
    tasks = [
        task(1 + index / 10, submit_at=f"{10 * index}s", answers_request_at=f"{10 * index}s") for index in range(5)
    ]
    assert bench.case(ONE_CORE, {"tasks": tasks}, scheduler=scheduler)["requests"]["max_latency_s"] == pytest.approx(
        1.4
    )


def test_a_plan_finishes_inside_starpu_with_little_memory(bench):
    bench.need_engine("starpu")
    machine = ["--set=devices.gpu.count=4", "--set=devices.gpu.memory=4GiB", "--set=devices.cpu.count=0"]
    choice = ["vgg16:batch=256,in_flight=all,warmup=0", "--platform=gemini", "--runtime=starpu-2021", *machine]
    assert bench.simulate(*choice, "--engine=starpu", scheduler="heft")["evictions"] > 0


def test_microbatches_that_depend_on_each_other_still_run(bench):
    tasks = [task(1, update="a", microbatch=number) for number in (0, 1, 0, 1)]
    assert bench.case(ONE_CORE, {"data": {"a": {"size": "1B"}}, "tasks": tasks})["makespan_s"] == 4


@pytest.mark.parametrize("mode", ["accumulate", "reduce"])
def test_microbatches_that_take_turns_with_another_node_still_run(bench, mode):
    adds = {mode: "a"}
    tasks = [
        task(1, node=0, microbatch=0),
        task(1, node=0, microbatch=1, **adds),
        task(1, node=1, **adds),
        task(1, node=0, microbatch=0, **adds),
    ]
    platform = ONE_CORE | {"cluster": {"nodes": 2, "network": {"bandwidth": "1GB/s", "latency": "0s"}}}
    graph = {"data": {"a": {"size": "0B", "merge_time": {"cpu": "0s"}}}, "tasks": tasks}
    assert bench.case(platform, graph)["makespan_s"] == pytest.approx(4)


@pytest.mark.parametrize("seed", range(12))
def test_with_a_disk_whatever_fits_task_by_task_finishes(bench, seed):
    draw = random.Random(seed)
    tight = [f"--set=memory={draw.randint(5, 8)}MiB", f"--set=devices.gpu.memory={draw.randint(5, 16)}MiB"]
    workload = f"mlp:batch={draw.choice([4096, 8192])},microbatch=256,in_flight=all,warmup=0"
    scheduler = draw.choice(["eager", "dmdas", "lws", "darts"])
    result = bench.simulate(workload, "--platform=sirocco", "--set=disk.bandwidth=1GB/s", *tight, scheduler=scheduler)
    assert result["memories"][0]["evictions"] > 0


def test_a_stall_comes_with_the_runs_warnings(bench):
    data = {name: {"size": "2MB", "temporary": True} for name in "ab"}
    tasks = [
        task(1, write="a"),
        task(1, write="b", name="second"),
        task(1, read="a", after="second"),
        task(1, read="b"),
    ]
    graph = {"warnings": ["worth knowing"], "data": data, "tasks": tasks}
    message = bench.case(ONE_CORE | {"memory": "3MB"}, graph, status=3)
    assert "stuck" in message and "worth knowing" in message


def test_the_order_of_the_data_means_nothing(bench):
    draw = random.Random(1)
    names = [f"d{index}" for index in range(30)]
    tasks = [{"read": draw.sample(names, 2), "update": draw.choice(names), "time": {"gpu": "1ms"}} for _ in range(200)]
    tasks = [one for one in tasks if one["update"] not in one["read"]]
    data = [(name, {"size": f"{draw.randint(5, 20)}MB"}) for name in names]

    def makespan_s(entries):
        bench.write("g.yaml", {"format": 1, "data": dict(entries), "tasks": tasks})
        return bench.simulate("g.yaml", "--platform=mirage", "--set=devices.gpu.memory=90MB", scheduler="dmdas")[
            "makespan_s"
        ]

    assert makespan_s(data) == makespan_s(data[::-1])
