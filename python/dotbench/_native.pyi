from collections.abc import Callable
from typing import Any

DOT: int
DOTC: int
SUM: int
MEAN: int
ASUM: int
NRM2: int
VAR: int
COSINE: int
SQDIST: int

def takes_y(operation: int, /) -> bool: ...
def result_types(operation: int, /) -> dict[str, str]:
    """The name of the result's type for the name of each element type."""

def can_exchange(exchange: object, /) -> bool:
    """Whether `reduce` can use this value of a type's __dlpack_c_exchange_api__."""

def reduce(
    operation: int,
    exact: bool,
    axes: int,
    x: object,
    y: object,
    out: object,
    narrow: object,
    exchange: object,
    stream: int,
    wait: bool,
    /,
) -> bool:
    """Fills `out`, and the 16-bit array `narrow` unless it is None. Both must be writable.

    Bit d of `axes` stands for dimension d, once x and y are broadcast. If no strides can walk those
    dimensions, it does nothing and returns False.

    With an `exchange`, that reads the arrays and gives the stream. With None, they are DLPack
    capsules or NumPy arrays.
    """

def add_ragged(
    exact: bool,
    base: int,
    x: object,
    y: object,
    index: object,
    starts: object,
    out: object,
    workspace: object,
    exchange: object,
    stream: int,
    wait: bool,
    /,
) -> None:
    """A scatter if `starts` is None, a segmented sum if `index` is, and else a sparse product."""

def wait(x: object, exchange: object, stream: int, wait: bool, /) -> None: ...
def scatter_bytes(terms: int, outputs: int, width: int, /) -> int: ...
def segment_bytes(terms: int, width: int, /) -> int: ...
def serve_numpy(numpy: object, /) -> None:
    """From now on, its arrays are read through the binary interface of NumPy 1 and 2."""

def serve_torch(
    torch: object,
    exchange: object,
    watchers: tuple[Callable[[], int], ...],
    allocator_for: Callable[[int], Callable[..., object]],
    /,
) -> None:
    """From now on the shortcut takes tensors, except while a watcher gives a true value.

    `allocator_for(gpu)` gives what makes a tensor there from its shape, strides and dtype. The CPU
    is -1.
    """

def reduce_by_shortcut(
    operation: int, exact: bool, x: object, y: object, axis: object, keepdims: object, /
) -> Any:
    """The result, or None unless the arrays are plain and of a framework that is served."""
