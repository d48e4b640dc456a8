"""Registers an operator with torch.library, and gives it derivatives under every transform."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from dotbench._frameworks import NARROW_TYPES, type_name
from dotbench._pytorch import PyTorch

FRAMEWORK = PyTorch(torch)
LIBRARY = torch.library.Library("dotbench", "DEF")
OPERATORS: dict[str, "Operator"] = {}

# One for each tensor among an operator's arguments.
Gradients = Sequence[Tensor | None]


class Operator(ABC):
    """Each method takes the schema's arguments, in which the tensors come first.

    PyTorch leaves out the last arguments if they have their defaults.
    """

    def __init__(self, name: str, tensors: Sequence[str], others: Sequence[str] = ()) -> None:
        self.name, self.tensor_count = name, len(tensors)
        self.exact = name.startswith("exact_")
        schema = f"{name}({', '.join([*tensors, *others])}) -> Tensor"
        LIBRARY.define(schema, tags=[torch.Tag.pt2_compliant_tag])
        self.op = op = getattr(torch.ops.dotbench, name).default
        LIBRARY.impl(name, self.compute, "CompositeExplicitAutograd")
        torch.library.register_fake(op, self.describe, lib=LIBRARY)
        torch.library.register_vmap(op, self.batch, lib=LIBRARY)
        torch.library.register_autograd(op, self.backward, setup_context=self.save, lib=LIBRARY)
        self.function = function_of(self)
        OPERATORS[name] = self

    @abstractmethod
    def compute(self, *arguments: Any) -> Tensor:
        """The result, for tensors in memory."""

    @abstractmethod
    def describe(self, *arguments: Any) -> Tensor:
        """An empty tensor like the result, for fake and meta tensors."""

    @abstractmethod
    def gradients(
        self, g: Tensor, wanted: Sequence[bool], result: Any, *arguments: Any
    ) -> Gradients:
        """From the result's gradient g, in operations that have derivatives themselves."""

    def batch(self, info: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
        """The results for a batch, which lies along `dims`. This default makes a call for each."""
        pairs = list(zip(arguments, dims, strict=True))
        if info.batch_size == 0:
            like = self.describe(*(stand_in(each, d) for each, d in pairs))
            return like.new_empty((0, *like.shape)), 0
        results = [
            self.op(*(each.select(d, i) if isinstance(d, int) else each for each, d in pairs))
            for i in range(info.batch_size)
        ]
        return torch.stack(results), 0

    def reads(self) -> tuple[bool, bool]:
        """Whether the gradients need the inputs' values, and whether they need the result's."""
        return True, False

    def __call__(self, *arguments: Any) -> Tensor:
        if not torch.compiler.is_dynamo_compiling():
            return self.call_transformed(is_in_forward_mode(), *arguments)
        from dotbench.torch import _untraced

        in_forward_mode = _untraced.is_in_forward_mode()
        if in_forward_mode or torch._C._are_functorch_transforms_active():
            return _untraced.call(self.name, in_forward_mode, *arguments)
        return self.op(*arguments)

    def call_transformed(self, in_forward_mode: bool, *arguments: Any) -> Tensor:
        # The gradients of torch.library serve neither of these.
        if not (in_forward_mode or is_in_func_grad()):
            return self.op(*arguments)
        count = self.tensor_count
        return self.function.apply(Opaque(arguments[count:]), *arguments[:count])

    def save(self, ctx: Any, inputs: Sequence[Any], output: Tensor) -> list[Tensor | None]:
        tensors, ctx.others = inputs[: self.tensor_count], inputs[self.tensor_count :]
        reads_inputs, reads_result = self.reads()
        ctx.outlines = None if reads_inputs else [(each.shape, each.dtype) for each in tensors]
        saved = [output if reads_result else None, *(tensors if reads_inputs else ())]
        ctx.save_for_backward(*saved)
        return saved

    def saved_gradients(self, ctx: Any, saved: Any, g: Tensor, wanted: Sequence[bool]) -> Gradients:
        result, *tensors = saved
        for shape, dtype in ctx.outlines or ():
            tensors.append(torch.empty(shape, dtype=dtype, device="meta"))
        return self.gradients(g, wanted, result, *tensors, *ctx.others)

    def backward(self, ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        given = ctx.needs_input_grad
        wanted = [*given, *[False] * self.tensor_count][: self.tensor_count]
        gradients = self.saved_gradients(ctx, ctx.saved_tensors, g, wanted)
        return (*gradients, *[None] * len(given))[: len(given)]


def stand_in(argument: Any, d: Any) -> Any:
    """Something like one member of a batch that lies along d, or else the argument."""
    if not isinstance(d, int):
        return argument
    return argument.new_empty(argument.shape[:d] + argument.shape[d + 1 :])


class Opaque:
    """Keeps torch.func from taking a value apart."""

    def __init__(self, value: Any) -> None:
        self.value = value


def is_in_forward_mode() -> bool:
    return bool(torch.autograd.forward_ad._current_level >= 0)


def is_in_func_grad() -> bool:
    functorch = torch._C._functorch
    layers = functorch.get_interpreter_stack() or ()
    return any(layer.key() == functorch.TransformType.Grad for layer in layers)


def function_of(operator: Operator) -> Any:
    class Function(torch.autograd.Function):  # type: ignore[misc]
        generate_vmap_rule = True

        @staticmethod
        def forward(others: Opaque, *tensors: Any) -> Tensor:
            return operator.op(*tensors, *others.value)

        @staticmethod
        def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
            others, *tensors = inputs
            ctx.save_for_forward(*operator.save(ctx, (*tensors, *others.value), output))
            ctx.result = output.shape, output.dtype, output.device
            ctx.set_materialize_grads(False)

        @staticmethod
        def backward(ctx: Any, g: Tensor | None) -> tuple[Tensor | None, ...]:
            if g is None:
                return (None,) * len(ctx.needs_input_grad)
            wanted = ctx.needs_input_grad[1:]
            return None, *operator.saved_gradients(ctx, ctx.saved_tensors, g, wanted)

        @staticmethod
        def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor:
            """The backward pass is linear in g, and its transpose is the forward derivative."""
            saved, wanted = ctx.saved_tensors, [each is not None for each in tangents]

            def backward(g: Tensor) -> list[Tensor]:
                gradients = operator.saved_gradients(ctx, saved, g, wanted)
                return [each for each in gradients if each is not None]

            shape, dtype, device = ctx.result
            _, transposed = torch.func.vjp(backward, torch.zeros(shape, dtype=dtype, device=device))
            return transposed([each for each in tangents if each is not None])[0]

    Function.__name__ = f"dotbench_{operator.name}_"
    return Function


def autocast(x: Tensor, y: Tensor | None) -> tuple[Tensor, Any]:
    """Under autocast, two types become the wider one, as in torch.dot."""
    if y is None or x.dtype == y.dtype or x.is_meta or not torch.is_autocast_enabled(x.device.type):
        return x, y
    if all(type_name(each.dtype) in (*NARROW_TYPES, "float32") for each in (x, y)):
        return x.float(), y.float()
    return x, y


def require_alike(x: Tensor, name: str, other: Tensor | None) -> None:
    """What the compiled module asks of tensors in memory."""
    if other is not None and other.device != x.device:
        raise ValueError(f"x is on {x.device}, but {name} is on {other.device}")
    if other is not None and other.dtype != x.dtype:
        raise TypeError(f"x is {x.dtype}, so {name} must be too, not {other.dtype}")


def repeating(repeat: Any, add_up: Any) -> Any:
    """repeat(x, index, option) copies elements, and add_up(g, index, option) is its gradient.

    PyTorch's own gradient of such a copy would add in an order of its choice.
    """

    class Repeat(torch.autograd.Function):  # type: ignore[misc]
        generate_vmap_rule = True

        @staticmethod
        def forward(x: Tensor, index: Tensor | None, option: Opaque) -> Tensor:
            return repeat(x, index, option.value)

        @staticmethod
        def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
            _, index, ctx.option = inputs
            ctx.save_for_backward(index)
            ctx.save_for_forward(index)

        @staticmethod
        def backward(ctx: Any, g: Tensor) -> tuple[Tensor, None, None]:
            return add_up(g, *ctx.saved_tensors, ctx.option.value), None, None

        @staticmethod
        def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
            return repeat(tangent, *ctx.saved_tensors, ctx.option.value)

    def apply(x: Tensor, index: Tensor | None, option: Any) -> Tensor:
        if torch.is_grad_enabled():
            return Repeat.apply(x, index, Opaque(option))
        return repeat(x, index, option)

    return apply
