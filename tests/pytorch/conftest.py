import os
import sys

import pytest


@pytest.fixture(autouse=True)
def _this_python_has_pytorch(bench):
    bench.environment["DAGCAST_PYTHON"] = sys.executable
    bench.environment["DAGCAST_BIN"] = os.fspath(bench.program.parent)
