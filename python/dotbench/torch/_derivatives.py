"""The gradient of each reduction, by element. A complex one follows PyTorch's convention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

import dotbench
from dotbench._frameworks import NARROW_TYPES, type_name
from dotbench._shapes import Shape
from dotbench.torch._operator import repeating


def widened(x: Tensor) -> Tensor:
    return x.float() if type_name(x.dtype) in NARROW_TYPES else x


def shape_of_terms(x: Tensor, y: Tensor | None) -> Shape:
    return tuple(x.shape if y is None else torch.broadcast_shapes(x.shape, y.shape))


def is_one(length: Any) -> bool:
    """A compiler takes a length that depends on the data for one that does not broadcast."""
    if isinstance(length, int):
        return length == 1
    from torch.fx.experimental.symbolic_shapes import guard_or_false

    return bool(guard_or_false(length == 1))


def repeated_axes(own: Sequence[int], shape: Sequence[int]) -> Shape:
    """Where broadcasting to `shape` repeats a tensor."""
    new = len(shape) - len(own)
    return tuple(
        d for d, n in enumerate(shape) if d < new or (is_one(own[d - new]) and not is_one(n))
    )


expand_exactly = repeating(
    lambda x, _, shapes: x.expand(shapes[1]),
    lambda g, _, shapes: dotbench.exact_sum(g, repeated_axes(*shapes), dtype=g.dtype).view(
        shapes[0]
    ),
)


@dataclass
class Pass:
    """A backward pass. `g` and `result` have kept their dimensions, and `shape` is the terms'."""

    exact: bool
    shape: Shape
    g: Tensor
    axes: Shape = ()
    ddof: int = 0
    result: Any = None

    def spread(self, x: Tensor) -> Tensor:
        """A view of x with an element for each term."""
        if self.exact and repeated_axes(x.shape, self.shape):
            return expand_exactly(x, None, (x.shape, self.shape))
        return x.expand(self.shape)

    def g_over_count(self) -> Tensor:
        count = 1
        for d in self.axes:
            count *= self.shape[d]
        # By a tensor, since on the GPU PyTorch multiplies by a number's rounded reciprocal.
        divisor = self.g.real.new_full((), count - self.ddof)
        return self.g / divisor.clamp(min=0)

    def unit(self, x: Tensor, norm: Tensor) -> Tensor:
        """A vector of zeros stays one."""
        return x / self.spread(norm.masked_fill(norm == 0, 1))

    def gather(self, operand: Tensor, factors: Sequence[Tensor]) -> Tensor:
        """The product of one or two factors, added up over the terms that share an element."""
        if axes := repeated_axes(operand.shape, self.shape):
            names = ("sum", "dot") if not self.exact else ("exact_sum", "exact_dot")
            function = getattr(dotbench, names[len(factors) - 1])
            factors = [self.spread(widened(each)) for each in factors]
            return function(*factors, axes, dtype=operand.dtype).view(operand.shape)
        if len(factors) == 1:
            return self.spread(factors[0].to(operand.dtype))
        first, second = (self.spread(each) for each in factors)
        return (first * second).to(operand.dtype)


def of_asum(p: Pass, x: Tensor) -> list[Tensor]:
    return [torch.complex(x.real.sign(), x.imag.sign()) if x.is_complex() else x.sign(), p.g]


def of_nrm2(p: Pass, x: Tensor) -> list[Tensor]:
    norm = p.result
    if norm.dtype != p.g.dtype:  # In 16 bits it is too coarse, and may have overflowed.
        norm = (dotbench.exact_nrm2 if p.exact else dotbench.nrm2)(x, p.axes, keepdims=True)
    return [p.unit(x, norm), p.g]


def of_var(p: Pass, x: Tensor) -> list[Tensor]:
    # The second step takes out the first mean's rounding, which may be large beside the spread.
    for _ in range(2):
        x = x - dotbench.mean(x, p.axes, keepdims=True)
    return [x, 2 * p.g_over_count()]


def of_cosine(p: Pass, x: Tensor, y: Tensor) -> list[Tensor]:
    """It is zero where either vector is."""
    x, y = p.spread(x), p.spread(y)
    x_norm, y_norm = (dotbench.nrm2(each, p.axes, keepdims=True) for each in (x, y))
    x, y = p.unit(x, x_norm), p.unit(y, y_norm)
    across = y - x * dotbench.dot(x, y, p.axes, keepdims=True)
    return [p.unit(across, x_norm), p.g.masked_fill(x_norm == 0, 0)]


# For each operand of each reduction, the factors of its gradient.
FACTORS: dict[str, list[Callable[..., Any]]] = {
    "dot": [lambda p, x, y: [y.conj(), p.g], lambda p, x, y: [x.conj(), p.g]],
    "dotc": [lambda p, x, y: [y, p.g.conj()], lambda p, x, y: [x, p.g]],
    "sum": [lambda p, x: [p.g]],
    "mean": [lambda p, x: [p.g_over_count()]],
    "asum": [of_asum],
    "nrm2": [of_nrm2],
    "var": [of_var],
    "cosine": [of_cosine, lambda p, x, y: of_cosine(p, y, x)],
    "sqdist": [
        lambda p, x, y: [widened(x) - widened(y), 2 * p.g],
        lambda p, x, y: [widened(y) - widened(x), 2 * p.g],
    ],
}
