"""Scatters, segmented sums and sparse products."""

import math
import operator
import sys
from typing import Any

from dotbench import _native
from dotbench._frameworks import Array, Framework, framework_of
from dotbench._shapes import Shape, broadcast

# `multiply`, hidden from torch.compile, once that is loaded.
uncompiled: list[Any] = []


def scatter_add(x: Array, index: Any, outputs: int, y: Any = None, *, base: int = 0) -> Array:
    """Adds x[i], or x[i] * y[i], to row index[i] - base of `outputs` rows of zeros.

    On a GPU, its bits may differ from run to run.
    """
    return scatter(False, x, index, outputs, y, base)


def exact_scatter_add(x: Array, index: Any, outputs: int, y: Any = None, *, base: int = 0) -> Array:
    """`scatter_add`, with each exact sum rounded once."""
    return scatter(True, x, index, outputs, y, base)


def segment_sum(x: Array, starts: Any, y: Any = None, *, base: int = 0) -> Array:
    """Row j is the sum of the rows of x, or of x * y, from starts[j] up to starts[j + 1].

    So `starts` has one more element than there are outputs. `base` is taken from each.
    """
    return segments(False, x, starts, y, base)


def exact_segment_sum(x: Array, starts: Any, y: Any = None, *, base: int = 0) -> Array:
    """`segment_sum`, with each exact sum rounded once."""
    return segments(True, x, starts, y, base)


def spmv(matrix: Any, x: Array) -> Array:
    """A CSR matrix of SciPy, PyTorch or CuPy, times a vector or a dense matrix."""
    return product(False, matrix, x)


def exact_spmv(matrix: Any, x: Array) -> Array:
    """`spmv`, with each exact sum rounded once."""
    return product(True, matrix, x)


def wait(result: Any) -> None:
    """Waits for the current stream of a result's GPU.

    Raises ValueError if a call since the last wait met a bad index or start, and so gave NaN.
    """
    framework = framework_of("the result", result)
    framework.hand_over(_native.wait, (), x=framework.empty(result, (), framework.dtype("float32")))


def operators_for(x: Any, *others: Any) -> Any:
    """The module of PyTorch's operators, if a call on these arrays needs one, or else None."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        return None
    if not all(each is None or isinstance(each, torch.Tensor) for each in others):
        return None
    if not torch.compiler.is_dynamo_compiling() and not framework_of("x", x).needs_operator(
        x, *others
    ):
        return None
    from dotbench.torch import _ragged

    return _ragged


def scatter(exact: bool, x: Array, index: Any, outputs: int, y: Any, base: int) -> Array:
    result: Array
    if (operators := operators_for(x, index, y)) is not None:
        result = operators.scatter_add(exact, x, index, outputs, y, base)
    else:
        result = compute_scatter(framework_of("x", x), exact, x, index, outputs, y, base)
    return result


def segments(exact: bool, x: Array, starts: Any, y: Any, base: int) -> Array:
    result: Array
    if (operators := operators_for(x, starts, y)) is not None:
        result = operators.segment_sum(exact, x, starts, y, base)
    else:
        result = compute_segments(framework_of("x", x), exact, x, starts, y, base)
    return result


def product(exact: bool, matrix: Any, x: Array) -> Array:
    # torch.compile takes no sparse tensors, and fails on the lists of one.
    compiler = sys.modules.get("torch._dynamo")
    if compiler is not None and not uncompiled:
        uncompiled.append(compiler.disable(multiply))
    result: Array = (uncompiled[0] if uncompiled else multiply)(exact, matrix, x)
    return result


def multiply(exact: bool, matrix: Any, x: Any) -> Any:
    framework = framework_of("x", x)
    lists = lists_of(matrix, x)
    if (operators := operators_for(x, *lists)) is not None:
        return operators.spmv(exact, *lists, x)
    return compute_spmv(framework, exact, *lists, x)


def lists_of(matrix: Any, x: Any) -> tuple[Any, Any, Any]:
    """The values, columns and starts of a matrix that can multiply x."""
    if getattr(matrix, "format", None) == "csr":
        lists = matrix.data, matrix.indices, matrix.indptr
    elif str(getattr(matrix, "layout", None)) == "torch.sparse_csr":
        lists = matrix.values(), matrix.col_indices(), matrix.crow_indices()
    else:
        raise TypeError(
            f"the matrix is a {type(matrix).__name__} that is not in CSR form. Convert it with "
            "tocsr() or to_sparse_csr()."
        )
    if matrix.ndim != 2 or x.ndim not in (1, 2) or x.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"a matrix of the shape {tuple(matrix.shape)} cannot multiply an x of the shape "
            f"{tuple(x.shape)}"
        )
    return lists


def compute_scatter(
    framework: Framework, exact: bool, x: Any, index: Any, outputs: int, y: Any, base: int = 0
) -> Any:
    require_list(framework, "index", index)
    if operator.index(outputs) < 0:
        raise ValueError(f"a call cannot have {outputs} outputs")
    x, y, row = as_rows(framework, x, y)
    return add(framework, (exact, base), (outputs, *row), x, y, index, None)


def compute_segments(
    framework: Framework, exact: bool, x: Any, starts: Any, y: Any, base: int = 0
) -> Any:
    require_list(framework, "starts", starts)
    x, y, row = as_rows(framework, x, y)
    shape = (max(starts.shape[0] - 1, 0), *row)
    return add(framework, (exact, base), shape, x, y, None, starts)


def compute_spmv(
    framework: Framework, exact: bool, values: Any, columns: Any, starts: Any, x: Any
) -> Any:
    framework.require_own("the matrix", values)
    x, _, row = as_rows(framework, x, None)
    return add(framework, (exact, 0), (starts.shape[0] - 1, *row), x, values, columns, starts)


def require_list(framework: Framework, name: str, array: Any) -> None:
    framework.require_own(name, array)
    if array.dtype not in framework.index_types:
        raise TypeError(f"{name} must be int32 or int64, not {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{name} must be a vector, but has the shape {tuple(array.shape)}")


def as_rows(framework: Framework, x: Any, y: Any) -> tuple[Any, Any, Shape]:
    """x and y as vectors or matrices of one shape, and the shape that a row had before."""
    shape = tuple(x.shape)
    if y is not None:
        framework.require_own("y", y)
        shape = broadcast(shape, y.shape)
    if not shape:
        raise ValueError("x must have a dimension along which its terms lie")
    if len(shape) > 2 or (y is not None and x.shape != y.shape):
        axes = tuple(range(1, len(shape)))
        x, y = (None if each is None else framework.in_rows(each, shape, axes) for each in (x, y))
    return x, y, shape[1:]


def add(
    framework: Framework,
    request: tuple[bool, int],
    shape: Shape,
    x: Any,
    y: Any,
    index: Any,
    starts: Any,
) -> Any:
    def workspace_bytes() -> int:
        width = math.prod(shape[1:])
        if starts is None:
            return _native.scatter_bytes(x.shape[0], shape[0], width)
        return _native.segment_bytes((x if index is None else y).shape[0], width)

    out = framework.empty(x, shape, framework.result_type(_native.SUM, x.dtype))
    space = framework.workspace(x, workspace_bytes)
    framework.hand_over(
        _native.add_ragged, request, x=x, y=y, index=index, starts=starts, out=out, workspace=space
    )
    return out
