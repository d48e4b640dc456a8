"""The public reductions."""

import operator
import sys
from typing import Any

from dotbench import _native
from dotbench._frameworks import Array, Call, framework_of
from dotbench._native import ASUM, COSINE, DOT, DOTC, MEAN, NRM2, SQDIST, SUM, VAR
from dotbench._pytorch import reduce_by_operator
from dotbench._shapes import Axis

# A variance's operation holds its ddof, in units of this.
DDOF = 256


def _reduce(
    operation: int, exact: bool, x: Array, y: Any, axis: Any, out: Any, keepdims: bool, dtype: Any
) -> Array:
    result: Array
    # torch.compile follows this function, and must not reach the compiled module. Python finds a
    # name in this submodule sooner than in torch itself.
    compiler = sys.modules.get("torch.compiler")
    if (
        compiler is not None
        and compiler.is_dynamo_compiling()
        and isinstance(x, sys.modules["torch"].Tensor)
    ):
        result = reduce_by_operator(Call(operation, exact, axis, keepdims, dtype), x, y, out)
        return result
    if out is None and dtype is None:
        result = _native.reduce_by_shortcut(operation, exact, x, y, axis, keepdims)
        if result is not None:
            return result
    framework = framework_of("x", x)
    if type(y) is not type(x) and _native.takes_y(operation):
        framework.require_own("y", y)
    result = framework.reduce(Call(operation, exact, axis, keepdims, dtype), x, y, out)
    return result


def dot(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The sum of x * y. It is not a matrix product.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOT, False, x, y, axis, out, keepdims, dtype)


def exact_dot(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`dot`, correctly rounded: neither the products nor the partial sums are rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOT, True, x, y, axis, out, keepdims, dtype)


def dotc(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The sum of conj(x) * y.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOTC, False, x, y, axis, out, keepdims, dtype)


def exact_dotc(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`dotc`, correctly rounded in each part.

    help(dotbench) describes the arguments.
    """
    return _reduce(DOTC, True, x, y, axis, out, keepdims, dtype)


def sum(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The sum of the elements.

    help(dotbench) describes the arguments.
    """
    return _reduce(SUM, False, x, None, axis, out, keepdims, dtype)


def exact_sum(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`sum`, correctly rounded: the same bits in any order, on any device.

    help(dotbench) describes the arguments.
    """
    return _reduce(SUM, True, x, None, axis, out, keepdims, dtype)


def mean(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`sum`, divided by the number of elements. With none it is NaN.

    help(dotbench) describes the arguments.
    """
    return _reduce(MEAN, False, x, None, axis, out, keepdims, dtype)


def exact_mean(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`mean`, correctly rounded: neither the sum nor the count is rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(MEAN, True, x, None, axis, out, keepdims, dtype)


def var_operation(ddof: int) -> int:
    """DOTBENCH_VAR_DDOF of the C interface."""
    if not 0 <= operator.index(ddof) < 2**23:
        raise ValueError(f"ddof is {ddof}, and must be from 0 to {2**23 - 1}")
    return VAR + DDOF * operator.index(ddof)


def var(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The variance of real numbers, as in NumPy: it divides by n - ddof. It is never negative.

    help(dotbench) describes the arguments.
    """
    return _reduce(var_operation(ddof), False, x, None, axis, out, keepdims, dtype)


def cosine(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The cosine of real x and y, within [-1, 1]. If either is zero throughout, it is 0.

    help(dotbench) describes the arguments.
    """
    return _reduce(COSINE, False, x, y, axis, out, keepdims, dtype)


def sqdist(
    x: Array,
    y: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The squared distance between real x and y: the sum of (x - y) ** 2.

    help(dotbench) describes the arguments.
    """
    return _reduce(SQDIST, False, x, y, axis, out, keepdims, dtype)


def asum(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The sum of the magnitudes, with |re| + |im| for a complex number. The result is real.

    help(dotbench) describes the arguments.
    """
    return _reduce(ASUM, False, x, None, axis, out, keepdims, dtype)


def exact_asum(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`asum`, correctly rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(ASUM, True, x, None, axis, out, keepdims, dtype)


def nrm2(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """The Euclidean norm. It overflows or underflows only if the norm itself does.

    help(dotbench) describes the arguments.
    """
    return _reduce(NRM2, False, x, None, axis, out, keepdims, dtype)


def exact_nrm2(
    x: Array,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
) -> Array:
    """`nrm2`, correctly rounded: only the root is rounded.

    help(dotbench) describes the arguments.
    """
    return _reduce(NRM2, True, x, None, axis, out, keepdims, dtype)
