"""What the shipped programs load, against what LICENSE says of it. scripts/try-packages also runs this on the wheel."""

import re
import subprocess
from pathlib import Path

import pytest

import dagcast

ROOT = Path(__file__).parents[2]
PACKAGE = Path(dagcast.__file__).parent
HELPERS = [f"dagcast-{name}" for name in ("worker", "starpu", "native", "meter")]
SANITIZERS = {"libasan", "libubsan"}


def find(name):
    places = [f"_install/bin/{name}", f"_install/libexec/dagcast/{name}", name]
    return next((path for place in places for path in PACKAGE.glob(place)), None)


def loaded_by(path):
    """The path of each library, by its name without version or hash."""
    listing = subprocess.run(["ldd", path], capture_output=True, text=True, check=True).stdout
    assert "not found" not in listing
    found = re.findall(r"^\s*(libopenblas|lib[a-zA-Z_+]+)\S* => (\S+)", listing, re.M)
    return {name: Path(place) for name, place in found}


@pytest.mark.parametrize("name", ["dagcast", "_native*.so", *HELPERS])
def test_the_licence_lists_every_library_that_is_loaded(name):
    if find(name) is None and name in HELPERS[1:]:
        pytest.skip("this engine is not built")
    table = re.search(r"\n\n(  LGPL.*?)\n\n", (ROOT / "LICENSE").read_text(), re.S)[1]
    listed = set(re.findall(r"lib[a-zA-Z_+]+", table))
    assert not listed & {"libglpk", "libgsl", "libns", "libcgraph"}
    loaded = set(loaded_by(find(name)))
    assert {"libsimgrid", "libc"} <= loaded
    assert loaded - SANITIZERS <= listed | {"libdagcast"}


def test_a_wheel_needs_only_the_c_and_cxx_libraries_and_zlib_of_the_system():
    if not (PACKAGE / "_install/libexec").exists():
        pytest.skip("this is a build, not a wheel")
    for name in ["dagcast", "_native*.so", *HELPERS]:
        loaded = loaded_by(find(name))
        outside = {library for library, place in loaded.items() if PACKAGE.parent not in place.resolve().parents}
        assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++", "libz"}
