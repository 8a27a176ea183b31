"""Policies from outside the tree, against an installed dagcast that has been moved."""

import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import dagcast

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = {
    "simgrid": ["--platform=mirage", "--workload=cholesky:tiles=6"],
    "starpu": ["--platform=mirage", "--workload=cholesky:tiles=6"],
    "native": ["--platform=taurus", "--set=devices.cpu.count=1", "--workload=cholesky:tiles=6,tile=32"],
}


def build(source, prefix, *options):
    for command in (
        ["-S", source, "-B", source / "b", f"-DCMAKE_PREFIX_PATH={prefix}", *options],
        ["--build", source / "b"],
    ):
        subprocess.run(["cmake", *command], check=True)
    return source / "b"


@pytest.fixture(scope="module")
def examples(installed, tmp_path_factory):
    copy = shutil.copytree(installed / "share/dagcast/examples/plugin", tmp_path_factory.mktemp("outside") / "mine")
    return build(copy, installed)


@pytest.fixture
def user(bench, installed):
    bench.program = installed / "bin/dagcast"
    return bench


@pytest.fixture
def faulty(built):
    return f"--plugin={built}/lib/libfaulty_policies.so"


@pytest.fixture(params=SCENARIOS)
def scenario(request, installed):
    if request.param != "simgrid" and not (installed / f"libexec/dagcast/dagcast-{request.param}").exists():
        pytest.skip("that engine is not built")
    return [*SCENARIOS[request.param], f"--engine={request.param}"]


def test_the_install_needs_nothing_from_the_build_or_the_cache(installed):
    for program in [installed / "bin/dagcast", *(installed / "libexec/dagcast").glob("dagcast-*")]:
        libraries = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
        ours = re.findall(r"lib(?:dagcast|starpu)\S* => (\S+)", libraries)
        assert ours and all(path.startswith(str(installed)) for path in ours), libraries
    assert (installed / "share/dagcast/presets/gemini.yaml").exists()
    assert (installed / "libexec/dagcast/dagcast_measure.py").exists()


def test_the_example_is_short_and_runs_on_every_engine(user, examples, scenario):
    assert len((ROOT / "examples/plugin/locality.cpp").read_text().splitlines()) < 60
    shutil.copy(examples / "locality.so", user.folder)
    result = json.loads(user.run("run", *scenario, "--scheduler=locality:window=5", "--plugin=locality.so", "--json"))
    assert (result["tasks"], result["scheduler_code"]) == (6 * 7 * 8 // 6, "plugin")


def test_a_plugin_can_be_debugged_under_valgrind(user, examples, sanitized):
    if sanitized:
        pytest.skip("Valgrind cannot run a sanitized program")
    arguments = ["run", *SCENARIOS["simgrid"], "--scheduler=locality", f"--plugin={examples}/locality.so", "--json"]
    command = ["valgrind", "--quiet", "--tool=none", user.program, *arguments]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == user.run(*arguments)


@pytest.mark.parametrize(
    ("platform", "workload", "overrides"),
    [
        ("mirage", "cholesky:tiles=12", {"devices.gpu.memory": "64MiB"}),
        ("h100", "mlp:batch=256,microbatch=32", {"devices.gpu.count": 2}),
        ("pi4b", "jacobi2d", {}),
    ],
)
def test_the_python_twin_gives_the_same_schedule(
    examples, tmp_path, monkeypatch, python_environment, platform, workload, overrides
):
    for name, value in python_environment.items():
        monkeypatch.setenv(name, value)
    twin = runpy.run_path(ROOT / "examples/locality.py")["Locality"]
    traces = []
    for scheduler in ("locality", twin, "random"):
        options = {"overrides": overrides, "noise": "5%", "plugins": examples / "locality.so"}
        dagcast.run(platform, workload, scheduler, trace=tmp_path / "trace.json", **options)
        traces.append((tmp_path / "trace.json").read_bytes())
    assert traces[0] == traces[1] != traces[2]


def test_one_command_checks_every_policy_of_a_plugin(user, examples):
    report = user.run(
        "conform", "--plugin", examples / "locality.so", "--plugin", examples / "largest_first.so", "--cases=8"
    )
    assert re.search("scheduler locality\n.*eviction policy largest-first\n.*All conform", report, re.DOTALL)
    assert "random graphs              ok, 40 runs" in report
    assert "window=20" in user.run("list", "schedulers", "--plugin", examples / "locality.so")


def test_a_case_that_fails_can_be_repeated(user, faulty):
    report = user.run("conform", faulty, "--scheduler=faulty:fault=twice", "--out=it's here", status=1)
    command = re.search("To repeat it: dagcast (.*)", report)[1]
    again = subprocess.run(f"{user.program} {command}", shell=True, cwd=user.folder, capture_output=True, text=True)
    assert again.returncode == 3
    assert again.stderr.removeprefix("dagcast: error: ") in report
    assert "did you mean 'faulty'" in user.run("conform", faulty, "--scheduler=fauly", status=2)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("constructor", "failed in its constructor: no way to start"),
        ("throw", "failed in push: my queue is on fire"),
        ("throw-int", "failed in push: it threw something"),
        ("bad-id", "failed in push: there is no task 999999"),
        ("no-totals", "failed in push: there are 0 totals for [1-9] memories"),
        ("twice", "gave task .* popped before"),
        ("lose", "has lost a task"),
    ],
)
def test_a_schedulers_fault_names_it_on_every_engine(user, faulty, scenario, fault, message):
    output = user.run("run", *scenario, faulty, f"--scheduler=faulty:fault={fault}", status=3)
    assert re.search("the scheduler 'faulty' " + message, output), output


