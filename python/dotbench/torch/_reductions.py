"""The reductions as operators, such as torch.ops.dotbench.dot(x, y, axis, keepdims, dtype)."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

import dotbench
from dotbench import _native, _shapes
from dotbench._frameworks import NARROW_TYPES, Call, type_name
from dotbench._reductions import DDOF
from dotbench.torch._derivatives import FACTORS, Pass, shape_of_terms, widened
from dotbench.torch._operator import FRAMEWORK, Gradients, Operator, autocast, require_alike


class Reduction(Operator):
    def __init__(self, name: str) -> None:
        self.kind = name.removeprefix("exact_")
        self.operation = getattr(_native, self.kind.upper())
        tensors = ["Tensor x", "Tensor y"][: len(FACTORS[self.kind])]
        others = ["int[1]? axis=None", "bool keepdims=False", "ScalarType? dtype=None"]
        super().__init__(name, tensors, [*others, "int ddof=0"] if name == "var" else others)

    def parse(self, arguments: Sequence[Any]) -> tuple[Call, Tensor, Any]:
        def call(
            axis: Any = None, keepdims: bool = False, dtype: Any = None, ddof: int = 0
        ) -> Call:
            return Call(self.operation + DDOF * ddof, self.exact, axis, keepdims, dtype)

        x, y = (*arguments[: self.tensor_count], None)[:2]
        return call(*arguments[self.tensor_count :]), x, y

    def compute(self, *arguments: Any) -> Tensor:
        return FRAMEWORK.compute(*self.parse(arguments), out=None)

    def describe(self, *arguments: Any) -> Tensor:
        call, x, y = self.parse(arguments)
        usual = FRAMEWORK.result_type(call.operation, x.dtype)
        require_alike(x, "y", y)
        whole = shape_of_terms(x, y)
        shape = _shapes.reduced(whole, _shapes.axes_of(call.axis, len(whole)), call.keepdims)
        return x.new_empty(shape, dtype=FRAMEWORK.chosen_type(call, x.dtype, None) or usual)

    def batch(self, info: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
        pairs = list(zip(arguments[: self.tensor_count], dims, strict=False))
        rank = max(each.ndim - (d is not None) for each, d in pairs)
        tensors = [
            each
            if d is None
            else each.movedim(d, 0).unflatten(0, (info.batch_size, *[1] * (rank + 1 - each.ndim)))
            for each, d in pairs
        ]
        axes = [d + 1 for d in _shapes.axes_of(self.parse(arguments)[0].axis, rank)]
        return self.op(*tensors, axes, *arguments[self.tensor_count + 1 :]), 0

    def reads(self) -> tuple[bool, bool]:
        return self.kind not in ("sum", "mean"), self.kind == "nrm2"

    def gradients(
        self, g: Tensor, wanted: Sequence[bool], result: Any, *arguments: Any
    ) -> Gradients:
        call, x, y = self.parse(arguments)
        shape = shape_of_terms(x, y)
        axes = _shapes.axes_of(call.axis, len(shape))
        kept = _shapes.reduced(shape, axes, keepdims=True)
        result = None if result is None else result.reshape(kept)
        at = Pass(self.exact, shape, widened(g).reshape(kept), axes, call.operation // DDOF, result)
        operands = arguments[: self.tensor_count]
        return [
            at.gather(operand, factors(at, *operands)) if is_wanted else None
            for operand, factors, is_wanted in zip(
                operands, FACTORS[self.kind], wanted, strict=True
            )
        ]


REDUCTIONS = [
    Reduction(name) for name in dotbench.__all__ if name.removeprefix("exact_") in FACTORS
]
BY_OPERATION = {(each.operation, each.exact): each for each in REDUCTIONS}


def reduce(call: Call, x: Tensor, y: Any, out: Any) -> Tensor:
    """A public function's call, through its operator. torch.compile traces this."""
    reduction = BY_OPERATION[call.operation % DDOF, call.exact]
    if reduction.tensor_count == 2 and not isinstance(y, Tensor):
        raise TypeError(f"x is a PyTorch array, but y is a {type(y).__name__}")
    x, y = autocast(x, y)
    rank = x.ndim if y is None else max(x.ndim, y.ndim)
    axes = None if call.axis is None else list(_shapes.axes_of(call.axis, rank))
    dtype = call.dtype if call.dtype is None else FRAMEWORK.as_dtype(call.dtype)
    if dtype is None and out is not None and type_name(out.dtype) in NARROW_TYPES:
        dtype = out.dtype
    ddof = [call.operation // DDOF] if reduction.kind == "var" else []
    result = reduction(*(x, y)[: reduction.tensor_count], axes, bool(call.keepdims), dtype, *ddof)
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out must have the shape {tuple(result.shape)}, not {tuple(out.shape)}")
    if out.device != result.device:
        raise ValueError(f"x is on {result.device}, but out is on {out.device}")
    if out.dtype != result.dtype:
        raise TypeError(f"out must be {result.dtype}, not {out.dtype}")
    return out.copy_(result)
