"""Closed forms for clusters, and for the parallel workloads that run on them."""

import json
import math

import pytest

CPU = {"kind": "cpu", "idle_power": "1W", "busy_power": "11W"}
FAT_TREE = {"topology": "fat-tree", "down": [2, 2], "up": [1, 1]}


def cluster(nodes, devices=None, **network):
    return {
        "devices": devices or {"cpu": CPU},
        "cluster": {"nodes": nodes, "network": {"bandwidth": "1GB/s"} | network},
    }


def messages(*pairs, size="1GB"):
    return {
        "data": {f"d{index}": {"size": size, "owner": source} for index, (source, _) in enumerate(pairs)},
        "tasks": [
            {"read": f"d{index}", "node": target, "time": {"cpu": "0s"}} for index, (_, target) in enumerate(pairs)
        ],
    }


@pytest.mark.parametrize(
    ("pairs", "network", "makespan_s"),
    [
        ([(0, 1)], {"latency": "1ms"}, 1.002),
        ([(0, 1), (1, 0)], {}, 1),
        ([(0, 1), (0, 1)], {"latency": "1ms"}, 2.004),
        ([(0, 3), (1, 3), (2, 3)], {}, 3),
        ([(0, 1), (2, 3)], {}, 1),
        ([(0, 1), (2, 3)], {"backbone": "0.5GB/s"}, 4),
        ([(0, 1)], FAT_TREE | {"latency": "1ms"}, 1.002),
        ([(0, 2)], FAT_TREE | {"latency": "1ms"}, 1.004),
        ([(0, 2), (1, 3)], FAT_TREE, 2),
        ([(0, 2), (1, 3)], FAT_TREE | {"up": [1, 2]}, 1),
    ],
)
def test_messages_share_the_links_on_their_routes(bench, pairs, network, makespan_s):
    assert bench.case(cluster(4, **network), messages(*pairs))["makespan_s"] == pytest.approx(makespan_s)


def test_a_replica_serves_until_the_next_write(bench):
    read, write = ({mode: "a", "node": node, "time": {"cpu": "1s"}} for mode, node in (("read", 1), ("update", 0)))
    result = bench.case(cluster(2), {"data": {"a": {"size": "1GB", "owner": 0}}, "tasks": [read, read, write, read]})
    # The update waits for the first message to leave, and not for the reads of the replica.
    assert (result["network_bytes"], result["makespan_s"]) == (2e9, pytest.approx(4))
    assert result["lower_bound_s"] <= 4


def test_after_crosses_nodes_as_a_signal(bench):
    tasks = [{"name": "a", "node": 0, "time": {"cpu": "1s"}}, {"after": "a", "node": 1, "time": {"cpu": "1s"}}]
    assert bench.case(cluster(2, latency="0.25s"), {"tasks": tasks})["makespan_s"] == pytest.approx(2.5)
    assert "later task" in bench.case(cluster(2), {"tasks": tasks[::-1]}, status=2)


def test_network_energy_is_idle_power_and_time_at_full_rate(bench):
    graph = messages((0, 2), (1, 2))
    result = bench.case(cluster(3, idle_power="2W", busy_power="7W") | {"base_power": "10W"}, graph)
    assert result["network_energy_j"] == pytest.approx(3 * 2 * 2 + 5 * 2)
    assert result["energy_j"] == pytest.approx(22 + 3 * 2 * (10 + 1))
    unknown = bench.case(cluster(3), graph)
    assert (unknown["energy_j"], unknown["groups_without_power"]) == (None, ["network"])


@pytest.mark.parametrize("fields", [{"memory_bandwidth": "2GB/s"}, {"bandwidth_by_cores": ["1.5GB/s", "2GB/s"]}])
def test_the_bound_counts_on_each_nodes_own_bandwidth(bench, fields):
    devices = {"cpu": CPU | {"count": 2, "bandwidth_efficiency": "100%"} | fields}
    result = bench.case(cluster(8, devices), {"tasks": [{"bytes": "1GB"}]})
    assert (result["makespan_s"], result["critical_path_bound_s"], result["work_bound_s"]) == pytest.approx(
        (1, 1, 1 / 16)
    )


def test_a_nodes_own_link_speedup_leaves_the_network_alone(bench):
    platform = cluster(1, idle_power="0W", busy_power="100W")
    platform["cluster"]["other_nodes"] = [{"nodes": 1, "set": {"link_speedup": 4}}]
    result = bench.case(platform, messages((1, 0)))
    assert (result["makespan_s"], result["network_energy_j"]) == pytest.approx((1, 100))


def test_pruning_stays_on_one_node(bench):
    alone, among = (bench.simulate("wavefront", "--platform=pi4b", f"--set=cluster.nodes={nodes}") for nodes in (1, 4))
    assert (among["skipped_tasks"], among["makespan_s"]) == (alone["skipped_tasks"], pytest.approx(alone["makespan_s"]))
    tasks = [{"node": node, "score": 1, "bound": 2, "time": {"cpu": "1s"}} for node in (0, 1)]
    assert "one node only" in bench.case(cluster(2), {"tasks": tasks}, status=2)


