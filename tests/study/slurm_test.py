"""Against a real Slurm of one node, which these tests start on loopback with its own files, key and ports."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=5
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=2
PartitionName=main Nodes=node Default=YES State=UP
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


@pytest.fixture(scope="module")
def slurm_environment():
    folder = Path(tempfile.mkdtemp(prefix="dagcast-slurm-"))
    folder.chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    settings = {"folder": folder, "host": socket.gethostname().split(".")[0], "user": getpass.getuser()}
    # The daemons listen where the host's name points, which on Debian is loopback.
    settings["address"] = socket.gethostbyname(socket.gethostname())
    (folder / "slurm.conf").write_text(CONFIGURATION.format(ports=free_ports(2), **settings))
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # version 2 would need systemd
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
    environment |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": os.environ["PATH"] + ":/usr/sbin"}
    munge_files = [
        f"--{name}={folder}/munge.{name.split('-')[0]}" for name in ("socket", "key-file", "pid-file", "seed-file")
    ]
    commands = [
        ["munged", "--foreground", "--force", *munge_files],
        ["slurmctld", "-D"],
        ["slurmd", "-D", "-N", "node"],
    ]
    daemons = [subprocess.Popen(command, env=environment) for command in commands]
    yield environment
    subprocess.run(["scancel", "--partition=main"], env=environment, check=False)
    for daemon in reversed(daemons):
        daemon.terminate()
        daemon.wait(60)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def slurm(bench, slurm_environment):
    def ask(*command):
        return subprocess.run(
            command, env=slurm_environment, capture_output=True, text=True, check=False
        ).stdout.split()

    bench.environment = slurm_environment
    bench.wait_until(lambda: ask("sinfo", "--noheader", "--format=%T") == ["idle"])
    return ask


def start_array(bench, slurm, tasks):
    """Returns the command, once its array is at work, and the ids of the tasks that run."""
    bench.write("study.yaml", bench.slow | {"runs": 30})
    process = bench.start("study", "study.yaml", "--out", "out", "--executor", "slurm", "--jobs", tasks)
    bench.wait_until(bench.kept_runs)
    return process, slurm("squeue", "--noheader", "--states=RUNNING", "--format=%i")


def finish(bench, process):
    _, notes = process.communicate(timeout=300)
    assert process.returncode == 0, notes
    bench.run("study", "study.yaml", "--out", "local")
    assert bench.results() == bench.results("local")
    assert bench.kept_runs() == 120
    return notes


def test_an_array_gives_the_bytes_of_a_local_run(bench, slurm):
    out = "a b; $(touch x) 'q' 50%j"
    bench.study(bench.small, "--executor", "slurm", "--jobs", 3, "--sbatch=--time=5", out=out)
    bench.study(bench.small, out="local")
    assert bench.results(out) == bench.results("local")
    assert len(list((bench.folder / out).glob("slurm/*.log"))) == 3


def test_a_search_gives_the_answer_of_a_local_one(bench, slurm):
    bench.write("g.yaml", {"format": 1, "tasks": [{"time": {"cpu": "1s"}}] * 6})
    goal = {"minimize": "devices.cpu.count", "limits": ["time <= 2.5s"]}
    fields = {"workloads": ["g.yaml"], "schedulers": ["eager"], "vary": {"devices.cpu.count": "1 to 6 by 1"}}
    bench.write("search.yaml", bench.small | fields | {"search": goal})
    answer = bench.run("search", "search.yaml", "--out", "out", "--executor", "slurm", "--jobs", 2, "--json")
    assert answer == bench.run("search", "search.yaml", "--json")
    assert '"devices.cpu.count": "3"' in answer.partition("finalists")[0]
    assert list((bench.folder / "out").glob("slurm/*.log"))


def test_the_array_loads_the_plugins(bench, slurm, built):
    plugin = f"--plugin={built}/lib/libfaulty_policies.so"
    bench.study(bench.small | {"schedulers": ["faulty"]}, "--executor", "slurm", "--jobs", 1, plugin)
    assert [(row["status"], row["scheduler_code"]) for row in bench.rows()] == [("ok", "plugin")] * 6


def test_a_cancelled_task_is_submitted_again(bench, slurm):
    process, running = start_array(bench, slurm, 2)
    slurm("scancel", running[0])
    assert "has 1 array tasks" in finish(bench, process)


def test_a_job_that_is_cancelled_whole_stays_so_until_the_next_command(bench, slurm):
    process, running = start_array(bench, slurm, 2)
    slurm("scancel", running[0].split("_")[0])
    process.communicate(timeout=300)
    assert process.returncode == 3
    assert {row["status"] for row in bench.rows()} == {"ok", "missing"}
    finish(bench, bench.start("study", "study.yaml", "--out", "out", "--executor", "slurm", "--jobs", 2))


def test_a_killed_command_finds_its_job_again(bench, slurm):
    process, _ = start_array(bench, slurm, 1)
    process.kill()
    process.communicate()
    assert "waiting for it" in finish(bench, bench.start("study", "study.yaml", "--out", "out", "--executor", "slurm"))


def test_slurms_refusal_is_passed_on(bench, slurm):
    assert (
        "invalid partition"
        in bench.study(bench.small, "--executor", "slurm", "--sbatch=--partition=none", status=2).lower()
    )


def test_more_jobs_than_an_array_may_have(bench, slurm):
    bench.study(bench.small, "--executor=slurm", "--jobs=9")
    assert (len(list(bench.folder.glob("out/slurm/*.log"))), bench.kept_runs()) == (4, 12)


def stand_in(bench, name, script):
    bench.write(f"bin/{name}", "#!/bin/sh\n" + script).chmod(0o755)
    bench.environment = bench.environment | {"PATH": f"{bench.folder}/bin:{bench.environment['PATH']}"}


def test_an_exclusive_job_uses_its_whole_node(bench, slurm):
    bench.study(bench.small, "--executor=slurm", "--jobs=1", "--sbatch=--exclusive")
    stand_in(bench, "echo-arguments", 'echo "$@"')
    arguments = [bench.folder / "out/slurm/shard.sh", bench.folder / "bin/echo-arguments", "study.yaml", "out", "1"]
    command = [
        "sbatch",
        "--wait",
        "--ntasks=1",
        "--exclusive",
        "--array=1",
        f"--output={bench.folder}/said",
        *arguments,
    ]
    subprocess.run(command, env=bench.environment, check=True)
    assert "--jobs 2" in (bench.folder / "said").read_text()


# A second cluster takes an accounting database, so these commands only note their arguments.
@pytest.mark.parametrize("option", ["--clusters=far", "-Mfar"])
def test_the_queue_is_asked_on_the_cluster_that_has_the_job(bench, option):
    stand_in(bench, "scontrol", "echo 'MaxArraySize = 100'")
    stand_in(bench, "sbatch", "echo '7;far'")
    stand_in(bench, "squeue", f'echo "$@" >> {bench.folder}/asked; echo "CLUSTER: far"')
    bench.study(bench.small, "--executor=slurm", f"--sbatch={option}", status=3)
    assert all("--clusters=far" in line for line in (bench.folder / "asked").read_text().splitlines())
