"""Runs operators on fake tensors, and notes what each reads and writes, and when each tensor is freed."""

import bisect
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from dagcast._tracing.kernels import Invocation, Kernel, Tensor, hides_products, kernels_of, precision_of

_ONLY_ALLOCATES = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided", "empty_permuted"}
_LARGEST_REAL_ELEMENTS = 1 << 26


@dataclass(eq=False)
class Storage:
    """The memory that a tensor and all its views share."""

    elements: int
    dtype: Any
    name: str = ""
    role: str = "activation"  # or parameter, buffer, input or gradient
    has_value: bool = True
    owner: "Storage | None" = None  # the parameter that it is the gradient of
    freed_after: int | None = None  # that many operators


@dataclass
class Operator:
    name: str
    kernel: str
    shape: Sequence[int | Fraction]
    dtype: Any
    phase: str
    block: int | None
    of: int | None  # for a backward operator, the number of its forward one
    uses: dict[Storage, str] = field(default_factory=dict)  # read, write or update
    starts_with_view: bool = False


def tensors_in(values: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, fake_mode: Any) -> None:
        super().__init__()
        self.fake_mode = fake_mode
        self.operators: list[Operator] = []
        self.doubtful: set[str] = set()
        self.phase = "forward"
        self.module = ""
        self.block: int | None = None
        self._storages: dict[int, Storage] = {}
        self._sequence_numbers: list[int] = []  # autograd's, by forward operator
        self._layer: int | None = None

    def storage_of(self, tensor: Tensor, **fields: Any) -> Storage:
        """A tensor that is first seen as an input is a constant of the module."""
        raw = tensor.untyped_storage()
        if (key := raw._cdata) not in self._storages:
            self._storages[key] = Storage(
                raw.nbytes() // tensor.element_size(), tensor.dtype, **{"role": "buffer"} | fields
            )
            weakref.finalize(raw, self._note_free, key)
        return self._storages[key]

    def _note_free(self, key: int) -> None:
        self._storages.pop(key).freed_after = len(self.operators)

    # Indices, masks and single numbers are really computed, since models branch on their values.
    def _run(self, function: Any, args: Any, kwargs: Any, inputs: list[Tensor]) -> Any:
        is_real = not any(isinstance(tensor, FakeTensor) for tensor in inputs)
        stays_real = (
            function.is_view or function._schema.is_mutable or any(tensor.is_floating_point() for tensor in inputs)
        )
        has_only_numbers = all(not isinstance(value.type, torch.TensorType) for value in function._schema.returns)
        if is_real and (stays_real or has_only_numbers or torch.Tag.dynamic_output_shape in function.tags):
            return function(*args, **kwargs)
        with self.fake_mode:
            result = function(*args, **kwargs)
        if is_real and all(
            tensor.numel() <= (1 if tensor.is_floating_point() else _LARGEST_REAL_ELEMENTS)
            for tensor in tensors_in(result)
        ):
            return function(*args, **kwargs)
        return args[0] if torch.Tag.inplace in function.tags and isinstance(args[0], torch.Tensor) else result

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function.namespace == "prim":
            return function(*args, **kwargs)
        inputs = tensors_in((args, kwargs))
        result = self._run(function, args, kwargs, inputs)
        self._record(function, args, kwargs, inputs, result)
        return result

    def _record(self, function: Any, args: Any, kwargs: Any, inputs: list[Tensor], result: Any) -> None:
        name = function.overloadpacket.__name__
        if name.startswith("lift_fresh"):
            self.storage_of(result, role="activation", has_value=False)
            return
        arguments = {
            parameter.name: value for parameter, value in zip(function._schema.arguments, args, strict=False)
        } | kwargs
        known = {self.storage_of(tensor) for tensor in inputs}
        mutable = [parameter.name for parameter in function._schema.arguments if parameter.is_write]
        changed = [] if torch.Tag.inplace_view in function.tags else tensors_in([arguments.get(key) for key in mutable])
        made = [
            tensor
            for tensor in tensors_in(result)
            if self.storage_of(tensor, role="activation", has_value=False) not in known
        ]
        outputs = made + changed
        if name in _ONLY_ALLOCATES or not any(tensor.numel() for tensor in outputs):
            return
        if hides_products(name) or function.namespace != "aten":
            self.doubtful.add(name)
        has_parameter = any(storage.role == "parameter" or storage.owner for storage in known)
        if name == "_to_copy" and has_parameter:
            # Autocast's copy of a parameter stands for it.
            self.storage_of(result).owner = self.storage_of(inputs[0])
        for kernel in kernels_of(
            Invocation(name, arguments, inputs, outputs, result, self.phase == "backward", has_parameter)
        ):
            self._add(
                name,
                kernel,
                inputs if kernel.reads is None else kernel.reads,
                outputs if kernel.writes is None else kernel.writes,
            )

    def _add(self, name: str, kernel: Kernel, reads: Sequence[Tensor], writes: Sequence[Tensor]) -> None:
        if self.phase == "forward":
            self._sequence_numbers.append(torch.autograd._get_sequence_nr())
        is_forward, is_backward = self.phase == "forward", self.phase == "backward"
        operator = Operator(
            f"{self.module}.{name}".lstrip(".") if is_forward else name,
            kernel.name,
            kernel.shape,
            precision_of([*writes, *reads]),
            self.phase,
            self.block if is_forward else None,
            self._forward_operator() if is_backward else None,
            starts_with_view=bool(reads) and reads[0]._is_view(),
        )
        for storage in map(self.storage_of, reads):
            if storage.has_value and storage.elements > 0:
                operator.uses[storage] = "read"
        for storage in map(self.storage_of, writes):
            # A buffer's running statistics are too small to order the micro-batches by.
            if storage.role == "activation" and storage.elements > 0:
                operator.uses[storage] = "update" if storage.has_value else "write"
        for storage in operator.uses:
            storage.has_value = True
        self.operators.append(operator)

    def _forward_operator(self) -> int:
        """Counted from 1. The backward pass goes through them in reverse."""
        layer = self._layer or len(self._sequence_numbers)
        if (node := torch._C._current_autograd_node()) is not None:
            layer = min(layer, bisect.bisect_right(self._sequence_numbers, node._sequence_nr()) + 1)
        self._layer = layer
        return layer
