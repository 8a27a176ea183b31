"""Traces a module at three batch sizes, and writes its operators with sizes that follow the batch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import torch

from dagcast._tracing.recorder import Storage, tensors_in
from dagcast._tracing.step import Loss, Trace, trace_step
from dagcast._yaml import flow
from dagcast.errors import InputError

_PRECISIONS = {torch.float64: "fp64", torch.float32: "fp32", torch.float16: "fp16", torch.bfloat16: "bf16"}

Fields = dict[str, Any]


class _DoesNotScale(Exception):
    pass


def _storages(trace: Trace) -> list[Storage]:
    """In the order of their first use."""
    return list(
        dict.fromkeys([*(storage for operator in trace.operators for storage in operator.uses), *trace.parameters])
    )


class _Writer:
    def __init__(self, traces: list[Trace], samples: int) -> None:
        """The traces have `samples`, and one more each."""
        self.traces, self.samples, self.first = traces, samples, traces[0]
        kernels = [
            [operator.kernel.replace("permute", "elementwise") for operator in trace.operators] for trace in traces
        ]
        self.storages = [_storages(trace) for trace in traces]
        if any(own != kernels[0] for own in kernels) or len(set(map(len, self.storages))) > 1:
            raise _DoesNotScale
        floats = [storage for storage in self.first.parameters if storage.dtype in _PRECISIONS]
        self.dtype = max(
            _PRECISIONS, key=lambda dtype: sum(storage.elements for storage in floats if storage.dtype == dtype)
        )
        self.names: dict[Storage, str] = {}
        makers = {storage: operator.name for operator in reversed(self.first.operators) for storage in operator.uses}
        for number, storage in enumerate(self.storages[0]):
            is_named = storage.role in ("parameter", "buffer") and storage.name
            self.names[storage] = storage.name if is_named else f"{storage.name or makers[storage]}#{number}"

    def _size(self, values: Sequence[int | Fraction]) -> str:
        growth = values[1] - values[0] if len(values) > 1 else 0
        fixed = values[0] - growth * self.samples
        if growth < 0 or fixed < 0 or any(value != values[0] + growth * step for step, value in enumerate(values)):
            raise _DoesNotScale
        terms = ([str(math.ceil(fixed))] if fixed else []) + ([f"{math.ceil(growth)}n"] if growth else [])
        return "+".join(terms) or "1"

    def _element(self, storage: Storage) -> Fields:
        return {} if storage.dtype == self.dtype else {"element_bytes": storage.dtype.itemsize}

    def parameters(self) -> Fields:
        return {
            self.names[storage]: {"elements": storage.elements}
            | self._element(storage)
            | ({"buffer": True} if storage.role == "buffer" else {})
            for storage in self.storages[0]
            if storage.role in ("parameter", "buffer") and storage.elements > 0
        }

    def tensors(self) -> Fields:
        entries: Fields = {}
        for same in zip(*self.storages, strict=True):
            storage = same[0]
            if storage.role == "gradient" and storage.owner is not None:
                entries[self.names[storage]] = {"gradient_of": self.names[storage.owner]}
            elif storage.role in ("activation", "input"):
                fields = {"shape": self._size([one.elements for one in same])} | self._element(storage)
                entries[self.names[storage]] = fields | ({"input": True} if storage.role == "input" else {})
        return entries

    def operators(self) -> Iterator[Fields]:
        last_uses = {storage: index for index, operator in enumerate(self.first.operators) for storage in operator.uses}
        kept: dict[int, list[str]] = {}
        for storage, index in last_uses.items():
            end = (storage.freed_after or len(self.first.operators)) - 1
            if storage.role == "activation" and end > index:
                kept.setdefault(end, []).append(self.names[storage])
        forward_names = [operator.name for operator in self.first.operators if operator.phase == "forward"]
        for index, same in enumerate(zip(*(trace.operators for trace in self.traces), strict=True)):
            operator = same[0]
            fields = {
                "name": f"{forward_names[operator.of - 1]}.{operator.name}" if operator.of else operator.name,
                "kernel": operator.kernel,
                "shape": "x".join(map(self._size, zip(*(one.shape for one in same), strict=True))),
                "precision": None if operator.dtype == self.dtype else _PRECISIONS.get(operator.dtype, "fp32"),
                "phase": None if operator.phase == "forward" else operator.phase,
                "block": operator.block,
                "of": operator.of,
                **{
                    mode: [self.names[storage] for storage, own in operator.uses.items() if own == mode]
                    for mode in ("read", "update", "write")
                },
                "keeps": kept.get(index),
            }
            yield {key: value for key, value in fields.items() if value not in (None, [])}

    def lines(self, heading: Fields) -> list[str]:
        outputs = [
            self.names[storage]
            for storage in dict.fromkeys(self.first.outputs)
            if storage in self.names and storage.role == "activation"
        ]
        heading = heading | {"precision": _PRECISIONS[self.dtype], "outputs": outputs}
        sections = [f"{flow(key)}: {flow(value)}" for key, value in heading.items()]
        for key, entries in (("parameters", self.parameters()), ("tensors", self.tensors())):
            sections.append(
                f"{flow(key)}: {{\n"
                + ",\n".join(f"{flow(name)}: {flow(fields)}" for name, fields in entries.items())
                + "}"
            )
        sections.append('"operators": [\n' + ",\n".join(map(flow, self.operators())) + "]")
        return ["{" + ",\n".join(sections) + "}"]


def _doubts(trace: Trace, model: Any, as_gpu: bool) -> Iterator[str]:
    if trace.doubtful:
        names = ", ".join(sorted(trace.doubtful))
        yield f"these operators are costed by their bytes alone, which may be far too fast: {names}"
    if trace.differs_on_gpu and not as_gpu:
        yield (
            "its dropout or attention is traced as PyTorch runs it on a CPU; "
            "for a GPU's fused kernels, capture it with device='cuda'"
        )
    if as_gpu and any(isinstance(module, torch.nn.RNNBase) for module in model.modules()):
        yield "its recurrent layers are traced step by step, which is much slower than cuDNN's fused kernels"
    if not model.training:
        yield "the module was captured in evaluation mode, so it has no dropout; call its train() first"


def operator_file(model: Any, example_inputs: Any, loss: Loss, device: str | None, name: str) -> list[str]:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"capture takes a torch.nn.Module, not {type(model).__name__}")
    if device not in (None, "cpu", "cuda"):
        raise InputError(f"device is 'cpu' or 'cuda', not {device!r}")
    if isinstance(example_inputs, Mapping):
        arguments: Any = ((), dict(example_inputs))
    else:
        arguments = (tuple(example_inputs) if isinstance(example_inputs, tuple | list) else (example_inputs,), {})
    first = next((tensor for tensor in tensors_in(arguments) if tensor.dim() > 0), None)
    if first is None or first.numel() == 0:
        raise InputError("example_inputs has no tensor with a sample in it")
    batch = len(first)
    as_gpu = device == "cuda" or (
        device is None and any(parameter.device.type != "cpu" for parameter in model.parameters())
    )

    def trace(samples: int) -> Trace:
        return trace_step(model, arguments, loss, as_gpu, batch, samples)

    try:
        example = trace(batch)
    except InputError:
        raise
    except Exception as error:
        is_on_values = "DataDependent" in type(error).__name__ or "DynamicOutputShape" in type(error).__name__
        cause = "its operators depend on the values of its tensors" if is_on_values else "it fails on fake tensors"
        raise InputError(f"{name} cannot be captured, since {cause}: {type(error).__name__}: {error}") from error
    is_sequence = first.dim() == (3 if first.is_floating_point() else 2)
    heading: Fields = {
        "format": 1,
        "name": name,
        "samples": batch,
        "tokens_per_sample": first.shape[1] if is_sequence else 0,
    }
    heading["warnings"] = list(_doubts(example, model, as_gpu))
    try:
        # With one sample, PyTorch takes views where it would otherwise copy.
        traces = [example if batch > 1 else trace(2), trace(max(batch, 2) + 1), trace(max(batch, 2) + 2)]
        return _Writer(traces, max(batch, 2)).lines(heading)
    except (_DoesNotScale, RuntimeError, ValueError, AssertionError, IndexError):
        heading["warnings"] = [
            *heading["warnings"],
            f"its sizes do not follow the first dimension of its input, which is taken for a batch of {batch} samples",
        ]
        return _Writer([example], batch).lines(heading | {"scales": False})
