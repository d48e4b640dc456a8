"""Dots, sums and norms of NumPy, PyTorch, CuPy and JAX arrays, on the CPU or an NVIDIA GPU.

The `exact_` functions round the exact result once, so its bits depend on nothing but the values.

All of them take these arguments:

x, y
    Arrays of one framework, device and type, with any strides. They broadcast. The type is float16,
    bfloat16, float32, float64, complex64 or complex128.
axis
    The dimension to reduce, a tuple of them, or None for all. Negative ones count from the last.
out
    A contiguous array to fill and return. JAX takes none.
keepdims
    Whether each reduced dimension stays, with the length 1.
dtype
    float16 or bfloat16, in place of a float32 result. An `exact_` result is still rounded once.

The result is an array of the same framework and device. 16-bit inputs give float32. For PyTorch and
CuPy, the work is queued on the current stream.

`scatter_add`, `segment_sum` and `spmv` add terms into many outputs, and have their own arguments.

`kernel` enters your own function in the benchmark, `check` tries it on edge cases, and `bench`
checks and times it on your shapes. `explain` and `testing.assert_correct` say whether a result
is rounding or a mistake.
"""

from importlib.util import find_spec as _find_spec

if _find_spec("dotbench._native") is None:
    raise ImportError(
        "this copy of dotbench has no compiled module. Install it with pip, where Python's headers "
        "and nanobind are at hand, or run a checkout's build/dotbench-python."
    )

from dotbench import testing
from dotbench._bench import bench
from dotbench._check import check
from dotbench._explain import explain
from dotbench._kernel import kernel
from dotbench._ragged import (
    exact_scatter_add,
    exact_segment_sum,
    exact_spmv,
    scatter_add,
    segment_sum,
    spmv,
    wait,
)
from dotbench._reductions import (
    asum,
    cosine,
    dot,
    dotc,
    exact_asum,
    exact_dot,
    exact_dotc,
    exact_mean,
    exact_nrm2,
    exact_sum,
    mean,
    nrm2,
    sqdist,
    sum,
    var,
)

__all__ = [
    "asum",
    "bench",
    "check",
    "cosine",
    "dot",
    "dotc",
    "exact_asum",
    "exact_dot",
    "exact_dotc",
    "exact_mean",
    "exact_nrm2",
    "exact_scatter_add",
    "exact_segment_sum",
    "exact_spmv",
    "exact_sum",
    "explain",
    "kernel",
    "mean",
    "nrm2",
    "scatter_add",
    "segment_sum",
    "spmv",
    "sqdist",
    "sum",
    "testing",
    "var",
    "wait",
]