@pytest.mark.parametrize("call", ["protect", "call_at", "queued_bytes"])
def test_starpu_refuses_by_name_what_it_has_no_means_for(user, faulty, installed, call):
    if not (installed / "libexec/dagcast/dagcast-starpu").exists():
        pytest.skip("that engine is not built")
    choice = [*SCENARIOS["starpu"], faulty, f"--scheduler=faulty:fault={call}"]
    user.run("run", *choice)
    assert f"calls {call}, which StarPU 1.4 has no means for" in user.run("run", *choice, "--engine=starpu", status=3)


@pytest.mark.parametrize("overrides", [[], ["--set=runtime=null"]])
def test_a_scheduler_that_polls_for_a_lost_task_is_stopped(user, faulty, overrides):
    output = user.run("run", *SCENARIOS["simgrid"], *overrides, faulty, "--scheduler=faulty:fault=spin", status=3)
    assert "the scheduler 'faulty' failed in pop: a million times" in output


@pytest.mark.parametrize(
    ("fault", "message"),
    [("throw", "failed in victim: nothing"), ("bad-id", "chose datum"), ("none", "gave no victim")],
)
def test_an_eviction_policys_fault_names_it(user, faulty, fault, message):
    choice = ["--scheduler=dmdas", f"--eviction=stubborn:fault={fault}", "--set=devices.gpu.memory=32MiB"]
    output = user.run("run", *SCENARIOS["simgrid"], faulty, *choice, status=3)
    assert re.search(r"the eviction policy 'stubborn\S*' " + message, output), output


def test_what_is_no_plugin_of_this_interface_is_refused(user, installed, examples):
    version = re.search(rb'"(1-\w+)"', (installed / "include/dagcast/plugin_interface.hpp").read_bytes())[1]
    library = (examples / "locality.so").read_bytes()
    (user.folder / "other.so").write_bytes(library.replace(version, b"2" + version[1:]))
    (user.folder / "copy.so").write_bytes(library)
    for path, cause in [
        ("other.so", "built for interface version '2-"),
        ("copy.so", "already a scheduler called 'locality'"),
        ("absent.so", "no such file"),
        (ROOT / "examples/plugin/locality.cpp", "A plug-in is a shared library"),
        (installed / "lib/libdagcast.so", "it lacks DAGCAST_PLUGIN"),
    ]:
        output = user.run("list", "--plugin", examples / "locality.so", "--plugin", path, status=2)
        assert f"--plugin {path}: " in output and cause in output


def test_a_study_reruns_only_what_a_rebuilt_plugin_may_change(user, examples):
    plugin = Path(shutil.copy(examples / "locality.so", user.folder))
    study = user.small | {"schedulers": ["dmdas", "locality"]}
    for change, runs in [(b"", 12), (b"", 12), (b"rebuilt", 18)]:
        plugin.write_bytes(plugin.read_bytes() + change)
        user.study(study, "--plugin=locality.so")
        assert user.kept_runs() == runs
    assert "locality.so" in (user.folder / "out/manifest.json").read_text()


def test_a_program_links_the_installed_library(bench, installed, examples, sanitized):
    bench.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.25)
        project(mine CXX)
        find_package(dagcast 0.1 REQUIRED)
        add_executable(mine mine.cpp)
        target_link_libraries(mine dagcast::dagcast)""",
    )
    bench.write(
        "mine.cpp",
        """#include "sim/simulate.hpp"
        int main(int, char** words) {
          return dagcast::simulate({.platform = "mirage", .workload = "cholesky:tiles=3", .scheduler = "locality",
                                    .plugins = {words[1]}}).tasks;
        }""",
    )
    program = build(bench.folder, installed, *["-DCMAKE_CXX_FLAGS=-fsanitize=address"] * sanitized) / "mine"
    assert subprocess.run([program, examples / "locality.so"]).returncode == 10
