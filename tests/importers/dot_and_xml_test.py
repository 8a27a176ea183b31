"""DOT graphs, SimGrid and hwloc platforms, and files that no importer takes."""

import pytest

CLUSTER = """<?xml version='1.0'?><platform version="4.1">
<cluster id="c" radical="0-1,5" speed="2Gf" bw="100MBps" lat="1ms" bb_bw="1GBps" bb_lat="3ms">
<prop id="wattage_per_state" value="10:50:100"/></cluster></platform>"""


# One of the two children runs where their parent did. The other waits 1 s and three latencies for its 100 MB.
def test_a_dot_graph_on_a_simgrid_cluster(bench):
    bench.write("c.xml", CLUSTER)
    bench.write(
        "g.dot",
        '// a fork\ndigraph { b [size="8e9"]; c [size="8e9"]; a [size="2e9"];'
        'a -> b [size="1e8"]; a -> c [size="1e8"]; root -> a }',
    )
    result = bench.simulate("g.dot", "--platform=c.xml", scheduler="dmda")
    assert result["makespan_s"] == pytest.approx(1 + 1.005 + 4)
    assert result["energy_j"] == pytest.approx(3 * 10 * 6.005 + 9 * 90)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("digraph { a [size=1]; a -> b; b -> a }", "'a' waits for 'b' waits for 'a'"),
        ("digraph { a -> b }", "no node has a size"),
        ("digraph {\na [size=1];\na -> ", "line 3"),
        ("digraph { a [size=1] } digraph { b [size=1] }", "several graphs"),
        ("JobId: 1\nStartTime: 0\nEndTime: 1", "cut short"),
        ("graph { a -- b }", "undirected"),
        ('digraph { a [size="many"] }', "the size of 'a'"),
        (CLUSTER[:-9], "not valid XML"),
        (CLUSTER.replace("2Gf", "0Gf"), ":2: speed"),
        ('<topology version="4.0"/>', "version 4"),
        ("Dear reader", "not of a kind"),
    ],
    ids=range(11),
)
def test_a_faulty_file_is_refused_with_its_cause(bench, text, cause):
    assert cause in bench.refusal(bench.write("file", text))


# Two GPUs of 8 GB/s share a bridge of 10 GB/s, so each loads its 5 GB in 1 s.
@pytest.mark.parametrize(("version", "memory"), [("2.0", "8388608"), ("3.0", "8388608KiB")])
def test_an_hwloc_topology_keeps_its_pci_tree(bench, version, memory):
    gpu = '<object type="PCIDev" pci_link_speed="8"><object type="OSDev" name="cuda0">'
    gpu += f'<info name="CUDAGlobalMemorySize" value="{memory}"/></object></object>'
    core = '<object type="Core"><object type="PU"/><object type="PU"/></object>'
    bench.write(
        "m.xml",
        f'<topology version="{version}"><object type="Machine">'
        f'<object type="NUMANode" local_memory="64000000000"/>{3 * core}'
        f'<object type="Bridge" gp_index="9" pci_link_speed="10">{2 * gpu}</object></object></topology>',
    )
    assert "to supply" in bench.run("import", "m.xml", "--out", "m.yaml")
    bench.write(
        "g.yaml",
        {
            "format": 1,
            "data": dict.fromkeys("ab", {"size": "5GB"}),
            "tasks": [{"read": name, "time": {"gpu": "0s"}} for name in "ab"],
        },
    )
    result = bench.simulate("g.yaml", "--platform=m.yaml")
    assert (len(result["workers"]), result["makespan_s"]) == (5, pytest.approx(1, rel=1e-4))
    assert [memory["capacity_bytes"] for memory in result["memories"]] == [64e9, 2**33, 2**33]


def test_every_sample_imports_or_says_why_not(bench, samples):
    refused = {"cpu-only.json.gz": "no kernels", "dag_with_cycle.dot": "cycle", "rec.data_handles.csv.gz": "no tasks"}
    for folder in ("onnx", "kineto", "starvz-qr", "dahl", "wfcommons", "simgrid", "hwloc"):
        for path in (samples / folder).iterdir():
            if path.name in refused:
                assert refused[path.name] in bench.refusal(path)
            elif "(platform" in bench.run("import", path, "--out", "out.yaml"):
                bench.simulate(bench.write("none.yaml", "format: 1\ntasks: []"), "--platform=out.yaml")
