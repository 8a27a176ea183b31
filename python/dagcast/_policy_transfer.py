"""Carries policy classes to the process that simulates, and their exceptions back."""

import functools
import sys
import threading
import traceback
from collections.abc import Callable
from types import TracebackType

from dagcast.errors import InputError
from dagcast.policies import Eviction, Scheduler

# cloudpickle's list of modules is global.
_PICKLING = threading.Lock()


def _class_of(policy: object) -> object:
    return policy.func if isinstance(policy, functools.partial) else policy


def _own_name(policy: object, base: type) -> str:
    kind = _class_of(policy)
    if not isinstance(kind, type) or not issubclass(kind, base):
        hint = "; give the class, not an instance" if isinstance(policy, base) else ""
        raise TypeError(f"{policy!r} is neither a name nor a class derived from dagcast.{base.__name__}{hint}")
    name: str = vars(kind).get("name") or kind.__name__
    if not isinstance(policy, functools.partial):
        return name
    if policy.args:
        raise TypeError(f"{name}: give a partial's arguments by keyword")
    # The program reads a colon as the start of options, and a slash as a path.
    arguments = ", ".join(f"{key}={getattr(value, '__name__', value)}" for key, value in policy.keywords.items())
    return f"{name}({' '.join(arguments.split())})".replace(":", "=").replace("/", "|")


class PolicySet:
    """The classes among one call's policies, by the names under which the program knows them."""

    def __init__(self) -> None:
        self._classes: dict[type, dict[str, Callable[..., object]]] = {Scheduler: {}, Eviction: {}}

    def __bool__(self) -> bool:
        return any(self._classes.values())

    def name_of(self, policy: str | Callable[..., object], base: type) -> str:
        if isinstance(policy, str):
            return policy
        name = _own_name(policy, base)
        if self._classes[base].setdefault(name, policy) is not policy:
            raise InputError(f"two policies are called {name!r}; give one of the classes another `name`")
        return name

    def pickled(self) -> bytes:
        """By value, so that what runs is the class as it is loaded now, and its script is not run again."""
        import cloudpickle

        lists = [list(named.items()) for named in self._classes.values()]
        classes = [_class_of(policy) for pairs in lists for _, policy in pairs]
        names = {parent.__module__ for kind in classes if isinstance(kind, type) for parent in kind.__mro__}
        with _PICKLING:
            names -= {Scheduler.__module__, *sys.stdlib_module_names, *cloudpickle.list_registry_pickle_by_value()}
            modules = [sys.modules[name] for name in names if name in sys.modules]
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            try:
                return bytes(cloudpickle.dumps(lists))
            except Exception as error:
                policies = ", ".join(name for pairs in lists for name, _ in pairs)
                raise InputError(f"{policies}: cannot copy it to the process that simulates: {error}") from error
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)


def describe(error: BaseException, frames: TracebackType | None) -> str:
    summary = "".join(traceback.format_exception_only(error))
    return (summary + "".join(traceback.format_tb(frames, limit=-10))).rstrip()
