"""What the program's own tables say of its operations and types."""

from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Operation:
    """See bench/model/operation.hpp."""

    reads_y: bool
    takes_index: bool
    takes_starts: bool
    is_ragged: bool
    takes_matrices: bool
    takes_batch: bool
    takes_axis: bool
    takes_ddof: bool
    gives_rows: bool
    takes_eps: bool
    takes_empty: bool
    has_signed_terms: bool
    gives_index: bool
    declarable: bool  # by a user's kernel


# The engine is large, and a program that only calls the library never needs it.
@cache
def operations() -> dict[str, Operation]:
    from dotbench import _engine

    return {name: Operation(**facts) for name, facts in _engine.operations().items()}


def real_types() -> tuple[str, ...]:
    from dotbench import _engine

    return tuple(_engine.real_types())
