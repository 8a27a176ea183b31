"""The work for each event, in instructions, which unlike time do not depend on the machine's load."""

import json
import re
import subprocess

import pytest

GEMINI = "--platform=gemini --set=devices.cpu.count=0 --set=devices.gpu.count=2 --set=devices.gpu.memory=500MiB"
CASES = {
    "darts": ("--platform=h100 --set=devices.gpu.count={} --workload=cholesky:tiles=30 --scheduler=darts", 8, 80),
    "hfp": ("--platform=taurus --set=devices.cpu.count={} --workload=cholesky:tiles=40 --scheduler=hfp", 400, 4000),
    "dmdas, evicting": (GEMINI + " --workload=gemm2d:blocks={} --scheduler=dmdas", 80, 253),
    "hfp, evicting": (GEMINI + " --workload=gemm2d:blocks={} --scheduler=hfp", 80, 253),
    "a rewritten file": ("--platform=taurus --workload=chain{}.json --scheduler=eager", 1000, 10000),
}


def write_chain(bench, count):
    files = [{"link": link, "name": "state", "sizeInBytes": 1} for link in ("input", "output")]
    tasks = [
        {"name": f"t{task}", "runtimeInSeconds": 1, "parents": [f"t{task - 1}"][:task], "files": files}
        for task in range(count)
    ]
    bench.write(f"chain{count}.json", {"schemaVersion": "1.4", "workflow": {"tasks": tasks}})


@pytest.mark.parametrize("case", CASES)
def test_ten_times_the_size_at_most_triples_the_work_for_each_event(bench, sanitized, case):
    if sanitized:
        pytest.skip("Valgrind cannot run a sanitized program")
    arguments, *sizes = CASES[case]
    instructions_each = []
    for size in sizes:
        if "chain" in arguments:
            write_chain(bench, size)
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]
        command = [*counter, bench.program, "run", "--json", *arguments.format(size).split()]
        done = subprocess.run(command, cwd=bench.folder, capture_output=True, text=True, check=True)
        result = json.loads(done.stdout)
        instructions = int(re.search(r"I\s+refs:\s+([\d,]+)", done.stderr)[1].replace(",", ""))
        instructions_each.append(instructions / (result["tasks"] + result["transfers"]))
    assert instructions_each[1] <= 3 * instructions_each[0]
