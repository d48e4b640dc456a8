"""PyTorch's operations that `exact()` serves, each with the arguments of its ATen schema.

A function returns a new tensor. It raises Declined to leave a call to PyTorch, which it must do
for any bad arguments that would not make it fail. Indices are checked by PyTorch's own lookups.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from dotbench._frameworks import NARROW_TYPES, type_name
from dotbench.torch._accumulate import accumulated, added

ours = torch.ops.dotbench
TYPES = (*NARROW_TYPES, "float32", "float64", "complex64", "complex128")


class Declined(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise Declined


def require_alike(x: Tensor, *others: Tensor) -> None:
    require(type_name(x.dtype) in TYPES)
    require(all(each.dtype == x.dtype and each.device == x.device for each in others))


def is_servable(argument: Any) -> bool:
    if not isinstance(argument, Tensor):
        return True
    is_dense = argument.layout == torch.strided and not argument.is_nested
    return bool(is_dense and (argument.is_cpu or argument.is_cuda))


def reduced(op: Any, x: Tensor, dim: Sequence[int] | None, keepdim: bool, dtype: Any) -> Tensor:
    """As in PyTorch, x is first converted to `dtype`, and no `dim` means all of them."""
    dtype = dtype or x.dtype
    require(type_name(dtype) in TYPES)
    if dtype != torch.float32 or type_name(x.dtype) not in NARROW_TYPES:
        x = x.to(dtype)
    if x.ndim == 0 and list(dim or ()) in ([0], [-1]):
        dim = None
    return op(x, dim or None, keepdim, dtype if type_name(dtype) in NARROW_TYPES else None)


def sum(x: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return reduced(ours.exact_sum, x, dim, keepdim, dtype)


def mean(x: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return reduced(ours.exact_mean, x, dim, keepdim, dtype)


def norm(
    x: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    require(p in (None, 1, 2) and type_name(x.dtype) in TYPES)
    if dtype is not None:
        require(torch.promote_types(x.dtype, dtype) == dtype and dtype.is_complex == x.is_complex())
    if p == 1 and x.is_complex():  # PyTorch's moduli would differ between devices.
        moduli = ours.exact_nrm2(x.to(dtype or x.dtype).unsqueeze(-1), [-1])
        return reduced(ours.exact_sum, moduli, dim, keepdim, None)
    return reduced(ours.exact_asum if p == 1 else ours.exact_nrm2, x, dim, keepdim, dtype)


def each_norm(tensors: Sequence[Tensor], ord: Any = 2, dtype: Any = None) -> list[Tensor]:
    require(tensors)
    return [norm(each, ord, dtype=dtype) for each in tensors]


def dot(x: Tensor, y: Tensor, op: Any = None) -> Tensor:
    require_alike(x, y)
    require(x.ndim == 1 and x.shape == y.shape)
    return (op or ours.exact_dot)(x, y, None, False, x.dtype)


def places(shape: Sequence[int], like: Tensor) -> Tensor:
    """Each element's row-major position."""
    count = math.prod(shape)
    dtype = torch.int32 if count < 2**31 else torch.int64
    return torch.arange(count, dtype=dtype, device=like.device).view(shape)


def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    require_alike(x, source)
    require(x.ndim == source.ndim and index.ndim <= 1 and index.device == x.device)
    require(not torch.finfo(x.dtype).max < abs(alpha) < math.inf)
    base, terms = (torch.atleast_1d(each).movedim(dim, 0) for each in (x, source))
    require(terms.shape == (index.numel(), *base.shape[1:]))
    rows = places(base.shape[:1], x).index_select(0, index.reshape(-1))
    return accumulated(base, rows, terms, alpha).movedim(0, dim).reshape(x.shape).contiguous()


def scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    require_alike(x, source)
    require(x.ndim == source.ndim == index.ndim and index.device == x.device)
    if index.numel() == 0:
        return index_add(x, dim, places([0], x), x.narrow(dim, 0, 0))
    terms = source[tuple(slice(n) for n in index.shape)]
    require(terms.shape == index.shape)
    others = [d for d in range(x.ndim) if d != dim % x.ndim]
    if others and all(index.stride(d) == 0 and index.shape[d] == x.shape[d] for d in others):
        # An expanded index adds whole slices.
        return index_add(x, dim, index.as_strided([index.size(dim)], [index.stride(dim)]), terms)
    positions = places(x.shape, x).gather(dim, index)
    return accumulated(x.reshape(-1), positions.reshape(-1), terms.reshape(-1)).view(x.shape)


def index_put(
    x: Tensor, indices: Any, values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Tensor:
    require(accumulate)
    if values.ndim == 0:
        values = values.to(x.device)
    require_alike(x, values)
    masks = (torch.bool, torch.uint8)
    used = 0
    for each in indices:
        used += each.ndim if each is not None and each.dtype in masks else 1
    # The dimensions after the indexed ones are rows, which are added whole.
    rows, row = torch.ops.aten.index(places(x.shape[:used], x), indices), x.shape[used:]
    terms = values.expand((*rows.shape, *row))
    base = x.reshape(math.prod(x.shape[:used]), *row)
    result = accumulated(base, rows.reshape(-1), terms.reshape(rows.numel(), *row)).view(x.shape)
    return result if x.is_contiguous() else torch.empty_like(x).copy_(result)


def embedding_gradient(g: Tensor, index: Tensor, count: int, padding: int, scales: bool) -> Tensor:
    require_alike(g)
    rows = places([count], g).index_select(0, index.reshape(-1))
    result = added(count, rows, g.reshape(len(rows), g.shape[-1]))
    if scales:
        uses = torch.zeros_like(places([count], g)).index_add_(0, rows, torch.ones_like(rows))
        wide = torch.promote_types(g.dtype, torch.float32)
        result = (result.to(wide) / uses.clamp(min=1)[:, None]).to(g.dtype)
    if padding >= 0:
        result[padding] = 0
    return result


def divisor_on_gpu(x: Any, divisor: Any) -> Tensor | None:
    """On the GPU, PyTorch multiplies by a number's rounded reciprocal, as in a mean's gradient.

    With the number in a tensor there, it divides, as it does on the CPU.
    """
    if not (isinstance(x, Tensor) and x.is_cuda and x.dtype in (torch.float32, torch.float64)):
        return None
    if isinstance(divisor, Tensor) and divisor.is_cpu and divisor.ndim == 0 and x.ndim > 0:
        divisor = divisor.item()
    if isinstance(divisor, int | float) and abs(divisor) <= torch.finfo(x.dtype).max:
        return torch.full((), divisor, dtype=x.dtype, device=x.device)
    return None


SERVED: dict[str, Callable[..., Any]] = {
    "sum": sum,
    "mean": mean,
    "dot": dot,
    "vdot": lambda x, y: dot(x, y, ours.exact_dotc),
    "norm": norm,
    "linalg_vector_norm": norm,
    "_foreach_norm": each_norm,
    "index_add": index_add,
    "scatter_add": scatter_add,
    "index_put": index_put,
    "embedding_dense_backward": embedding_gradient,
}
