"""capture: a PyTorch module as a workload."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dagcast._yaml import write_lines
from dagcast.errors import InputError


@dataclass(frozen=True)
class Network:
    """The operators of a module's forward and backward pass. It goes wherever a workload does."""

    name: str
    lines: tuple[str, ...] = field(repr=False)  # of its file
    options: Mapping[str, object] = field(default_factory=dict)

    def with_options(self, **options: object) -> Network:
        """With these training options too, as in with_options(batch=64, precision="bf16")."""
        return replace(self, options={**self.options, **options})

    def option_text(self) -> str:
        """What follows the name of its file on a command line."""
        items = [
            f"{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in self.options.items()
        ]
        return f":{','.join(items)}" if items else ""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an operator file, which needs no PyTorch to run. It takes options as in FILE.json:batch=64."""
        if self.options:
            raise InputError(
                f"a file holds no options; save the network without them, "
                f"and give {os.fspath(path)}{self.option_text()}"
            )
        write_lines(path, self.lines)


def capture(
    model: Any,
    example_inputs: Any,
    *,
    loss: Callable[[Any], Any] | None = None,
    device: str | None = None,
    name: str | None = None,
) -> Network:
    """Traces a torch.nn.Module, forward and backward, on fake tensors. The module stays as it was.

    `example_inputs` is a tensor, a tuple of arguments or a mapping of keyword arguments, with the batch first in each
    tensor. `loss` makes a scalar of the module's output. By default that is the output's own `loss`, or else a
    cross-entropy over its first tensor. `device` is "cpu" or "cuda", and says whose kernels PyTorch would choose; by
    default it is "cpu" for a module on the CPU, and "cuda" for any other. No GPU is needed.
    """
    try:
        from dagcast._tracing.operator_file import operator_file
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("dagcast.capture needs PyTorch: pip install torch", name=error.name) from error
    name = name or type(model).__name__
    return Network(name, tuple(operator_file(model, example_inputs, loss, device, name)))
