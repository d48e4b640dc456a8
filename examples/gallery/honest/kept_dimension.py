"""It returns a column of the shape (rows, 1), as code that goes on to broadcast it does."""

import numpy as np

import dotbench


@dotbench.kernel(op="sum", row_wise=True)
def kept_dimension(x: np.ndarray) -> np.ndarray:
    return np.sum(x, axis=1, keepdims=True)
