#!/usr/bin/env python3
"""Runs clang-tidy on every C++ file of a build. A file that passed is skipped until something that it reads changes.

Usage: scripts/tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-22"
COMPILER = "clang++-22"
# Clang takes a precompiled header only under the flags that it was made with.
SHARED_FLAGS = ["-std=c++20", "-O2", "-fPIC", "-fmath-errno", "-ftrapping-math", "-fno-openmp-simd", "-DNDEBUG"]
SHARED_FLAGS += ["-DFMT_SHARED", "-DGTEST_HAS_PTHREAD=1", "-Wno-deprecated-declarations"]


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: list[str]
    inputs: list[Path]


def read_inputs(build: Path) -> dict[str, list[Path]]:
    """By object file: all that the compiler read for it."""
    listing = subprocess.run(["ninja", "-t", "deps"], cwd=build, check=True, capture_output=True, text=True).stdout
    blocks = (block.splitlines() for block in listing.strip().split("\n\n"))
    return {lines[0].split(": #deps")[0]: [build / line.strip() for line in lines[1:]] for lines in blocks}


def read_units(build: Path) -> list[Unit]:
    inputs = read_inputs(build)
    units: dict[Path, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.is_relative_to(build):
            continue
        words = shlex.split(entry["command"])
        output = Path(entry["directory"], words[words.index("-o") + 1]).relative_to(build)
        flags = words[1 : words.index("-o")]
        if "-Winvalid-pch" in flags:
            del flags[flags.index("-Winvalid-pch") : flags.index("-include") + 2]
        if str(output) not in inputs:
            raise SystemExit(f"{source} is not built; run scripts/build first")
        units[source] = Unit(source, flags + SHARED_FLAGS, inputs[str(output)])
    return list(units.values())


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def key_of(unit: Unit, tool: str) -> str:
    # GCC's precompiled header differs from build to build, and stands for headers that `tool` covers.
    contents = sorted({digest_of(path) for path in unit.inputs if "cmake_pch" not in path.name})
    return hashlib.sha256(repr([tool, str(unit.source), unit.flags, contents]).encode()).hexdigest()


def precompile(build: Path, name: str, *headers: str) -> Path:
    header = build / f"{name}.hpp"
    header.write_text("".join(f"#include {one}\n" for one in (f'"{ROOT}/cmake/precompiled.hpp"', *headers)))
    output = header.with_suffix(".pch")
    subprocess.run([COMPILER, *SHARED_FLAGS, "-fpch-instantiate-templates", header, "-o", output], check=True)
    return output


def main() -> None:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    tool = subprocess.run([TIDY, "--version"], check=True, capture_output=True, text=True).stdout
    tool += "".join(digest_of(ROOT / name) for name in (".clang-tidy", "cmake/precompiled.hpp", "scripts/tidy.py"))
    units = read_units(build)
    changed = [unit for unit in units if not (cache / key_of(unit, tool)).exists()]
    print(f"clang-tidy: {len(changed)} of {len(units)} files to check", flush=True)
    if not changed:
        return
    usual = precompile(build, "tidy")
    for_tests = precompile(build, "tidy-tests", "<gtest/gtest.h>", "<nlohmann/json.hpp>")

    def passes(unit: Unit) -> bool:
        header = for_tests if unit.source.name.endswith("_test.cpp") else usual
        command = [TIDY, "--quiet", str(unit.source), "--", *unit.flags, "-include-pch", str(header)]
        # Huge pages save a tenth of the time.
        environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        done = subprocess.run(command, env=environment, check=False, capture_output=True, text=True)
        if done.returncode == 0:
            (cache / key_of(unit, tool)).touch()
        else:
            print(done.stdout + done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        raise SystemExit(0 if all(list(pool.map(passes, changed))) else 1)


if __name__ == "__main__":
    main()
