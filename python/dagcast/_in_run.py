"""What the extension module does around a policy, in the process that simulates."""

import contextlib
import gc
import io
import random
import sys
import traceback
from dataclasses import dataclass
from types import TracebackType

from dagcast._policy_set import class_of


@dataclass(slots=True)
class Access:
    data: int
    mode: str
    needs_value: bool


@dataclass(slots=True)
class CopyStatus:
    valid: bool
    allocated: bool
    loading: bool
    requested: bool


@dataclass(slots=True)
class Shortage:
    node: int
    wanted_bytes: int
    chosen_bytes: int
    is_prefetch: bool


def seed_generators(seed: int) -> None:
    """Forked runs would otherwise all draw the same numbers, and no two calls would."""
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


def flush_files() -> None:
    """A run's process ends without Python's own tidying, and a file is how a policy gets its data out."""
    for file in gc.get_objects():
        if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(ValueError):  # it is closed
                file.flush()


def usual_eviction(scheduler: object) -> str:
    return str(getattr(class_of(scheduler), "usual_eviction", ""))


def describe(error: BaseException, frames: TracebackType | None) -> str:
    summary = "".join(traceback.format_exception_only(error))
    return (summary + "".join(traceback.format_tb(frames, limit=-10))).rstrip()
