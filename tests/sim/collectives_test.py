"""Closed forms for collectives, network cards, overlap and the energy of moving data."""

import json
import math
import random

import pytest

GB = 1e9
POWER = {"idle_power": "10W", "busy_power": "100W"}
SHARES = {"all_reduce": 2, "all_gather": 1, "reduce_scatter": 1, "all_to_all": 1}


def machine(gpus=4, nodes=1, peer=True, gpu=None, **network):
    group = {"kind": "gpu", "count": gpus, "memory": "100GB", "link": {"bandwidth": "2GB/s"}} | POWER | (gpu or {})
    if peer:
        group["peer_link"] = {"bandwidth": "100GB/s", "latency": "1ms", "switched": True}
    return {"devices": {"gpu": group}, "cluster": {"nodes": nodes, "network": {"bandwidth": "1GB/s"} | network}}


def call(rank, kind, ranks=None, size="1GB", tag=0, **fields):
    collective = {"kind": kind, "size": size, "tag": tag} | ({"ranks": ranks} if ranks else {})
    return {"rank": rank, "collective": collective} | fields


def among(ranks, kind, **fields):
    return [call(rank, kind, ranks, **fields) for rank in ranks]


def kernel(rank, time, **fields):
    return {"rank": rank, "time": {"gpu": time}} | fields


def time_s(bench, platform, workload):
    graph = workload if isinstance(workload, str) else {"ranks_keep_order": True, "tasks": workload}
    return bench.case(platform, graph)["makespan_s"]


@pytest.mark.parametrize("ranks", [2, 3, 8])
@pytest.mark.parametrize("kind", SHARES)
def test_a_ring_takes_its_steps_latencies_and_its_share_of_the_buffer(bench, kind, ranks):
    result = bench.case(machine(8), f"allreduce:kind={kind},ranks={ranks},size=24GB")
    steps = SHARES[kind] * (ranks - 1)
    assert result["makespan_s"] == pytest.approx(steps * (1e-3 + 0.24 / ranks), rel=1e-6)
    assert result["transferred_bytes"] == steps * 24 * GB


@pytest.mark.parametrize(("kind", "steps", "copies"), [("broadcast", 7, 7), ("send", 1, 1)])
def test_a_chain_passes_the_whole_buffer_on_in_chunks(bench, kind, steps, copies):
    result = bench.case(machine(8), f"allreduce:kind={kind},ranks=8,size=24GB")
    assert (result["makespan_s"], result["transferred_bytes"]) == (pytest.approx(steps * 1e-3 + 0.24), copies * 24 * GB)


def test_a_tree_has_few_steps_and_sends_the_buffer_up_and_down(bench):
    assert time_s(bench, machine(8), "allreduce:ranks=8,size=24GB,algorithm=tree") == pytest.approx(2 * 3 * 1e-3 + 0.48)


@pytest.mark.parametrize("nodes", [1, 2, 8])
def test_a_tree_pays_its_nodes_latency_and_the_networks_for_each_level_above(bench, nodes):
    curve = {"kind": "all_reduce", "ranks": 4, "latency": "5ms"}
    platform = machine(4, nodes, gpu={"collectives": [curve]}, gpu_direct=True, latency="0.5s")
    measured_s = time_s(bench, platform, f"allreduce:ranks={4 * nodes},size=8B,algorithm=tree")
    assert measured_s == pytest.approx(5e-3 + 2 * math.log2(nodes))


def test_without_peer_links_a_ring_goes_through_the_host(bench):
    platform = machine(peer=False, gpu={"link": {"bandwidth": "2GB/s", "shared_by": 2}})
    assert time_s(bench, platform, "allreduce:size=4GB") == pytest.approx(2 * 6 / 2)


@pytest.mark.parametrize("cards", [1, 2, 4])
@pytest.mark.parametrize("nodes", [2, 5])
def test_across_nodes_the_ring_leaves_each_node_once_and_uses_all_its_cards(bench, nodes, cards):
    ranks = 4 * nodes
    result = bench.case(machine(4, nodes, cards=cards, gpu_direct=True), f"allreduce:ranks={ranks},size=10GB")
    sent_gb = 10 * 2 * (ranks - 1) / ranks
    assert result["makespan_s"] == pytest.approx(sent_gb / cards + 2 * (ranks - 1) * 0.75e-3)
    assert result["network_bytes"] == pytest.approx(nodes * sent_gb * GB)


