"""Takes a module through one forward and backward pass, with fake tensors in place of its own."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn import functional
from torch.utils._pytree import tree_map_only

from dagcast._tracing.kernels import Tensor
from dagcast._tracing.recorder import Operator, Recorder, Storage, tensors_in
from dagcast.errors import InputError

Loss = Callable[[Any], Any] | None


@dataclass
class Trace:
    operators: list[Operator]
    parameters: list[Storage]
    outputs: list[Storage]
    doubtful: set[str]
    differs_on_gpu: bool


def _blocks(module: Any) -> Iterator[Any]:
    """The members of the outermost lists of like modules."""
    children = list(module.children())
    is_list = isinstance(module, torch.nn.ModuleList | torch.nn.Sequential)
    if (
        is_list
        and len(children) > 1
        and len(set(map(type, children))) == 1
        and any(True for _ in children[0].children())
    ):
        yield from children
    else:
        for child in children:
            yield from _blocks(child)


@contextmanager
def _following(model: Any, recorder: Recorder) -> Iterator[None]:
    """Keeps the recorder told of the module and the block that are running."""
    names = {module: name for name, module in model.named_modules()}
    blocks, numbers = set(_blocks(model)), itertools.count()
    outer: list[tuple[str, int | None]] = []

    def enter(module: Any, _inputs: Any) -> None:
        outer.append((recorder.module, recorder.block))
        recorder.module = names.get(module, recorder.module)
        if module in blocks:
            recorder.block = next(numbers)

    def leave(_module: Any, _inputs: Any, _output: Any) -> None:
        recorder.module, recorder.block = outer.pop()

    hooks = torch.nn.modules.module
    with hooks.register_module_forward_pre_hook(enter), hooks.register_module_forward_hook(leave, always_call=True):
        yield


@contextmanager
def _dispatching(as_gpu: bool, differences: list[str]) -> Iterator[None]:
    """On a GPU, dropout is one kernel with a mask of bytes, and attention stays fused with dropout or a learnt bias."""
    plain_dropout, plain_attention = functional.dropout, functional.scaled_dot_product_attention

    def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        if training and 0 < p < 1 and not inplace:
            differences.append("dropout")
            if as_gpu:
                return torch.native_dropout(input, p, True)[0]
        return plain_dropout(input, p, training, inplace)

    def attention(
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Tensor = None,
        dropout_p: float = 0.0,
        *more: Any,
        **named: Any,
    ) -> Tensor:
        if dropout_p > 0 or (attn_mask is not None and attn_mask.requires_grad):
            differences.append("attention")
            if as_gpu and attn_mask is not None and attn_mask.requires_grad:
                # The bias still gets a gradient, so that what made it is trained.
                return attention(query, key, value, attn_mask.detach(), 0.0, *more, **named) + attn_mask.mean()
        return plain_attention(query, key, value, attn_mask, 0.0 if as_gpu else dropout_p, *more, **named)

    with mock.patch.multiple(functional, dropout=dropout, scaled_dot_product_attention=attention):
        yield


@contextmanager
def _autocasting() -> Iterator[None]:
    """The fake tensors are on the CPU, so a GPU's autocast becomes the CPU's."""
    construct = torch.autocast.__init__

    def on_cpu(self: Any, device_type: str, dtype: Any = None, *more: Any, **named: Any) -> None:
        construct(self, "cpu", dtype or torch.get_autocast_dtype(device_type), *more, **named)

    is_within_one = torch.autocast_increment_nesting() > 1
    torch.autocast_decrement_nesting()
    is_on_gpu = torch.is_autocast_enabled("cuda")
    if is_within_one and not is_on_gpu and not torch.is_autocast_enabled("cpu"):
        raise InputError("the autocast around this call is off, as CUDA's is without a GPU; use torch.autocast('cpu')")
    with mock.patch.object(torch.autocast, "__init__", on_cpu), torch.autocast("cuda") if is_on_gpu else nullcontext():
        yield


def _field(output: Any, name: str) -> Any:
    return output.get(name) if isinstance(output, Mapping) else getattr(output, name, None)


def _usual_loss(output: Any, recorder: Recorder) -> Tensor:
    scores = next(
        (
            tensor
            for tensor in tensors_in([_field(output, "loss"), _field(output, "logits"), output])
            if tensor.requires_grad
        ),
        None,
    )
    if scores is None:
        raise InputError("no output of the module depends on a parameter that requires a gradient")
    if scores.dim() < 2:
        return scores if scores.dim() == 0 else scores.mean()
    # An image has its classes second, and a sequence has them last.
    scores = scores.flatten(0, 1) if scores.dim() == 3 else scores
    labels = torch.empty([scores.shape[0], *scores.shape[2:]], dtype=torch.long)
    storage = recorder.storage_of(labels.zero_())
    storage.name, storage.role = "labels", "input"
    recorder.operators.pop()
    return functional.cross_entropy(scores, labels)


class _Step(torch.nn.Module):  # type: ignore[misc]
    """The backward pass may run parts of the model again, so it too must see the fake parameters."""

    def __init__(self, model: Any, loss: Loss, recorder: Recorder) -> None:
        super().__init__()
        self.model, self.loss, self.recorder = model, loss, recorder

    def forward(self, args: Any, kwargs: Any) -> list[Storage]:
        recorder = self.recorder
        output = self.model(*args, **kwargs)
        logits = _field(output, "logits")
        outputs = [recorder.storage_of(tensor) for tensor in tensors_in(output if logits is None else logits)]
        recorder.phase = "loss"
        loss = _usual_loss(output, recorder) if self.loss is None else self.loss(output)
        del output, logits
        if not isinstance(loss, torch.Tensor) or loss.numel() != 1 or not loss.requires_grad:
            raise InputError("the loss must be one number that depends on a parameter which requires a gradient")
        recorder.phase = "backward"
        with torch.autocast("cpu", enabled=False):
            loss.backward()
        return outputs


def _stand_in(tensor: Tensor, fake_mode: Any, rows: Any = None) -> Tensor:
    """Integers keep their values. `rows` are the samples to take of it."""
    if not tensor.is_floating_point():
        real = torch.zeros(tensor.shape, dtype=tensor.dtype) if tensor.is_meta else tensor.detach().cpu()
        return real.clone() if rows is None else real[rows]
    is_channels_last = (
        tensor.dim() == 4 and not tensor.is_contiguous() and tensor.is_contiguous(memory_format=torch.channels_last)
    )
    shape = tensor.shape if rows is None else [len(rows), *tensor.shape[1:]]
    with fake_mode:
        return torch.empty(
            shape,
            dtype=tensor.dtype,
            memory_format=torch.channels_last if is_channels_last else torch.contiguous_format,
        )


def _mark_gradients(parameters: list[Tensor], recorder: Recorder) -> None:
    for parameter in parameters:
        if parameter.grad is None:
            continue
        own = recorder.storage_of(parameter.grad)
        if own.role != "activation" or own.elements != parameter.numel():
            parameter.grad = parameter.grad.clone()
            own = recorder.storage_of(parameter.grad)
        own.role, own.owner = "gradient", recorder.storage_of(parameter)


def _sum_gradients_in_place(operators: list[Operator]) -> None:
    """Autograd adds up a shared parameter's gradients in place, unless the first is a view or it is being traced."""
    users: dict[Storage, list[Operator]] = {}
    for operator in operators:
        for storage in operator.uses:
            users.setdefault(storage, []).append(operator)
    for index, operator in reversed(list(enumerate(operators))):
        if operator.name != "add" or operator.starts_with_view or len(operator.uses) != 3:
            continue
        *parts, total = operator.uses
        if total.role != "gradient" or any(len(users[part]) != 2 or part.elements != total.elements for part in parts):
            continue
        for part in parts:
            writer = users[part][0]
            writer.uses = {total if storage is part else storage: mode for storage, mode in writer.uses.items()}
        del operators[index]
        for storage in users:
            if storage.freed_after is not None and storage.freed_after > index:
                storage.freed_after -= 1


