"""DOT graphs, SimGrid and hwloc platforms, and files that no importer takes."""

import json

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


def host(attributes, properties="", more=""):
    zone = f'<zone id="z" routing="Full"><host id="h" {attributes}>{properties}</host>{more}</zone>'
    return f'<?xml version="1.0"?><platform version="4.1">{zone}</platform>'


def test_root_comes_before_every_entry_task_and_end_after_every_exit(bench):
    bench.write("h.xml", host('speed="1Gf" core="8"'))
    bench.write("g.dot", 'digraph { a [size="2e9"]; end [size="4e9"]; root [size="1e9"]; b [size="2e9"] }')
    assert bench.simulate("g.dot", "--platform=h.xml")["makespan_s"] == pytest.approx(1 + 2 + 4)


# SimGrid: epsilon, plus the share of the cores that are busy times the rest.
def test_a_busy_host_draws_its_epsilon(bench):
    bench.write("h.xml", host('speed="0.000000001Ef" core="2"', '<prop id="wattage_per_state" value="20:60:100"/>'))
    bench.write("g.dot", 'digraph { a [size="3e9"] }')
    assert bench.simulate("g.dot", "--platform=h.xml")["energy_j"] == pytest.approx(3 * (60 + 40 / 2))


@pytest.mark.parametrize(("latency", "seconds"), [("5000000000ps", 0.005), ("0.5m", 30)])
def test_simgrids_own_units_and_empty_attributes(bench, latency, seconds):
    bench.write("c.xml", CLUSTER.replace('lat="1ms" bb_bw="1GBps" bb_lat="3ms"', f'lat="{latency}" bb_bw=""'))
    bench.write(
        "g.dot", 'digraph { a [size="2e9"]; b [size="2e12"]; c [size="2e12"]; a -> b [size=1]; a -> c [size=1] }'
    )
    assert bench.simulate("g.dot", "--platform=c.xml", scheduler="dmda")["makespan_s"] == pytest.approx(
        1001 + 2 * seconds
    )


def test_a_run_repeats_the_warnings_of_an_import(bench):
    bench.write("h.xml", host('speed="1Gf" speed_file="load.txt"'))
    bench.write("g.dot", 'digraph { a [size="3e9"] }')
    assert "speed_file" in " ".join(bench.simulate("g.dot", "--platform=h.xml")["warnings"])


def topology(version='version="2.0"', machine="", package="", more=""):
    cores = "".join(
        f'<object type="Core" cpuset="{1 << core:#x}">'
        f'<object type="PU" os_index="{core}" cpuset="{1 << core:#x}"/></object>'
        for core in range(4)
    )
    gpu = """<object type="PCIDev" pci_busid="0000:07:00.0" pci_type="0302 [10de:20b0]" pci_link_speed="1">
    <object type="OSDev" gp_index="8" name="nvml0" osdev_type="5"/>
    <object type="OSDev" name="cuda0" osdev_type="5"><info name="CUDAGlobalMemorySize" value="33554432"/>
    </object></object>"""
    return f"""<topology {version}><object type="Machine" {machine}><object type="Package" gp_index="3">
    <object type="NUMANode" os_index="0" local_memory="{2**34}"/>{package}{cores}</object>{gpu}</object>
    {more}</topology>"""


def imported(bench, text):
    bench.run("import", bench.write("t.xml", text), "--out=p.json")
    return json.loads((bench.folder / "p.json").read_text())


def test_a_topology_gives_only_the_hosts_memory_and_the_allowed_cores(bench):
    gpu_memory = f'<object type="NUMANode" subtype="GPUMemory" os_index="5" local_memory="{2**35}"/>'
    platform = imported(bench, topology(machine='allowed_cpuset="0xd"', package=gpu_memory))
    assert (platform["memory"], platform["devices"]["cpu"]["count"]) == ("16384MiB", 3)
    assert imported(bench, topology(version=""))["devices"]["cpu"]["count"] == 4


def test_an_nvlink_to_the_processor_carries_the_uploads(bench):
    distances = """<distances2hetero nbobjs="2" kind="25" name="NVLinkBandwidth"><indexes>OSDev:8 Package:3</indexes>
    <u64values>1000000 50000 50000 1000000</u64values></distances2hetero>"""
    imported(bench, topology(more=distances))
    bench.write(
        "g.yaml", {"format": 1, "data": {"a": {"size": "5GB"}}, "tasks": [{"read": "a", "time": {"gpu": "0s"}}]}
    )
    assert bench.simulate("g.yaml", "--platform=p.json")["makespan_s"] == pytest.approx(0.1, rel=1e-3)
