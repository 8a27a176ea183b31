import csv
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("DAGCAST_BIN", ROOT / "build" / "bin")) / "dagcast"

SMALL = {
    "format": 1,
    "platforms": ["mirage"],
    "workloads": ["cholesky:tiles=6"],
    "schedulers": ["dmdas", "ws"],
    "vary": {"devices.gpu.memory": ["32MiB", "1GiB"]},
    "runs": 3,
}
# Long enough to be stopped half way.
SLOW = SMALL | {"workloads": ["cholesky:tiles=22"], "runs": 12}


class Bench:
    """A scratch folder with a study file in it, and the program."""

    program = PROGRAM
    small = SMALL
    slow = SLOW

    def __init__(self, folder):
        self.folder = folder
        self.environment = dict(os.environ)

    def need_engine(self, engine):
        if engine != "simgrid" and not self.program.with_name(f"dagcast-{engine}").exists():
            pytest.skip(f"the {engine} engine is not built")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return path

    def start(self, *arguments, **options):
        command = [self.program, *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **streams, **options)

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, out + err
        return out + err if status else out

    def simulate(self, workload, *arguments, scheduler="eager"):
        return json.loads(self.run("run", "--workload", workload, "--scheduler", scheduler, "--json", *arguments))

    def train(self, workload, *arguments, platform="h100"):
        """Without a scheduler."""
        return json.loads(self.run("run", "--platform", platform, "--workload", workload, "--json", *arguments))

    def costs(self, workload, *arguments, platform="h100", group="gpu"):
        listed = json.loads(self.run("costs", "--platform", platform, "--workload", workload, "--json", *arguments))
        return [kernel for kernel in listed["kernels"] if kernel["group"] == group]

    def case(self, platform, graph, *arguments, scheduler="eager", status=0):
        """The result, or the message, for a platform and a graph that are given as their files' fields."""
        self.write("p.yaml", {"format": 1} | platform)
        if not isinstance(graph, str):
            graph = self.write("g.yaml", {"format": 1} | graph)
        choice = ["--platform=p.yaml", "--workload", graph, "--scheduler", scheduler]
        output = self.run("run", *choice, "--json", *arguments, status=status)
        return output if status else json.loads(output)

    def refusal(self, source, *arguments):
        message = self.run("import", source, "--out", "imported.yaml", *arguments, status=2)
        assert not (self.folder / "imported.yaml").exists()
        return message

    def study(self, content, *arguments, out="out", **options):
        self.write("study.yaml", content)
        return self.run("study", "study.yaml", "--out", out, *arguments, **options)

    def rows(self, name="out/results.csv"):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))

    def results(self, out="out"):
        return (self.folder / out / "results.csv").read_bytes()

    def kept_runs(self, out="out"):
        return sum(path.read_bytes().count(b"\n") for path in (self.folder / out).glob("runs/*.jsonl"))

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(scope="session")
def built():
    return PROGRAM.parents[1]


@pytest.fixture(scope="session")
def installed(built, tmp_path_factory):
    """The prefix of `cmake --install`, after a move."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", built, "--prefix", folder / "first"], check=True, stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def sanitized():
    return os.environ.get("DAGCAST_SANITIZE") == "ON"


@pytest.fixture(scope="session")
def python_environment(sanitized):
    """What a Python needs to load our module."""
    if not sanitized:
        return {}
    libraries = [subprocess.getoutput(f"c++ -print-file-name={name}") for name in ("libasan.so", "libstdc++.so")]
    return {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture
def samples():
    folder = ROOT.parent / "shared" / "samples"
    if not folder.exists():
        pytest.skip("there is no folder 'shared' beside the checkout")
    return folder
