"""From PyTorch's operators to dagcast's kernels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import torch

Tensor = Any


@dataclass(frozen=True)
class Invocation:
    """One call of an operator. `arguments` are by name, and `inputs` and `outputs` are all their tensors."""

    name: str
    arguments: dict[str, Any]
    inputs: list[Tensor]
    outputs: list[Tensor]
    result: Any
    is_backward: bool
    has_parameter: bool


@dataclass(frozen=True)
class Kernel:
    """With no `reads` or `writes`, it has those of the whole operator."""

    name: str
    shape: Sequence[int | Fraction]
    reads: Sequence[Tensor] | None = None
    writes: Sequence[Tensor] | None = None


def _plane(sides: Sequence[int]) -> tuple[int, int]:
    return math.prod(sides[:-1]), sides[-1] if sides else 1


def _product(call: Invocation) -> list[Kernel]:
    left, right = call.inputs[-2:]
    if left.dim() == 3:
        return [Kernel("matmul_forward", [*left.shape[:2], right.shape[2], left.shape[2]])]
    depth = left.shape[-1]
    rows, columns = left.numel() // depth, right.numel() // depth
    if not call.is_backward:
        return [Kernel("dense_forward", [rows, columns, depth])]
    # The shape is always that of the forward product.
    return [
        Kernel("dense_backward", [rows, depth, columns])
        if call.has_parameter
        else Kernel("dense_weights", [depth, rows, columns])
    ]


def _grouped_product(call: Invocation) -> list[Kernel]:
    left, right = call.inputs[:2]
    if right.dim() == 2:
        return [Kernel("experts_weights", [left.shape[-1], left.shape[-2], right.shape[1], call.outputs[0].shape[0]])]
    rows, (experts, depth, columns) = left.numel() // left.shape[-1], right.shape
    return [
        Kernel("experts_backward", [rows, depth, columns, experts])
        if call.is_backward
        else Kernel("experts_forward", [rows, columns, depth, experts])
    ]


# A transposed convolution is the backward pass of the convolution from its output to its input.
def _convolution(call: Invocation) -> list[Kernel]:
    given, weight, gradient = call.arguments["input"], call.arguments["weight"], call.arguments.get("grad_output")
    made = call.outputs[0] if gradient is None else gradient
    wide, narrow = (made, given) if call.arguments["transposed"] else (given, made)
    shape = [
        *wide.shape[:2],
        *_plane(wide.shape[2:]),
        narrow.shape[1],
        *_plane(weight.shape[2:]),
        *_plane(narrow.shape[2:]),
        call.arguments["groups"],
    ]
    there, back = (
        ("conv_backward", "conv_forward") if call.arguments["transposed"] else ("conv_forward", "conv_backward")
    )
    if gradient is None:
        return [Kernel(there, shape)]
    wanted = [
        tensor if is_wanted else None
        for tensor, is_wanted in zip(call.result, call.arguments["output_mask"], strict=True)
    ]
    of_weights = [tensor for tensor in wanted[1:] if tensor is not None]
    kernels = [Kernel(back, shape, [gradient, weight], wanted[:1])] if wanted[0] is not None else []
    return kernels + ([Kernel("conv_weights", shape, [gradient, given], of_weights)] if of_weights else [])


def _way(call: Invocation) -> str:
    return "backward" if "backward" in call.name else "forward"


def _attention(call: Invocation) -> list[Kernel]:
    queries, keys, values = (call.arguments[name] for name in ("query", "key", "value"))
    features = (keys.shape[3] + values.shape[3]) // 2
    mask = 2 if call.arguments.get("is_causal") else 1
    return [Kernel(f"attention_{_way(call)}", [*queries.shape[:3], features, keys.shape[2], keys.shape[1], mask])]


def _batch_norm(call: Invocation) -> list[Kernel]:
    given = call.arguments["input"]
    return [Kernel(f"batchnorm_{_way(call)}", [*given.shape[:2], math.prod(given.shape[2:])])]


def _by_row(family: str) -> Callable[[Invocation], list[Kernel]]:
    def kernels(call: Invocation) -> list[Kernel]:
        given, sides = call.inputs[0], call.arguments.get("normalized_shape")
        columns = math.prod(sides) if sides else (given.shape[call.arguments["dim"]] if given.dim() else 1)
        return [Kernel(f"{family}_{_way(call)}", [given.numel() // columns, columns])]

    return kernels


def _pool(call: Invocation) -> list[Kernel]:
    given, made = call.arguments["self"], call.arguments.get("grad_output", call.outputs[0])
    usual = [math.ceil(side / outputs) for side, outputs in zip(given.shape[-2:], made.shape[-2:], strict=True)]
    window = list(call.arguments.get("kernel_size", usual))
    shape = [math.prod(given.shape[:-3]), *given.shape[-3:], window[0], window[-1], *made.shape[-2:]]
    return [Kernel(f"{'max' if 'max' in call.name else 'avg'}pool_{_way(call)}", shape)]


def _embedding(call: Invocation) -> list[Kernel]:
    table = call.outputs[0] if "backward" in call.name else call.arguments["weight"]
    name = "embedding_weights" if "backward" in call.name else "embedding_forward"
    return [Kernel(name, [call.arguments["indices"].numel(), table.shape[1], table.shape[0]])]


def _per_element(name: str) -> Callable[[Invocation], list[Kernel]]:
    return lambda call: [Kernel(name, [call.outputs[0].numel()])]


_KERNELS: dict[str, Callable[[Invocation], list[Kernel]]] = {
    name: kernels
    for names, kernels in (
        ("mm addmm addmm_ bmm baddbmm baddbmm_ mv addmv _addmm_activation", _product),
        ("_grouped_mm", _grouped_product),
        ("convolution convolution_backward", _convolution),
        (
            "_scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_flash_attention_for_cpu_backward",
            _attention,
        ),
        ("native_batch_norm native_batch_norm_backward _native_batch_norm_legit", _batch_norm),
        ("native_layer_norm native_layer_norm_backward", _by_row("layernorm")),
        ("_fused_rms_norm _fused_rms_norm_backward", _by_row("rmsnorm")),
        ("_softmax _safe_softmax _log_softmax _softmax_backward_data _log_softmax_backward_data", _by_row("softmax")),
        ("max_pool2d_with_indices max_pool2d_with_indices_backward avg_pool2d avg_pool2d_backward", _pool),
        ("_adaptive_avg_pool2d _adaptive_avg_pool2d_backward", _pool),
        ("embedding embedding_dense_backward", _embedding),
        ("relu relu_", _per_element("relu_forward")),
        ("threshold_backward", _per_element("relu_backward")),
        ("gelu gelu_ silu silu_", _per_element("gelu_forward")),
        ("gelu_backward silu_backward", _per_element("gelu_backward")),
        ("native_dropout bernoulli_", _per_element("dropout_forward")),
        ("native_dropout_backward", _per_element("dropout_backward")),
    )
    for name in names.split()
}
# These read no more of a large input than they write, or no more than its shape.
_PICKS = {"index", "index_select", "gather", "nll_loss_forward", "nll_loss2d_forward"}
_NEEDS_ONLY_SHAPES = (
    "_like",
    "fill_",
    "zero_",
    "new_zeros",
    "new_ones",
    "new_full",
    "nll_loss_backward",
    "nll_loss2d_backward",
)


def _bytes_of(tensor: Tensor) -> int:
    """An expanded tensor is read only once."""
    return int(
        math.prod(side for side, stride in zip(tensor.shape, tensor.stride(), strict=True) if stride > 0)
        * tensor.element_size()
    )


def precision_of(tensors: Sequence[Tensor]) -> Any:
    return next((tensor.dtype for tensor in tensors if tensor.is_floating_point()), None)


def _by_bytes(call: Invocation) -> Kernel:
    written = sum(map(_bytes_of, call.outputs))
    read = 0 if call.name.endswith(_NEEDS_ONLY_SHAPES) else sum(map(_bytes_of, call.inputs))
    if call.name in _PICKS:
        read = written
    element_bytes = (precision_of(call.outputs + call.inputs) or torch.float32).itemsize
    tensors = [tensor for tensor in call.inputs + call.outputs if tensor.numel() > 1]
    is_in_step = all(tensor.shape == tensors[0].shape and tensor.stride() == tensors[0].stride() for tensor in tensors)
    is_reduction = call.name in ("sum", "mean", "cat")
    return Kernel(
        "elementwise_forward" if is_in_step or is_reduction else "permute_forward",
        [Fraction(read + written, 2 * element_bytes)],
    )


def kernels_of(call: Invocation) -> list[Kernel]:
    return _KERNELS[call.name](call) if call.name in _KERNELS else [_by_bytes(call)]


def hides_products(name: str) -> bool:
    """Whether an operator that is costed by its bytes alone may be limited by its arithmetic."""
    words = (
        "mm",
        "matmul",
        "conv_",
        "convolution",
        "attention",
        "rnn",
        "lstm",
        "linalg",
        "fft",
        "linear",
        "cdist",
        "sort",
    )
    return name not in _KERNELS and any(word in name for word in words) and "bilinear2d" not in name
