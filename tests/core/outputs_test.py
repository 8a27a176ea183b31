"""No output replaces what a user would miss, or is left half written."""

import gzip
import json
import os
import resource
import signal
import stat
import subprocess

import pytest

RUN = ["run", "--scheduler=eager", "--platform=taurus"]
WRITERS = [
    [*RUN, "--workload=cholesky:tiles=40", "--trace=kept"],
    [*RUN, "--workload=cholesky:tiles=12", "--report=kept"],
    ["compare", *RUN[1:], "--workload=cholesky:tiles=4", "--report=kept"],
    ["export", "--workload=cholesky:tiles=50", "--out=kept"],
]

SYNC_SPY = """
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
int fsync(int file) {
  struct stat facts;
  fstat(file, &facts);
  printf("sync %s %d\\n", S_ISDIR(facts.st_mode) ? "folder" : "file", access("g.yaml", F_OK) == 0);
  return 0;
}
"""


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_leaves_the_old_file(bench, command):
    kept = bench.write("kept", "old")
    kept.chmod(0o600)
    message = bench.run(
        *command, "--force", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
    )
    assert "kept: cannot write" in message
    assert (kept.read_text(), os.listdir(bench.folder)) == ("old", ["kept"])
    bench.run(*command, "--force")
    assert (kept.stat().st_size > 10**6, stat.S_IMODE(kept.stat().st_mode)) == (True, 0o600)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_while_writing_leaves_the_old_file(bench, sent):
    kept = bench.write("kept", "old")
    process = bench.start("export", "--workload=cholesky:tiles=120", "--out=kept", "--force")

    def has_written():
        with open(f"/proc/{process.pid}/io") as counters:
            return int(dict(line.split(": ") for line in counters)["wchar"]) > 100_000

    bench.wait_until(has_written)
    process.send_signal(sent)
    assert process.wait() == -sent
    assert (kept.read_text(), os.listdir(bench.folder)) == ("old", ["kept"])


SMALL_WRITERS = [
    [*RUN, "--workload=cholesky:tiles=3", "--trace"],
    [*RUN, "--workload=cholesky:tiles=3", "--report"],
    ["compare", *RUN[1:], "--workload=cholesky:tiles=3", "--runs=2", "--report"],
    ["export", "--workload=cholesky:tiles=3", "--out"],
    ["import", "g.dot", "--out"],
    ["study", "study.yaml", "--out=out", "--junit"],
]


@pytest.mark.parametrize("command", SMALL_WRITERS, ids=range(6))
@pytest.mark.parametrize("name", ["kept", "kept.gz"])
def test_only_our_own_unchanged_output_is_replaced(bench, command, name):
    bench.write("g.dot", "digraph { a [size=1] }")
    bench.write("study.yaml", bench.small)
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    bench.run(*command, name)
    bench.run(*command, name)
    kept = bench.folder / name
    edited = pack(b" " + unpack(kept.read_bytes()))
    kept.write_bytes(edited)
    assert "--force" in bench.run(*command, name, status=2)
    assert kept.read_bytes() == edited
    bench.run(*command, name, "--force")
    assert kept.read_bytes() != edited


@pytest.mark.parametrize(
    "command",
    [
        ["study", "study.yaml", "--out=out", "--junit=p.yaml"],
        ["study", "study.yaml", "--out=out", "--junit=./study.yaml"],
        ["run", "--scheduler=eager", "--platform=p.yaml", "--workload=cholesky", "--trace=link"],
        ["compare", "--scheduler=eager", "--platform=p.yaml", "--workload=cholesky", "--report=p.yaml"],
        ["import", "p.yaml", "--out=link"],
        [*RUN, "--workload=cholesky", "--trace=x", "--report=./x"],
    ],
    ids=range(6),
)
def test_not_even_force_replaces_an_input_or_another_output(bench, command):
    bench.write("p.yaml", bench.run("list", "platforms", "taurus"))
    bench.write("study.yaml", bench.small | {"platforms": ["p.yaml"], "vary": {}})
    (bench.folder / "link").symlink_to("p.yaml")
    before = {path: path.read_bytes() for path in bench.folder.iterdir()}
    message = bench.run(*command, "--force", status=2)
    assert "own inputs" in message or "names that file too" in message
    assert {path: path.read_bytes() for path in bench.folder.iterdir()} == before


def test_a_study_leaves_another_persons_table(bench):
    theirs = bench.write("out/results.csv", "a,b\n1,2\n")
    assert "--force" in bench.study(bench.small, status=2)
    assert (theirs.read_text(), bench.kept_runs()) == ("a,b\n1,2\n", 0)


def test_a_second_study_on_one_folder_is_refused(bench):
    bench.write("slow.yaml", bench.slow | {"runs": 300})
    first = bench.start("study", "slow.yaml", "--out=out")
    try:
        bench.wait_until(bench.kept_runs)
        assert "another" in bench.study(bench.small, status=2)
    finally:
        first.kill()
        first.wait()
    bench.study(bench.small)


def test_an_export_has_the_format_that_its_name_says(bench):
    expected = bench.simulate("lu:tiles=3", "--platform=taurus")["makespan_s"]
    for name in ("g.json", "g.json.gz", "g.yaml.gz", "g.dot.gz"):
        bench.run("export", "--workload=lu:tiles=3", "--out", name)
        assert bench.simulate(name, "--platform=taurus")["makespan_s"] == expected
    assert len(json.loads((bench.folder / "g.json").read_text())["tasks"]) == 14
    assert gzip.decompress((bench.folder / "g.json.gz").read_bytes()) == (bench.folder / "g.json").read_bytes()
    assert ".gz" in bench.run("export", "--workload=lu:tiles=3", "--out=g.yaml.xz", status=2)


def test_an_output_is_synced_before_and_after_its_renaming(bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spy")
    (folder / "spy.c").write_text(SYNC_SPY)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "spy.so", folder / "spy.c"], check=True)
    bench.environment |= {"LD_PRELOAD": str(folder / "spy.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    printed = bench.run("export", "--workload=lu:tiles=3", "--out=g.yaml")
    assert [line for line in printed.splitlines() if line.startswith("sync")] == ["sync file 0", "sync folder 1"]


def test_tables_that_nothing_vouches_for_are_kept(bench):
    bench.study(bench.small)
    (bench.folder / "out/.written").unlink()
    bench.write("out/summary.csv", "my own notes")
    bench.study(bench.small)
    assert [path.read_text() for path in (bench.folder / "out/replaced").iterdir()] == ["my own notes"]
