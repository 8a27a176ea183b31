"""The loop that measures bandwidth. As scalar code it is slower than a cache, and would time itself."""

import platform
import re
import subprocess

import pytest


def test_the_triad_is_compiled_to_wide_vectors(built, sanitized):
    meter = built / "bin/dagcast-meter"
    if sanitized or platform.machine() != "x86_64" or not meter.exists():
        pytest.skip("this needs the real kernels on x86-64, without a sanitizer")
    code = subprocess.run(["objdump", "--disassemble", "--demangle", meter], capture_output=True, text=True, check=True)
    triad = re.search(r"::triad\(.*avx2.*>:\n((?:.+\n)+)", code.stdout)
    assert re.search(r"vmulpd .*%ymm", triad[1])
