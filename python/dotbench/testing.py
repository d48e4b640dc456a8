"""A test of a dot, sum or norm that needs no tolerance."""

import warnings
from typing import Any

from dotbench._explain import TOO_LARGE, Explanation, Question, indexed_question, on_host
from dotbench._operations import operations
from dotbench._shapes import Axis

__all__ = ["assert_correct"]


def assert_correct(
    got: Any,
    x: Any,
    y: Any = None,
    op: str = "dot",
    axis: Axis = None,
    *,
    ddof: int = 0,
    any_order: bool = False,
    index: Any = None,
    starts: Any = None,
    eps: float | None = None,
) -> None:
    """Passes if `got` is the exact result of `op` on x and y, or differs from it only by rounding.

    Otherwise it raises an AssertionError with the worst element and the diagnosis of
    `dotbench.explain`, which takes the same arguments. It needs no GPU.

    An error that only a poor order of addition could make fails too, unless a known order gives
    those very bits. With `any_order` it passes, with a warning.
    """
    __tracebackhide__ = True  # pytest then points at the caller.
    if op in operations() and operations()[op].gives_index:
        raise ValueError(f"{op} rounds nothing, so compare its position with ==")
    got, _ = on_host("got", got)
    question = indexed_question(x, y, op, axis, index, starts, got)
    question = question or Question(x, y, op, axis, ddof=ddof, eps=eps)
    if got.shape not in (question.shape, question.kept_shape) and (question.shape or got.size != 1):
        raise AssertionError(f"the result has the shape {got.shape}, and not {question.shape}")
    if got.dtype.kind == "c" and not question.is_complex:
        raise AssertionError("the result is complex, and should be real")
    if got.size == 0:
        return
    found = question.ask(got, "--variant", "cpu_tuned")
    wrapped = found.mistake == "integer_wrap"
    if got.dtype.kind in "iu" and not wrapped and question.has_large_integer_sums():
        raise ValueError(TOO_LARGE)
    if found.verdict in ("exact", "rounding") and not found.poor_order_only:
        return
    if question.operation.gives_rows:  # Its diagnosis names the worst element.
        message = found.text[found.text.index("\nverdict ") + 1 :]
    else:
        message = _describe(found, question.shape)
    if _passes(found.got[0], any_order):
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return
    if found.poor_order_only:
        message += (
            "\nA poor order of addition could explain this error. If your program adds in one, "
            "pass any_order=True."
        )
    raise AssertionError(message)


def _passes(judged: dict[str, Any], any_order: bool = False) -> bool:
    """`judged` is one of `Explanation.got`."""
    is_rounding = judged["verdict"] in ("exact", "rounding")
    return is_rounding and (any_order or not judged["poor_order_only"] or "order" in judged)


def _describe(found: Explanation, shape: tuple[int, ...]) -> str:
    import numpy as np

    entry = found.worst_entry or 0
    element, part = divmod(entry, parts := len(found.exact) // found.batch)
    where = "the result"
    if shape:  # The diagnosis counts entries from 1, as the command does.
        where = f"{[int(i) for i in np.unravel_index(element, shape)]} (entry {entry + 1})"
    if parts == 2:
        where = f"the {'imaginary' if part else 'real'} part of {where}"
    got, exact = (
        float.fromhex(values[entry]) if isinstance(values[entry], str) else values[entry]
        for values in (found.got[0]["value"], found.exact)
    )
    diagnosis = found.text[found.text.index("\nverdict ") :]
    prefix = "the worst element: " if shape else ""
    return f"{prefix}{where} is {got!r}, and the exact value is {exact!r}{diagnosis}"
