"""Copies policy classes for the process that simulates.

The user's own modules go by value: what runs is then what is loaded now, with any settings that the script has changed,
and no script is run again. Installed packages are imported there anew.
"""

import functools
import io
import marshal
import sys
import sysconfig
import threading
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from dagcast._policy_set import PolicySet
from dagcast.errors import InputError

# cloudpickle's list of modules is global.
_PICKLING = threading.Lock()
_CachedFunction = type(functools.cache(len))


@functools.cache
def _installed_in(folder: Path) -> set[Path]:
    """The files that pip has put in a folder of the user's choice, with --target."""
    packages = [package for package in metadata.distributions(path=[str(folder)]) if package.read_text("RECORD")]
    return {folder / file for package in packages for file in package.files or ()}


def _is_users(name: str, module: ModuleType) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or not file.endswith(".py") or name != module.__name__:
        return False
    is_installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    if is_installed or file.startswith(sysconfig.get_path("stdlib")) or name.partition(".")[0] == "dagcast":
        return False
    return not any(Path(file) in _installed_in(folder) for folder in Path(file).parents[: name.count(".") + 2])


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Also takes functools' caches, which arrive empty."""

    def reducer_override(self, value: Any) -> Any:
        # Recent cloudpickles drop the file's name, which a traceback needs.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is _CachedFunction and value.__module__ in {
            "__main__",
            *cloudpickle.list_registry_pickle_by_value(),
        }:
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def pickled(policies: PolicySet) -> bytes:
    stream = io.BytesIO()
    with _PICKLING:
        known = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module for name, module in sys.modules.copy().items() if name not in known and _is_users(name, module)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(stream).dump((sys.getrecursionlimit(), policies.named_classes()))
        except Exception as error:
            names = ", ".join(name for named in policies.named_classes() for name, _ in named)
            raise InputError(
                f"{names}: cannot copy it, or a global or module that it uses, to the process that simulates: {error}. "
                "Make such an object in the policy's constructor"
            ) from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()
