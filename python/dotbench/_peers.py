"""The frameworks' own functions, which a user's kernel is timed beside."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dotbench import _kernel
from dotbench._operations import operations, real_types

Functions = dict[str, Callable[..., Any]]


def _functions_of(xp: Any) -> Functions:
    """Each works along the last axis, of a vector or of a matrix."""

    def dot(x: Any, y: Any) -> Any:
        return x @ y if y.ndim == 1 else xp.einsum("ij,ij->i", x, y)

    def softmax(x: Any) -> Any:
        wide = x.astype(xp.promote_types(x.dtype, "float32"), copy=False)
        terms = xp.exp(wide - wide.max(-1, keepdims=True))
        return (terms / terms.sum(-1, keepdims=True)).astype(x.dtype, copy=False)

    def rms_norm(x: Any, y: Any, eps: float) -> Any:
        wide = x.astype(xp.promote_types(x.dtype, "float32"), copy=False)
        root = xp.sqrt((wide * wide).mean(-1, keepdims=True) + eps)
        return (wide / root * y).astype(x.dtype, copy=False)

    return {
        "dot": dot,
        "sum": lambda x: x.sum(-1),
        "asum": lambda x: xp.linalg.norm(x, 1, -1),
        "nrm2": lambda x: xp.linalg.norm(x, 2, -1),
        "mean": lambda x: x.mean(-1),
        "var": lambda x: x.var(-1),
        "cosine": lambda x, y: dot(x, y) / (xp.linalg.norm(x, 2, -1) * xp.linalg.norm(y, 2, -1)),
        "sqdist": lambda x, y: ((x - y) ** 2).sum(-1),
        "softmax": softmax,
        "rms_norm": rms_norm,
    }


def _ragged_functions_of(torch: Any) -> Functions:
    return {
        "scatter": lambda x, index, outputs: x.new_zeros(outputs, *x.shape[1:]).index_add_(
            0, index, x
        ),
        "segments": lambda x, starts: torch.segment_reduce(x, "sum", offsets=starts, unsafe=True),
        "spmv": lambda x, y, index, starts: (
            torch.sparse_csr_tensor(
                starts, index, x, (len(starts) - 1, len(y)), check_invariants=False
            )
            @ y
        ),
    }


def functions_of(arrays: str) -> Functions:
    module = importlib.import_module(arrays)
    if arrays == "jax":
        own = _functions_of(module.numpy) | {"softmax": module.nn.softmax}
        return {op: module.jit(function) for op, function in own.items()}
    if arrays != "torch":
        return _functions_of(module)
    return (
        _functions_of(module)
        | _ragged_functions_of(module)
        | {
            "var": lambda x: x.var(-1, correction=0),
            "cosine": lambda x, y: module.cosine_similarity(x, y, -1),
            "softmax": lambda x: x.softmax(-1),
            "rms_norm": lambda x, y, eps: module.nn.functional.rms_norm(x, y.shape, y, eps),
        }
    )


@dataclass
class OwnFunction:
    """It goes to the worker by name, and imports its framework there."""

    arrays: str
    op: str

    @cached_property
    def function(self) -> Callable[..., Any]:
        return functions_of(self.arrays)[self.op]

    def __call__(self, *operands: Any) -> Any:
        return self.function(*operands)


def _peers(arrays: str, op: str, **options: Any) -> list[_kernel.Declaration]:
    # None of their norms scales its elements.
    made = _kernel.declarations(
        OwnFunction(arrays, op), arrays=arrays, op=op, unscaled=True, **options
    )
    return [replace(each, is_peer=True) for each in made]


def peer_of(kernel: _kernel.Declaration) -> list[_kernel.Declaration]:
    """The same operation on the same arrays, if their framework has it."""
    is_plain_torch = kernel.arrays == "torch" and not kernel.with_y and not kernel.any_base
    if kernel.op not in _functions_of(None) | (
        _ragged_functions_of(None) if is_plain_torch else {}
    ):
        return []
    return _peers(
        kernel.arrays,
        kernel.op,
        name=kernel.arrays + "_own" * (kernel.name == kernel.arrays),
        types=[kernel.type],
        device=kernel.device,
        row_wise=kernel.row_wise,
        shared_y=kernel.shared_y,
    )


def pytorch_on_rows() -> list[_kernel.Declaration]:
    """What `dotbench run` ranks a softmax or an RMS norm beside, since it has none of its own."""
    return [
        peer
        for op, stated in operations().items()
        if stated.gives_rows
        for name, device in [("pytorch", "gpu"), ("cpu_pytorch", "cpu")]
        for peer in _peers("torch", op, name=name, types=real_types(), device=device, strided=True)
    ]
