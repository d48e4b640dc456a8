"""`exact()`: a dispatch mode that serves PyTorch's sums, and keeps account of everything else."""

import contextlib
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_leaves

from dotbench.torch import _dispatch, _kinds
from dotbench.torch._served import SERVED, Declined, divisor_on_gpu, is_servable, require


@dataclass
class Report:
    """How often each operation ran. Printing it lists them.

    `served` were correctly rounded. `unserved` may depend on the order of their terms, or on the
    device. `elementwise` add nothing up, but their last bits may differ between devices. Operations
    that give the same bits everywhere, such as copies, products and integer sums, are left out.
    """

    served: Counter[str] = field(default_factory=Counter)
    unserved: Counter[str] = field(default_factory=Counter)
    elementwise: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = {
            "NOT served, and may depend on the order or the device": self.unserved,
            "Elementwise, and may depend on the device": self.elementwise,
            "Served": self.served,
        }
        return "\n".join(
            f"{title}: {', '.join(f'{name} ({n})' for name, n in sorted(seen.items())) or 'none'}"
            for title, seen in lines.items()
        )


@contextlib.contextmanager
def exact() -> Iterator[Report]:
    """Runs this thread's sums, means, dots, norms and scatters correctly rounded, with gradients.

    Matrix products, convolutions, softmax and much else stay PyTorch's, and are not reproducible.
    The `Report` that `with` gives names them. Call `backward()` inside the block too.
    """
    # An outer block serves an inner one too, so that both report the user's own operations.
    outer = [each for each in _get_current_dispatch_mode_stack() if isinstance(each, ExactMode)]
    report = Report()
    with contextlib.nullcontext(outer[0]) if outer else ExactMode() as mode:
        mode.reports[id(report)] = report
        try:
            yield report
        finally:
            del mode.reports[id(report)]


def serve(op: Any, name: str, arguments: Any, options: dict[str, Any]) -> Any:
    """Also for the forms that work in place or have an `out`."""
    require(all(map(is_servable, tree_leaves((arguments, options)))))
    own_options = {key: value for key, value in options.items() if key != "out"}
    target = arguments[0] if op.overloadpacket.__name__.endswith("_") else options.get("out")
    if target is None:
        return SERVED[name](*arguments, **own_options)
    require(isinstance(target, Tensor))
    if name in ("sum", "mean") and options.get("dtype") is None:
        require(name == "sum" or arguments[0].is_floating_point() or arguments[0].is_complex())
        own_options["dtype"] = target.dtype
    # PyTorch refuses some outputs that share an input's memory.
    inputs = (each for each in tree_leaves(arguments[1:]) if isinstance(each, Tensor))
    require(not any(torch._C._overlaps(target, each) for each in inputs))
    result = SERVED[name](*arguments, **own_options)
    require(target.dtype == result.dtype and target.device == result.device)
    require(target.shape == result.shape or target.numel() == 0)
    return (target if target.shape == result.shape else target.resize_(result.shape)).copy_(result)


class ExactMode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.reports: dict[int, Report] = {}

    def count(self, kind: str, name: str) -> None:
        for report in list(self.reports.values()):
            getattr(report, kind)[name] += 1

    def __torch_dispatch__(
        self, op: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if any(kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types):
            return NotImplemented  # The subclass goes first, and we see what it then calls.
        options = options or {}
        if isinstance(op, torch._ops.HigherOrderOperator):  # Such as cond, whose inside is unseen.
            self.count("unserved", op.name())
            return op(*arguments, **options)
        with _dispatch.resolving_lazy_values():
            return self.run(op, arguments, options)

    def run(self, op: Any, arguments: Any, options: dict[str, Any]) -> Any:
        name = _kinds.name_of(op)
        failure = None
        if name in SERVED:
            try:
                result = serve(op, name, arguments, options)
            except Declined:
                pass
            except torch.OutOfMemoryError:
                raise
            except (IndexError, RuntimeError, TypeError, ValueError) as error:
                failure = str(error)  # If the arguments are bad, PyTorch raises its own below.
            else:
                self.count("served", name)
                return result
        if _dispatch.arrives_whole(op):
            with self:
                return _dispatch.run_in_parts(op, arguments, options)

        if name == "div" and (divisor := divisor_on_gpu(*arguments)) is not None:
            arguments = arguments[0], divisor
            result = op.overloadpacket(*arguments, **options)
        else:
            result = _dispatch.run_whole(op, arguments, options)
        if failure is not None:
            warnings.warn(f"dotbench could not serve {name}: {failure}", stacklevel=3)
        if (kind := _kinds.kind_of(op, arguments, options, result)) is not None:
            self.count(kind, name)
        return result
