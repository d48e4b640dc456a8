from collections.abc import Callable
from typing import TypeVar

_Array = TypeVar("_Array")

DOT: int
DOTC: int
SUM: int
MEAN: int
ASUM: int
NRM2: int
ALL_AXES: int

def result_types(operation: int, /) -> dict[str, str]:
    """The name of the result's type for the name of each element type."""

def can_exchange(exchange: object, /) -> bool:
    """Whether `reduce` can use this value of a type's __dlpack_c_exchange_api__."""

def reduce(
    operation: int,
    exact: bool,
    x: object,
    y: object,
    axis: int,
    out: object,
    exchange: object,
    stream: int,
    wait: bool,
    /,
) -> None:
    """Fills `out`, which must be writable and have the results' shape.

    With an `exchange`, that reads the arrays and gives the stream. With None, they are DLPack
    capsules or NumPy arrays.
    """

class TorchShortcut:
    """Repeats whole reductions of real tensors, with little work on the host."""

    def __init__(self, general_path: Callable[..., object], /) -> None: ...
    def serve(
        self, torch: object, exchange: object, watchers: tuple[Callable[[], int], ...], /
    ) -> None:
        """Until this is called, and while a watcher gives a true value, the general path serves."""

    def reduce(
        self, operation: int, exact: bool, x: _Array, y: object, axis: object, out: object, /
    ) -> _Array:
        """Hands any other call, and the first of each kind, to the general path."""
