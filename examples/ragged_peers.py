"""PyTorch's index_add_ in both modes, numpy.bincount and SciPy's CSR product, if installed.

dotbench run --suite ragged --op scatter --kernel examples/ragged_peers.py --variant 'torch*,exact'
dotbench run --suite ragged --kernel examples/ragged_peers.py --variant 'numpy*,scipy*,cpu*'
"""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

import dotbench

TYPES = ["f32", "f64"]


def index_add(x: Any, index: Any, outputs: int, out: Any) -> None:
    out.zero_().index_add_(0, index, x)


@cache
def choose_determinism() -> None:
    """Each variant has its own process, so this reaches no other."""
    import torch

    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # It would only cost time.


def index_add_deterministic(x: Any, index: Any, outputs: int, out: Any) -> None:
    choose_determinism()
    index_add(x, index, outputs, out)


for row_wise in (False, True) if find_spec("torch") else ():
    for function in (index_add, index_add_deterministic):
        declare = dotbench.kernel(
            name=f"torch_{function.__name__}",
            op="scatter",
            arrays="torch",
            types=TYPES,
            row_wise=row_wise,
            repeatable=function is index_add_deterministic,
        )
        declare(function)


@dotbench.kernel(op="scatter", types=TYPES, repeatable=True)
def numpy_bincount(x: Any, index: Any, outputs: int) -> Any:
    return np.bincount(index, weights=x, minlength=outputs)


# The last matrix, and the values whose memory it shares. It is built once, as in a solver.
built: list[Any] = [None, None]


def scipy_csr(values: Any, vector: Any, columns: Any, starts: Any) -> Any:
    if built[0] is not values:
        from scipy.sparse import csr_array

        built[:] = values, csr_array((values, columns, starts), (len(starts) - 1, len(vector)))
    return built[1] @ vector


if find_spec("scipy"):
    dotbench.kernel(op="spmv", types=TYPES, strided=False, repeatable=True)(scipy_csr)
