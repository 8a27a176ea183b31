"""Starts the program for one call, and turns its end into a result or an exception."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dagcast._pickling import pickled
from dagcast._policy_set import PolicySet
from dagcast.errors import CheckFailed, CheckInconclusive, Error, InputError, ModelWarning, SimulationError
from dagcast.inputs import Graph, PathName, Platform
from dagcast.networks import Network

PROGRAM = Path(__file__).parent / "_install" / "bin" / "dagcast"
CHECK_FAILED, BAD_INPUT, COULD_NOT_FINISH, TOO_FEW_RUNS = 1, 2, 3, 4
_ERROR = "dagcast: error: "
_WARNING = "dagcast: warning: "


@dataclass(frozen=True)
class Ending:
    status: int
    output: str
    warnings: list[str]


class Call:
    """Collects one command line, with the files and the policies that it needs."""

    def __init__(self, command: str, scratch: Path) -> None:
        self.arguments = [command]
        self.scratch = scratch
        self.policies = PolicySet()
        self._names: dict[str, str] = {}  # what the user calls the files that we wrote
        self._networks: dict[str, Network] = {}

    def option(self, flag: str, value: object) -> None:
        if value is not None:
            text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            # With an equals sign, a value may start with a dash. An empty one would then take the next word.
            self.arguments += [f"--{flag}={text}"] if text else [f"--{flag}", ""]

    def flags(self, **wanted: bool) -> None:
        self.arguments += [f"--{flag}" for flag, is_wanted in wanted.items() if is_wanted]

    def plugins(self, paths: PathName | Iterable[PathName]) -> None:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            self.option("plugin", path)

    def stored(self, source: Graph | Network | Platform, folder: Path, *, is_relative: bool = False) -> str:
        """Writes it in the folder, and gives the text that names it to the program."""
        stem = re.sub(r"[^\w-]", "_", source.name)[:60]
        path = folder / f"{stem}.{type(source).__name__.lower()}.yaml"
        text = path.name if is_relative else str(path)
        # One file serves a network under any options.
        whole = replace(source, options={}) if isinstance(source, Network) else source
        if text in self._names and not (isinstance(whole, Network) and self._networks.get(text) == whole):
            raise InputError(f"two inputs are called {source.name!r}, or nearly so; give one of them another name")
        whole.save(path)
        self.show_as(text, source.name)
        if isinstance(whole, Network):
            self._networks[text] = whole
        return text + (source.option_text() if isinstance(source, Network) else "")

    def show_as(self, path: str, name: str) -> None:
        self._names[path] = name

    def with_names(self, text: str) -> str:
        """The user wrote neither those files nor their lines."""
        paths = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.sub(rf"({paths})(:\d+)?", lambda found: self._names[found[1]], text) if paths else text

    def finish(self, *tolerated: int) -> Ending:
        printed = self.scratch / "printed.txt"
        command: list[PathName] = [PROGRAM]
        environment = {"DAGCAST_PYTHON": sys.executable, **os.environ, "DAGCAST_CALLER": str(os.getpid())}
        if self.policies:
            (self.scratch / "policies").write_bytes(pickled(self.policies))
            command = [sys.executable, "-P", "-m", "dagcast._host", self.scratch / "policies", printed]
            # A fixed seed keeps the order of a set of strings from one call to the next.
            environment |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONHASHSEED": "0"}
        try:
            # On Ctrl-C this kills the program, whose own children die with it.
            process = subprocess.run(
                [*command, *self.arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=environment,
            )
        finally:
            if printed.exists():
                print(printed.read_text(encoding="utf-8", errors="replace"), end="")
        return self._judge(process, tolerated)

    def _judge(self, process: subprocess.CompletedProcess[str], tolerated: tuple[int, ...]) -> Ending:
        status = process.returncode
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        log, has_error, message = self.with_names(process.stderr).partition(_ERROR)
        if self.arguments[0] == "run":
            sys.stderr.writelines(line for line in log.splitlines(keepends=True) if _WARNING not in line)  # a policy's
        if has_error:
            raise (InputError if status == BAD_INPUT else SimulationError)(message.strip())
        if status < 0:
            raise SimulationError(
                f"the simulation was stopped by a signal ({signal.strsignal(-status)})\n{log[-2000:]}".strip()
            )
        if status in (CHECK_FAILED, TOO_FEW_RUNS) and status not in tolerated and process.stdout:
            raise (CheckFailed if status == CHECK_FAILED else CheckInconclusive)(
                self.with_names(process.stdout).strip()
            )
        if status not in (0, *tolerated):
            raise Error(f"dagcast exited with status {status}: {log[-2000:].strip()}")
        doubts = [line.partition(_WARNING)[2] for line in log.splitlines() if _WARNING in line]
        for doubt in doubts:
            warnings.warn(doubt, ModelWarning, stacklevel=4)
        return Ending(status, process.stdout, doubts)


@contextmanager
def calling(command: str) -> Iterator[Call]:
    with tempfile.TemporaryDirectory(prefix="dagcast-", ignore_cleanup_errors=True) as scratch:
        yield Call(command, Path(scratch))
