"""dotbench's functions as PyTorch operators, and `exact()`, which serves PyTorch's own sums.

A call that needs an operator imports this by itself. Import it yourself to use `exact()`, or before
you load a saved program that holds one of `torch.ops.dotbench`.
"""

from dotbench.torch import _ragged, _reductions  # noqa: F401  They register the operators.
from dotbench.torch._exact import exact

__all__ = ["exact"]