def test_an_all_to_all_sends_most_of_its_buffer_to_other_nodes(bench):
    platform = machine(4, 4, cards=4, gpu_direct=True)
    assert time_s(bench, platform, "allreduce:kind=all_to_all,ranks=16,size=16GB") == pytest.approx(12 + 3e-3)


@pytest.mark.parametrize(("direct", "expected_s"), [(True, 0.1), (False, 0.5)])
def test_a_card_that_reaches_the_gpu_spares_the_hosts_link(bench, direct, expected_s):
    platform = machine(1, 2, bandwidth="10GB/s", gpu_direct=direct)
    assert time_s(bench, platform, "allreduce:kind=send,ranks=2,size=1GB") == pytest.approx(expected_s)


@pytest.mark.parametrize(("direct", "expected_s"), [(True, 0.1), (False, 0.5 + 0.1 + 0.5)])
def test_so_it_does_for_a_datum_that_another_node_reads(bench, direct, expected_s):
    graph = {
        "data": {"d": {"size": "1GB", "temporary": True}},
        "tasks": [kernel(0, "0s", write="d"), kernel(1, "0s", read="d")],
    }
    assert bench.case(machine(1, 2, bandwidth="10GB/s", gpu_direct=direct), graph)["makespan_s"] == pytest.approx(
        expected_s
    )


def test_the_flows_grow_with_the_ranks_and_no_faster(bench):
    def flows(nodes):
        return bench.case(machine(4, nodes, cards=4, gpu_direct=True), f"allreduce:ranks={4 * nodes}")["transfers"]

    assert (flows(4), flows(64)) == (2 * 16, 2 * 256)


def test_a_curve_gives_the_latency_the_efficiency_and_the_ramp(bench):
    curves = [
        {"kind": "all_gather", "ranks": 4, "latency": "5ms", "efficiency": "50%", "ramp": "0.75GB"},
        {"kind": "all_gather", "ranks": 2, "latency": "1s"},
        {"kind": "all_reduce", "ranks": 4, "latency": "1s"},
    ]
    measured_s = time_s(bench, machine(gpu={"collectives": curves}), "allreduce:kind=all_gather,size=4GB")
    assert measured_s == pytest.approx(5e-3 + (3 + math.sqrt(3 * 0.75)) / 50)


def test_groups_contend_for_a_port_and_one_group_takes_turns(bench):
    apart = among([0, 1], "all_reduce", size="100GB") + among([0, 2], "all_reduce", size="100GB")
    assert time_s(bench, machine(), apart) == pytest.approx(2 + 2e-3)
    assert time_s(bench, machine(), among([0, 1], "all_reduce", size="100GB") * 2) == pytest.approx(2 * (1 + 2e-3))


def test_a_collective_waits_for_its_last_rank_and_runs_beside_kernels(bench):
    tasks = [kernel(1, "2s"), *among([0, 1], "all_reduce", size="100GB"), kernel(0, "1s"), kernel(1, "0.5s")]
    assert time_s(bench, machine(), tasks) == pytest.approx(2 + 1 + 2e-3)


def test_a_message_leaves_once_its_receiver_has_asked_for_it(bench):
    tasks = [
        call(0, "send", [0, 1], "100GB"),
        kernel(0, "3s"),
        kernel(1, "2.5s"),
        call(1, "receive", [0, 1], "100GB"),
        kernel(1, "1s"),
    ]
    assert time_s(bench, machine(), tasks) == pytest.approx(2.5 + 1.001 + 1)


