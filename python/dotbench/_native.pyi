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

class TorchShortcut:
    """Repeats whole reductions of real tensors, with little work on the host."""

    def serve(
        self, torch: object, exchange: object, watchers: tuple[Callable[[], int], ...], /
    ) -> None:
        """Until this is called, and while a watcher gives a true value, it declines every call."""

    def learn(self, operation: int, x: object, allocator: Callable[[], object], /) -> None:
        """Keeps what makes the result of such a whole reduction."""

    def reduce(self, operation: int, exact: bool, x: object, y: object, /) -> Any:
        """None, unless the tensors are plain and it has learned of such a call."""