def test_nodes_may_differ(bench):
    platform = cluster(1)
    changes = {"devices.cpu.speedup": 4, "cluster.network.bandwidth": "0.5GB/s"}
    platform["cluster"]["other_nodes"] = [{"nodes": 1, "set": changes}]
    graph = messages((0, 1))
    graph["tasks"][0]["time"] = {"cpu": "8s"}
    assert bench.case(platform, graph)["makespan_s"] == pytest.approx(2 + 8 / 4)


@pytest.mark.parametrize(
    ("block", "tasks_by_node"),
    [(1, [9, 6, 6, 4]), (2, [9, 6, 6, 4]), (4, [16, 4, 4, 1]), (0, [9, 6, 6, 4]), (5, [25, 0, 0, 0])],
)
def test_tiles_are_dealt_block_cyclically_and_owners_compute(bench, block, tasks_by_node):
    tiles = {f"t{row}{column}": {"size": "1MB", "tile": [row, column]} for row in range(5) for column in range(5)}
    graph = {
        "tiles_per_block": block,
        "data": tiles,
        "tasks": [{"update": name, "time": {"cpu": "1s"}} for name in tiles],
    }
    result = bench.case(cluster(4), graph)
    assert ([worker["tasks"] for worker in result["workers"]], result["network_bytes"]) == (tasks_by_node, 0)


@pytest.mark.parametrize("ranks", [2, 3, 8, 33])
def test_a_ring_all_reduce_matches_its_closed_form(bench, ranks):
    result = bench.case(cluster(ranks, latency="50us"), f"allreduce:ranks={ranks},size=264MB")
    assert result["makespan_s"] == pytest.approx(2 * (ranks - 1) * (100e-6 + 0.264 / ranks), rel=1e-6)


def test_a_ring_within_one_node_uses_the_peer_links(bench):
    links = {"link": {"bandwidth": "1MB/s"}, "peer_link": {"bandwidth": "1GB/s", "latency": "1ms"}}
    result = bench.case(
        {"devices": {"gpu": {"kind": "gpu", "count": 4, "memory": "2GB"} | links}}, "allreduce:size=1GB"
    )
    assert result["makespan_s"] == pytest.approx(6 * 0.251)


def test_a_tree_all_reduce_sends_the_buffer_up_and_down_in_chunks(bench):
    result = bench.case(cluster(7, latency="1ms"), "allreduce:ranks=7,size=1GB,algorithm=tree")
    assert result["makespan_s"] == pytest.approx(2 + 2 * 3 * 2e-3)


# Each dense layer takes 1 s forward and 2 s back, and nothing else takes time.
def training_cluster(nodes, **network):
    rows = {"dense_forward": "1s", "dense_weights": "2s", "dense_backward": "0s"}
    kernels = {name: {"cpu": [{"shape": "1x1000x1000", "time": time}]} for name, time in rows.items()}
    return cluster(nodes, {"cpu": CPU | {"peak": "1000PFLOP/s"}}, **({"bandwidth": "1000TB/s"} | network)) | {
        "kernels": kernels
    }


def chain(bench, layers, options):
    bench.write(
        "net.yaml", {"format": 1, "input": 1000, "layers": [{"type": "dense", "outputs": 1000, "bias": False}] * layers}
    )
    return f"net.yaml:{options}"


@pytest.mark.parametrize("schedule", ["gpipe", "1f1b"])
@pytest.mark.parametrize(("stages", "microbatches"), [(2, 1), (4, 4), (4, 13), (8, 3)])
def test_the_pipeline_bubble_matches_its_closed_form(bench, schedule, stages, microbatches):
    workload = chain(bench, stages, f"stages={stages},batch={microbatches},microbatch=1,schedule={schedule}")
    result = bench.case(training_cluster(stages), workload)
    bubble = 1 - result["workers"][0]["executing_s"] / result["makespan_s"]
    assert result["makespan_s"] == pytest.approx(3 * (microbatches + stages - 1), rel=1e-6)
    assert bubble == pytest.approx((stages - 1) / (microbatches + stages - 1), rel=1e-6)


def test_1f1b_keeps_fewer_activations_than_gpipe(bench):
    def peak_bytes(schedule):
        workload = chain(bench, 4, f"stages=2,batch=50,microbatch=1,schedule={schedule}")
        return bench.case(training_cluster(2), workload)["memories"][1]["peak_bytes"]

    # The last stage keeps two activations and a gradient of 4 kB for each micro-batch in flight.
    assert peak_bytes("gpipe") - peak_bytes("1f1b") == pytest.approx(49 * 3 * 4000, rel=0.05)