def test_a_gpu_computes_communicates_and_copies_both_ways_at_once(bench):
    tasks = [
        call(0, "upload", size="2GB"),
        call(0, "download", size="2GB"),
        *among([0, 1], "all_reduce", size="99.8GB"),
        kernel(0, "1s"),
    ]
    assert time_s(bench, machine(), tasks) == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "kernel_s", "end_s"), [("all_reduce", 3, 3 + 0.5), ("all_reduce", 0.25, 1), ("upload", 3, 3)]
)
def test_a_kernel_is_slower_while_a_collective_runs(bench, kind, kernel_s, end_s):
    calls = among([0, 1], kind, size="99.8GB") if kind == "all_reduce" else [call(0, kind, size="2GB")]
    bench.write("p.yaml", {"format": 1} | machine())
    bench.write("g.yaml", {"format": 1, "tasks": [*calls, kernel(0, f"{kernel_s}s")]})
    bench.write("r.yaml", {"format": 1, "program_order": True, "overlap_slowdown": 2})
    result = bench.train("g.yaml", "--runtime=r.yaml", platform="p.yaml")
    assert result["makespan_s"] == pytest.approx(end_s)
    assert result["workers"][0]["executing_s"] == pytest.approx(0.5 if kernel_s < 1 else end_s, rel=0.01)


def test_moving_data_takes_energy_and_that_is_an_estimate(bench):
    power = {"device": "30W", "pj_per_device_byte": 1000, "pj_per_link_byte": 2000, "pj_per_host_byte": 4000}
    tasks = [*among([0, 1], "all_reduce", size="99.8GB"), call(2, "upload", size="1GB")]
    plain = bench.case(machine(), {"tasks": tasks})
    result = bench.case(machine() | {"transfer_power": power}, {"tasks": tasks})
    assert result["transfer_energy_j"] == pytest.approx(2 * 99.8 * (1 + 2 + 1) + (4 + 2 + 1))
    assert [worker["energy_j"] for worker in result["workers"]] == pytest.approx([40, 40, 10 + 15, 10])
    assert result["energy_j"] == pytest.approx(plain["energy_j"] + 30 * 2.5 + result["transfer_energy_j"])
    assert (plain["power_is_estimate"], result["power_is_estimate"]) == (False, True)


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([call(0, "all_reduce", [0, 1])], "tasks.0: task 'task(0)': only 1 of its 2 ranks"),
        ([call(0, "all_reduce", [0, 1]), call(1, "all_gather", [0, 1])], "another all_reduce"),
        ([call(0, "all_reduce", [0, 1]), call(1, "all_reduce", [0, 1], "2GB")], "another all_reduce"),
        ([call(2, "all_reduce", [0, 1])], "own rank is not among"),
        ([call(0, "all_reduce", [0, 0])], "rank 0 is named twice"),
        ([call(0, "all_reduce", [0])], "two ranks or more"),
        ([call(1, "send", [0, 1])], "the one that sends"),
        ([call(0, "all_reduse", [0, 1])], "all_reduce"),
        ([{"collective": {"kind": "upload", "size": "1GB"}}], "needs a 'rank'"),
        ([call(0, "upload", time={"gpu": "1s"})], "has no kernel or cost"),
        ([call(0, "host_update")], "needs CPU workers"),
    ],
)
def test_a_mistake_in_a_collective_is_named(bench, tasks, cause):
    assert cause in bench.case(machine(), {"tasks": tasks}, status=2)


def test_ranks_that_wait_for_each_other_are_named(bench):
    data = {name: {"size": "1B", "temporary": True} for name in "ab"}
    tasks = [
        call(0, "all_reduce", [0, 1], tag=1, write="a", name="first"),
        call(0, "all_reduce", [0, 1], tag=2, read="a"),
        call(1, "all_reduce", [0, 1], tag=2, write="b"),
        call(1, "all_reduce", [0, 1], tag=1, read="b"),
    ]
    assert "waits for rank 0 to reach 'task(1)'" in bench.case(machine(), {"data": data, "tasks": tasks}, status=3)


def test_slices_of_a_trace_do_not_overlap_on_their_tracks(bench):
    draw = random.Random(1)
    tasks = [one for tag in range(12) for one in among([0, 1], "all_gather", size=f"{draw.randint(1, 99)}GB", tag=tag)]
    result = bench.case(machine(), {"tasks": tasks}, "--trace=t.json")
    flows = [
        event
        for event in json.loads((bench.folder / "t.json").read_text())["traceEvents"]
        if event.get("cat") == "transfer"
    ]
    assert len({flow["tid"] for flow in flows}) == len(flows) == 24
    assert sum(flow["args"]["bytes"] for flow in flows) == result["transferred_bytes"]
