"""Checks the classes among a call's policies, and names them for the program."""

import functools
import re
from collections.abc import Callable

from dagcast.errors import InputError
from dagcast.policies import Eviction, Scheduler

# Hooks of the other kind, or of C++ alone, which a class would define in vain.
_NEVER_CALLED: dict[type, list[str]] = {
    Scheduler: ["task_finished", "watches_copies"],
    Eviction: ["finished", "changed", "evicts_more", "revokes_plans"],
}


def class_of(policy: object) -> object:
    return policy.func if isinstance(policy, functools.partial) else policy


def _checked_class(policy: object, base: type) -> type:
    kind = class_of(policy)
    if not isinstance(kind, type) or not issubclass(kind, base):
        raise TypeError(f"{policy!r} is not a name, a class derived from dagcast.{base.__name__}, or a partial of one")
    for hook in _NEVER_CALLED[base]:
        if callable(getattr(kind, hook, None)):
            hooks = ", ".join(name for name, value in vars(base).items() if callable(value) and name[0] != "_")
            raise InputError(f"{kind.__name__}.{hook} would never be called; its hooks are {hooks}")
    return kind


def _own_name(policy: object, base: type) -> str:
    kind = _checked_class(policy, base)
    if isinstance(policy, functools.partial) and policy.args:
        raise TypeError(f"{kind.__name__}: give a partial's arguments by keyword")
    if isinstance(name := vars(policy).get("name"), str) and name:
        return name
    if not isinstance(policy, functools.partial):
        return kind.__name__
    arguments = ", ".join(f"{key}={getattr(value, '__name__', value)}" for key, value in policy.keywords.items())
    arguments = " ".join(re.sub(" at 0x[0-9a-f]+", "", arguments).split())
    # The program reads a colon as the start of options, and a slash as a path.
    return f"{_own_name(kind, base)}({arguments})".replace(":", "=").replace("/", "|")


class PolicySet:
    def __init__(self) -> None:
        self._classes: dict[type, dict[str, Callable[..., object]]] = {Scheduler: {}, Eviction: {}}

    def __bool__(self) -> bool:
        return any(self._classes.values())

    def name_of(self, policy: str | Callable[..., object], base: type) -> str:
        if isinstance(policy, str):
            return policy
        name = _own_name(policy, base)
        if self._classes[base].setdefault(name, policy) is not policy:
            raise InputError(f"two policies are called {name!r}; set the attribute `name` of one class or partial")
        return name

    def named_classes(self) -> list[list[tuple[str, Callable[..., object]]]]:
        """The schedulers, then the eviction policies."""
        return [list(named.items()) for named in self._classes.values()]


def base_of(policy: object) -> type:
    kind = class_of(policy)
    return Eviction if isinstance(kind, type) and issubclass(kind, Eviction) else Scheduler
