"""What torch.compile must not trace into. Importing this loads the compiler, which is slow."""

from typing import Any

import torch
from torch import Tensor

from dotbench.torch import _operator


def call(name: str, *arguments: Any) -> Tensor:
    return _operator.OPERATORS[name].call_transformed(*arguments)


def is_in_forward_mode() -> bool:
    """Traced, this would keep its first value for a whole graph."""
    return _operator.is_in_forward_mode()


torch.compiler.allow_in_graph(call)
torch.compiler.assume_constant_result(is_in_forward_mode)