@pytest.mark.parametrize(("bucket", "exposed_layers"), [("1MB", 1), ("1GB", 3)])
def test_buckets_overlap_the_backward_pass(bench, bucket, exposed_layers):
    # A layer's 4 MB take 2 (n - 1) / n s around the ring, which is less than its backward pass.
    result = bench.case(training_cluster(4, bandwidth="4MB/s"), chain(bench, 3, f"replicas=4,batch=4,bucket={bucket}"))
    assert result["makespan_s"] == pytest.approx(3 * 3 + exposed_layers * 1.5, rel=1e-6)


def test_requests_queue_when_they_come_faster_than_they_are_served(bench):
    requests = bench.case(
        training_cluster(1), chain(bench, 2, "requests=10,interval=1s,arrivals=regular"), scheduler="prio"
    )["requests"]
    expected = {"throughput_per_s": 0.5, "mean_latency_s": 6.5, "median_latency_s": 6, "max_latency_s": 11}
    assert {name: requests[name] for name in expected} == pytest.approx(expected)


def test_poisson_requests_wait_as_pollaczek_and_khinchine_say(bench):
    requests = bench.case(training_cluster(1), chain(bench, 1, "requests=20000,interval=2s"))["requests"]
    assert requests["mean_latency_s"] == pytest.approx(1 + 0.5 / (2 * (1 - 0.5)), rel=0.03)


PARALLEL = [
    "gpt2:batch=8,microbatch=1,sequence=16,stages=2,replicas=2,steps=2",
    "resnet18:batch=7,microbatch=1,image=32,stages=3,replicas=2,schedule=gpipe,recompute=true,allreduce=tree",
    "mlp:replicas=3,microbatch=16,gradients=reduce,bucket=1MB",
    "mlp:requests=9,replicas=2,stages=3,batch=4,microbatch=2",
    "cholesky:tiles=4,split=2,block=2",
    "als:blocks=3,iterations=1",
    "rtm:size=32,slabs=4,steps=6,every=2",
    "jacobi2d:tiles=3,steps=2",
]
GPUS = {
    "cpu": CPU | {"count": 2, "peak": "50GFLOP/s", "memory_bandwidth": "20GB/s"},
    "gpu": {
        "kind": "gpu",
        "count": 2,
        "memory": "700MB",
        "peak": "1TFLOP/s",
        "memory_bandwidth": "200GB/s",
        "link": {"bandwidth": "5GB/s"},
    },
}


@pytest.mark.parametrize("workload", PARALLEL)
def test_every_scheduler_runs_it_and_its_export_runs_the_same(bench, workload):
    for scheduler in ["eager", "lws", "heft", "mheft", "heteroprio", "metis", "hfp", "darts", "dmdas"]:
        result = bench.case(cluster(3, GPUS), workload, scheduler=scheduler)
        assert result["makespan_s"] >= result["lower_bound_s"] > 0 and result["network_bytes"] > 0
        assert math.isclose(
            sum(result["critical_path"].values()) - result["critical_path"]["tasks"], result["makespan_s"], rel_tol=1e-6
        )
    bench.run("export", "--workload", workload, "--out=copy.yaml")
    copy = bench.case(cluster(3, GPUS), "copy.yaml", "--trace=t.json", "--report=r.html", scheduler="dmdas")
    assert (copy["makespan_s"], copy["requests"]) == (result["makespan_s"], result["requests"])
    events = json.loads((bench.folder / "t.json").read_text())["traceEvents"]
    assert (
        sum(event["args"]["bytes"] for event in events if event.get("cat") == "transfer") == result["transferred_bytes"]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--platform=sirocco", "--set=cluster.nodes=2"], "need a 'network'"),
        (["--set=cluster.nodes=5000"], "4096"),
        (["--set=cluster.nodes=4096", "--set=devices.cpu.count=5"], "limits are"),
        (["--set=cluster.network={bandwidth: 1GB/s, topology: fat-tree, down: [3], up: [1]}"], "room for 3"),
        (["--set=cluster.network.down=[4]"], "fat-tree"),
        (["--set=cluster.other_nodes=[{nodes: 1, set: {devices.cpu.cont: 1}}]"], "count"),
        (["--engine=starpu"], "only the simgrid engine has clusters"),
        (["--workload=mlp:replicas=512"], "all replicas together"),
        (["--workload=mlp:schedule=gpipe"], "needs the option stages"),
        (["--workload=mlp:stages=9"], "more than the network's 5 layers"),
        (["--workload=allreduce:ranks=100000"], "from 2 to 16384"),
    ],
)
def test_mistakes_are_named(bench, arguments, cause):
    defaults = [choice for choice in ("--platform=pi4b", "--workload=heat1d") if choice[:10] not in " ".join(arguments)]
    assert cause in bench.run("run", *defaults, "--scheduler=eager", *arguments, status=2)