def trace_step(model: Any, arguments: Any, loss: Loss, as_gpu: bool, batch: int, samples: int) -> Trace:
    """`arguments` hold `batch` samples, which are repeated or cut to make `samples`."""
    fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
    recorder = Recorder(fake_mode)
    state = {}
    for role, named in (("parameter", model.named_parameters()), ("buffer", model.named_buffers())):
        for name, tensor in named:
            state[f"model.{name}"] = _stand_in(tensor, fake_mode).requires_grad_(tensor.requires_grad)
            recorder.storage_of(state[f"model.{name}"], name=name, role=role)
    parameters = [state[f"model.{name}"] for name, _ in model.named_parameters()]

    def as_input(tensor: Tensor) -> Tensor:
        given = _stand_in(
            tensor, fake_mode, torch.arange(samples) % batch if tensor.dim() and len(tensor) == batch else None
        )
        recorder.storage_of(given, name="input", role="input")
        return given

    inputs = tree_map_only(torch.Tensor, as_input, arguments)
    differences: list[str] = []
    with ExitStack() as stack:
        # oneDNN would hide a recurrent layer's products.
        stack.callback(setattr, torch.backends.mkldnn, "enabled", torch.backends.mkldnn.enabled)
        torch.backends.mkldnn.enabled = False
        for context in (
            torch.random.fork_rng([]),
            torch.enable_grad(),
            _autocasting(),
            _following(model, recorder),
            _dispatching(as_gpu, differences),
            recorder,
        ):
            stack.enter_context(context)
        outputs = torch.func.functional_call(_Step(model, loss, recorder), state, inputs)
        _mark_gradients(parameters, recorder)
    _sum_gradients_in_place(recorder.operators)
    return Trace(
        recorder.operators,
        [recorder.storage_of(tensor) for tensor in parameters],
        outputs,
        recorder.doubtful,
        bool(differences),
    )
