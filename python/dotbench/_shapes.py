"""NumPy's rules for shapes and axes. A length may also be one of PyTorch's symbols."""

import operator
from collections.abc import Sequence
from typing import Any

Shape = tuple[int, ...]
Axis = int | Sequence[int] | None


def broadcast(x: Sequence[int], y: Sequence[int]) -> Shape:
    shape = []
    for d in range(-max(len(x), len(y)), 0):
        a, b = (x[d] if -d <= len(x) else 1), (y[d] if -d <= len(y) else 1)
        if a == 1:
            a = b
        elif b != 1 and a != b:
            raise ValueError(
                f"x has the shape {tuple(x)}, but y has the shape {tuple(y)}, and they do not "
                "broadcast"
            )
        shape.append(a)
    return tuple(shape)


def axes_of(axis: Any, rank: int) -> Shape:
    """The dimensions that a user's `axis` names, counted from 0, in ascending order."""
    if axis is None:
        return tuple(range(rank))
    axes = []
    for each in axis if isinstance(axis, (tuple, list)) else (axis,):
        number = operator.index(each)
        if not -rank <= number < rank:
            raise ValueError(f"the input has {rank} dimensions, so it has no axis {number}")
        axes.append(number % rank)
    ascending = tuple(d for d in range(rank) if d in axes)
    if len(ascending) != len(axes):
        raise ValueError(f"axis={axis} names a dimension twice")
    return ascending


def reduced(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> Shape:
    return tuple(1 if d in axes else n for d, n in enumerate(shape) if keepdims or d not in axes)
