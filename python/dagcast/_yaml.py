"""Writes the program's files. A value is JSON, which YAML takes as it is."""

import json
import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, set | frozenset):
        raise TypeError("a set has no order, and order can change a schedule; give a list")
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{value!r} cannot go into one of dagcast's files")


def flow(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def entries(fields: Mapping[str, object], indent: str = "") -> list[str]:
    return [f"{indent}{flow(key)}: {flow(value)}" for key, value in fields.items()]


def write_lines(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    """Whole, or not at all."""
    path = os.path.realpath(path)
    draft = Path(f"{path}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
