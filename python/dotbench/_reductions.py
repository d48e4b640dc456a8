"""The public reductions."""

from typing import TypeVar

from dotbench._frameworks import shortcut
from dotbench._native import ASUM, DOT, DOTC, MEAN, NRM2, SUM

Array = TypeVar("Array")

_reduce = shortcut.reduce


def dot(x: Array, y: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The sum of x * y, over two arrays of one shape. It is not a matrix product.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOT, False, x, y, axis, out)


def exact_dot(x: Array, y: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`dot`, correctly rounded: neither the products nor the partial sums are rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOT, True, x, y, axis, out)


def dotc(x: Array, y: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The sum of conj(x) * y, over two arrays of one shape.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOTC, False, x, y, axis, out)


def exact_dotc(x: Array, y: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`dotc`, correctly rounded in each part.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOTC, True, x, y, axis, out)


def sum(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The sum of the elements.

    help(dotbench) describes the arguments.
    """
    return _reduce(SUM, False, x, None, axis, out)


def exact_sum(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`sum`, correctly rounded: the same bits in any order, on any device.

    help(dotbench) describes the arguments.
    """
    return _reduce(SUM, True, x, None, axis, out)


def mean(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`sum`, divided by the number of elements. With none it is NaN.

    help(dotbench) describes the arguments.
    """
    return _reduce(MEAN, False, x, None, axis, out)


def asum(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The sum of the magnitudes, with |re| + |im| for a complex number. The result is real.

    help(dotbench) describes the arguments.
    """
    return _reduce(ASUM, False, x, None, axis, out)


def exact_asum(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`asum`, correctly rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(ASUM, True, x, None, axis, out)


def nrm2(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The Euclidean norm. It overflows or underflows only if the norm itself does.

    help(dotbench) describes the arguments.
    """
    return _reduce(NRM2, False, x, None, axis, out)


def exact_nrm2(x: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """`nrm2`, correctly rounded: only the root is rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(NRM2, True, x, None, axis, out)
