"""Tells a loss of accuracy from the luck of one order of addition."""

import math
from collections.abc import Hashable, Iterable

from .. import _text
from .._model import Result, group_by
from .._sweeps import TIMING_ONLY

_NEIGHBOURS = 4  # lengths within this factor have errors of about the same size
_LEAST_GROWTH = 4
_LUCK = 1e-5  # the chance, for one case, of taking an unlucky order of addition for a loss


class AccuracyJudge:
    """One error is one draw from a wide distribution, so a case is held against its neighbours."""

    def __init__(self, old_results: Iterable[Result]) -> None:
        self._similar = group_by((r for r in old_results if r.timed), _kind)

    def loss(self, old: Result, new: Result) -> str:
        """How `new` is less accurate than `old`, or nothing."""
        if old.variant.correctly_rounded and not new.variant.correctly_rounded:
            return "it is no longer correctly rounded"
        if (new.variant.precision_bits or math.inf) < (old.variant.precision_bits or math.inf):
            return f"it now declares a precision of only {new.variant.precision_bits} bits"
        before, after = old.worst("ulp_error"), min(new.numbers.get("ulp_error", ()), default=None)
        if old.exact != new.exact or before is None:
            return ""
        if after is None:
            return "its error is no longer finite"
        if after <= max(before, 0.5):
            return ""
        if not old.variant.correctly_rounded and after <= self._allowed(old, before):
            return ""
        return f"its error grew from {_text.number(before)} to {_text.number(after)} ulp"

    def _allowed(self, old: Result, own_error: float) -> float:
        # Dividing by the condition number makes the errors on different inputs comparable.
        draws = {
            error / (other.worst("condition") or 1)
            for other in self._similar[_kind(old)]
            if old.case.n / _NEIGHBOURS <= other.case.n <= old.case.n * _NEIGHBOURS
            for error in set(other.numbers.get("ulp_error", ()))
        }
        usual = max(1.0, own_error, max(draws) * (old.worst("condition") or 1))
        if old.variant.repeatable:
            return _LEAST_GROWTH * usual
        # A fresh draw is g times the largest of k others with a chance of about 1 / g^k.
        growth: float = _LUCK ** (-1 / len(draws))
        return max(2 * _LEAST_GROWTH, growth) * usual


def changed_bits(old: Result, new: Result) -> str:
    """How a variant that promised the same bits on the same input departed from them."""
    if not old.variant.repeatable or old.variant.is_floor:
        return ""
    if not new.variant.repeatable:
        return "it no longer promises repeatable bits"
    if old.exact != new.exact or old.bits == new.bits:
        return ""
    before, after = (_text.number(r.worst("ulp_error")) or "unknown" for r in (old, new))
    return f"its error was {before} ulp and is {after}"


def _kind(result: Result) -> Hashable:
    return result.variant.name, result.case.setting("n", *TIMING_ONLY)
