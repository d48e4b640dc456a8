"""Finds the rows that take about as long as `--budget` allows, so that luck decides if they run."""

import re
from collections.abc import Sequence

from .._model import SKIPPED, Run
from .drift import Drift
from .timing import Timing

_NUMBER = r"(\d+(?:\.\d+)?(?:e[+-]\d+)?)"
OVER_BUDGET = re.compile(f"a call would take about {_NUMBER} s, and --budget is {_NUMBER} s")
# A forecast is scaled up from one shorter call. Unchanged loops have got 1.35 times their time.
_FORECAST_ERROR = 1.5


def rows_near_budget(old: Run, new: Run, timings: Sequence[Timing], drift: Drift) -> set[str]:
    """The names of rows that a file skipped, though with no sign that they became slower.

    The old run timed each at about the forecast and the budget. A forecast comes from the variant's
    shorter calls, so some of those must have been compared, where a real slowdown then shows.
    """
    before = {result.name: result for result in old.timed}
    compared = {timing.new.variant.name for timing in timings}
    near, far = set[str](), set[str]()
    for row in (row for file in (*old.files, *new.files) for row in file.rows):
        if row.status != SKIPPED or row.name not in before:
            continue
        seconds, said = before[row.name].time / 1e6, OVER_BUDGET.fullmatch(row.reason)
        fits = (
            said
            and row.variant.name in compared
            and float(said[1]) <= _FORECAST_ERROR * seconds * drift.slowest_control(row)
            and seconds <= _FORECAST_ERROR * float(said[2])
        )
        (near if fits else far).add(row.name)
    return near - far
