from collections.abc import Callable, Sequence
from typing import NoReturn

from dotbench._kernel import Declaration

VERSION: str
COMMIT: str

def operations() -> dict[str, dict[str, bool]]:
    """The fields of `_operations.Operation`, by name."""

def real_types() -> list[str]: ...
def serve(load: Callable[[bytes], tuple[list[Declaration], list[bytes]]], /) -> NoReturn:
    """Answers the program's requests. `load` gives a file's kernels, and the files it imports."""

def dlpack(
    address: int, type: str, shape: Sequence[int], strides: Sequence[int], gpu: int, /
) -> object:
    """A DLPack capsule that does not own its memory. On the CPU, `gpu` is -1."""

def renew_deadline() -> None:
    """Starts the time for the worker's present step anew."""
