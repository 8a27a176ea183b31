"""Graphs and platforms that are built in code. Their fields are those of the files, units included: "4MiB", "20ms"."""

import copy
import os
from itertools import chain
from typing import Any, TypeAlias

from dagcast._yaml import entries, flow, write_lines
from dagcast.errors import InputError

PathName: TypeAlias = str | os.PathLike[str]


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


class Graph:
    """Tasks in submission order; their dependencies follow from their accesses. See docs/workloads.md."""

    def __init__(self, name: str = "graph", **fields: object) -> None:
        if fields.keys() & {"data", "tasks"}:
            raise TypeError("add the data with add_data, and the tasks with add_task")
        self.name = name
        self._heading = entries({"format": 1, "name": name, **_given(fields)})
        # As text, which is compact, and safe from later changes to the caller's lists.
        self._data: dict[str, str] = {}
        self._tasks: list[str] = []

    def add_data(self, name: str, size: str | int, **fields: object) -> str:
        """A `size` that is a number counts bytes. Returns the name."""
        if name in self._data:
            raise InputError(f"{self.name}: the datum {name!r} is given twice")
        self._data[name] = flow({"size": size if isinstance(size, str) else f"{size}B", **_given(fields)})
        return name

    def add_task(self, name: str, **fields: object) -> str:
        """As in add_task("first", read=["a"], time={"cpu": "20ms"}). Returns the name, for another's `after`."""
        self._tasks.append(flow({"name": name, **_given(fields)}))
        return name

    def save(self, path: PathName) -> None:
        data = (f"  {flow(name)}: {datum}" for name, datum in self._data.items())
        tasks = (f"  - {task}" for task in self._tasks)
        write_lines(path, chain(self._heading, ["data:"], data, ["tasks:"], tasks))


class Platform:
    """One machine, or one node of a cluster. See docs/platforms.md."""

    def __init__(self, name: str = "platform", **fields: object) -> None:
        self.name = name
        self._fields: dict[str, Any] = copy.deepcopy(_given(fields))

    def add_devices(self, group: str, kind: str, count: int = 1, **fields: object) -> None:
        """A group of like workers, as in add_devices("gpu", "gpu", 2, memory="16GiB", link={"bandwidth": "12GB/s"})."""
        devices = self._fields.setdefault("devices", {})
        if group in devices:
            raise InputError(f"{self.name}: the group {group!r} is given twice")
        devices[group] = copy.deepcopy({"kind": kind, "count": count, **_given(fields)})

    def add_kernel(self, kernel: str, group: str, **fields: object) -> None:
        """One measured row, as in add_kernel("gemm", "gpu", shape="960x960x960", time="754us")."""
        rows = self._fields.setdefault("kernels", {}).setdefault(kernel, {}).setdefault(group, [])
        rows.append(copy.deepcopy(_given(fields)))

    def save(self, path: PathName) -> None:
        write_lines(path, entries({"format": 1, "name": self.name, **self._fields}))
