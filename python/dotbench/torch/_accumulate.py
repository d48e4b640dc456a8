"""Adds rows to a tensor by index, so that each element, with its old value, is rounded once."""

import math
from typing import Any

import torch
from torch import Tensor

# From this many terms on, waiting for the GPU costs less than copying them.
MANY_TERMS = 1 << 22


def accumulated(base: Tensor, index: Tensor, terms: Tensor, alpha: Any = 1) -> Tensor:
    """base[index[i]] += alpha * terms[i], in a new tensor. Other rows keep their bits."""
    if 2 * len(index) < len(base):
        # Only the named rows are added to, each in the place of any one of its terms.
        index, numbers = index.long(), torch.arange(len(index), device=index.device)
        places = index.new_empty(len(base)).scatter_(0, index, numbers)[index]
        sums = added(base[index], places, terms, alpha)[places]
        return base.clone(memory_format=torch.contiguous_format).index_copy_(0, index, sums)
    named = base.new_zeros(len(base), dtype=torch.bool).index_fill_(0, index.long(), True)
    named = named.view(len(base), *[1] * (base.ndim - 1))
    return torch.where(named, added(base, index, terms, alpha), base).contiguous()


def added(base: Tensor | int, index: Tensor, terms: Tensor, alpha: Any = 1) -> Tensor:
    """The same, but no zero keeps its sign. A number stands for that many rows of zeros."""
    outputs, dtype = base if isinstance(base, int) else len(base), terms.dtype
    shape = (outputs, *terms.shape[1:])
    if math.prod(shape) == 0:
        return terms.new_empty(shape)
    index, terms, weights = scaled(index, terms, alpha)
    if isinstance(base, Tensor) and not is_known_to_be_zero(base, terms):
        old = as_matrix(base)
        index, terms = with_rows(index, terms, old)
        weights = None if weights is None else torch.cat([weights, torch.ones_like(old)])

    sums = exact_scatter_add(terms, index, outputs, weights)
    if dtype.is_complex:
        return torch.view_as_complex(sums.view(*shape, 2))
    return (sums if sums.dtype == dtype else narrowed(sums, index, terms, dtype)).view(shape)


def scaled(index: Tensor, terms: Tensor, alpha: Any) -> tuple[Tensor, Tensor, Tensor | None]:
    """The index, real terms and any weights, whose exact products add up to alpha * terms."""
    rows = as_matrix(terms)
    if alpha == 1:
        return index, rows, None
    if terms.element_size() == 2:  # A float holds the product of two 16-bit numbers.
        return index, rows.float() * terms.new_full((), alpha), None
    if not (terms.is_complex() and alpha.imag):
        return index, rows, rows.new_full((), alpha).expand(rows.shape)
    times_i = as_matrix(torch.complex(-terms.imag, terms.real))
    weights = torch.cat([torch.full_like(rows, part) for part in (alpha.real, alpha.imag)])
    return index.repeat(2), torch.cat([rows, times_i]), weights


def exact_scatter_add(terms: Tensor, index: Tensor, outputs: int, weights: Any = None) -> Tensor:
    return torch.ops.dotbench.exact_scatter_add(terms, index, weights, outputs)


def as_matrix(rows: Tensor) -> Tensor:
    if rows.is_complex():
        rows = torch.view_as_real(rows.resolve_conj())
    return rows if rows.ndim == 1 else rows.flatten(1)


def is_known_to_be_zero(base: Tensor, terms: Tensor) -> bool:
    if base.is_cuda and (terms.numel() < MANY_TERMS or torch.cuda.is_current_stream_capturing()):
        return False
    return not base.any()


def with_rows(index: Tensor, terms: Tensor, *tables: Tensor) -> tuple[Tensor, Tensor]:
    """Each table has one more term for every output."""
    every = torch.arange(len(tables[0]), dtype=index.dtype, device=index.device)
    return torch.cat([index, *[every] * len(tables)]), torch.cat([terms, *tables])


def narrowed(sums: Tensor, index: Tensor, terms: Tensor, dtype: Any) -> Tensor:
    """The floats in 16 bits. One that is a tie first moves a step toward the exact sum.

    A tie is even, and is the sum of two numbers of the terms' type. Any other even float may step
    either way, and still rounds as it did.
    """
    largest = torch.finfo(terms.dtype).max
    high = sums.clamp(-largest, largest).to(terms.dtype)
    index, terms = with_rows(index, terms, -high, (high - sums).to(terms.dtype))
    excess = exact_scatter_add(terms, index, len(sums))
    moves = (excess.abs() > 0) & (sums.view(torch.int32) % 2 == 0) & sums.isfinite()
    return torch.where(moves, sums.nextafter(excess * math.inf), sums).to(dtype)
