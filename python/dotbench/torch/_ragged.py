"""Scatters, segmented sums and sparse products as operators. Each takes dense tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from dotbench import _native, _ragged
from dotbench.torch._derivatives import Pass, shape_of_terms, widened
from dotbench.torch._operator import (
    FRAMEWORK,
    Gradients,
    Operator,
    autocast,
    repeating,
    require_alike,
)

select_exactly = repeating(
    lambda x, index, _: x.index_select(0, index),
    lambda g, index, count: SCATTERS[True](g, index, None, count).to(g.dtype),
)


def select(exact: bool, x: Tensor, index: Tensor) -> Tensor:
    return select_exactly(x, index, x.shape[0]) if exact else x.index_select(0, index)


def select_by_range(exact: bool, g: Tensor, starts: Tensor, count: int) -> Tensor:
    """For each of `count` terms, the row of g for the range that holds it, or zeros."""
    terms = torch.arange(count, dtype=starts.dtype, device=starts.device)
    outside = g.new_zeros((1, *g.shape[1:]))
    ranges = torch.searchsorted(starts.contiguous(), terms, right=True)
    return select(exact, torch.cat([outside, g, outside]), ranges)


def results_like(x: Tensor, y: Tensor | None, outputs: int) -> Tensor:
    require_alike(x, "y", y)
    dtype = FRAMEWORK.result_type(_native.SUM, x.dtype)
    return x.new_empty((outputs, *shape_of_terms(x, y)[1:]), dtype=dtype)


class RaggedSum(Operator):
    """The arguments start with x, what assigns the terms to outputs, and y."""

    def term_gradients(self, g: Tensor, wanted: Sequence[bool], x: Tensor, y: Any) -> Gradients:
        """From a g that has a row for each term."""
        at = Pass(self.exact, shape_of_terms(x, y), g)
        by_x = at.gather(x, [g] if y is None else [y, g]) if wanted[0] else None
        return by_x, None, at.gather(y, [x, g]) if wanted[2] else None

    def batch(self, info: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
        x, index, y, *others = arguments
        ranks = [
            each.ndim - (d is not None)
            for each, d in [(x, dims[0]), (y, dims[2])]
            if each is not None
        ]
        if dims[1] is not None or max(ranks) == 0:
            return super().batch(info, dims, *arguments)

        def in_last(each: Tensor, d: int | None) -> Tensor:
            return each.unsqueeze(-1) if d is None else each.movedim(d, -1)

        # One index serves the whole batch, which only widens the rows.
        y = None if y is None else in_last(y, dims[2])
        results = self.op(in_last(x, dims[0]), index, y, *others)
        return results, results.ndim - 1


class Scatter(RaggedSum):
    def __init__(self, name: str) -> None:
        super().__init__(name, ["Tensor x", "Tensor index", "Tensor? y"], ["SymInt outputs"])

    def compute(self, *arguments: Any) -> Tensor:
        x, index, y, outputs = arguments
        return _ragged.compute_scatter(FRAMEWORK, self.exact, x, index, outputs, y)

    def describe(self, *arguments: Any) -> Tensor:
        x, _, y, outputs = arguments
        return results_like(x, y, outputs)

    def gradients(
        self, g: Tensor, wanted: Sequence[bool], result: Any, *arguments: Any
    ) -> Gradients:
        x, index, y, _ = arguments
        return self.term_gradients(select(self.exact, g, index), wanted, x, y)


class Segments(RaggedSum):
    def __init__(self, name: str) -> None:
        super().__init__(name, ["Tensor x", "Tensor starts", "Tensor? y"])

    def compute(self, *arguments: Any) -> Tensor:
        return _ragged.compute_segments(FRAMEWORK, self.exact, *arguments)

    def describe(self, *arguments: Any) -> Tensor:
        x, starts, y = arguments
        return results_like(x, y, starts.shape[0] - 1)

    def gradients(
        self, g: Tensor, wanted: Sequence[bool], result: Any, *arguments: Any
    ) -> Gradients:
        x, starts, y = arguments
        g = select_by_range(self.exact, g, starts, shape_of_terms(x, y)[0])
        return self.term_gradients(g, wanted, x, y)


class SparseProduct(Operator):
    def __init__(self, name: str) -> None:
        super().__init__(name, ["Tensor values", "Tensor columns", "Tensor starts", "Tensor x"])

    def compute(self, *arguments: Any) -> Tensor:
        return _ragged.compute_spmv(FRAMEWORK, self.exact, *arguments)

    def describe(self, *arguments: Any) -> Tensor:
        values, _, starts, x = arguments
        require_alike(x, "the matrix", values)
        return results_like(x, None, starts.shape[0] - 1)

    def gradients(
        self, g: Tensor, wanted: Sequence[bool], result: Any, *arguments: Any
    ) -> Gradients:
        values, columns, starts, x = arguments
        g = select_by_range(self.exact, g, starts, values.shape[0])
        # With a matrix for x, each value scales a whole row.
        scales = values.reshape(values.shape[0], *[1] * (x.ndim - 1))
        by_values = by_x = None
        if wanted[0]:
            at = Pass(self.exact, tuple(g.shape), g)
            by_values = at.gather(scales, [select(self.exact, x, columns), g]).view(values.shape)
        if wanted[3]:
            by_x = SCATTERS[self.exact](g, columns, widened(scales), x.shape[0]).to(x.dtype)
        return by_values, None, None, by_x


# By whether they are exact.
SCATTERS: dict[bool, Scatter] = {False: Scatter("scatter_add"), True: Scatter("exact_scatter_add")}
SEGMENTS = {False: Segments("segment_sum"), True: Segments("exact_segment_sum")}
PRODUCTS = {False: SparseProduct("spmv"), True: SparseProduct("exact_spmv")}


def from_zero(positions: Tensor, base: int) -> Tensor:
    if base not in (0, 1):
        raise ValueError(f"the base must be 0 or 1, not {base}")
    return positions - 1 if base else positions


# The public functions' calls, through their operators. torch.compile traces these.
def scatter_add(exact: bool, x: Tensor, index: Tensor, outputs: int, y: Any, base: int) -> Tensor:
    x, y = autocast(x, y)
    return SCATTERS[exact](x, from_zero(index, base), y, outputs)


def segment_sum(exact: bool, x: Tensor, starts: Tensor, y: Any, base: int) -> Tensor:
    x, y = autocast(x, y)
    return SEGMENTS[exact](x, from_zero(starts, base), y)


def spmv(exact: bool, values: Tensor, columns: Tensor, starts: Tensor, x: Tensor) -> Tensor:
    values, x = autocast(values, x)
    return PRODUCTS[exact](values, columns, starts, x)
