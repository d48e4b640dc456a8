"""What looks slower but is undecided: a doubt, or only a note if unchanged code moved as far.

Among thousands of rows, some always look far slower by luck, above all on a shared CPU.
"""

from collections.abc import Sequence

from .. import _text
from .drift import Drift
from .timing import Timing
from .variants import VariantVerdict

_FAR_PAST_THRESHOLD = 1.05


def weigh_longer_times(
    undecided: Sequence[Timing], variants: Sequence[VariantVerdict], drift: Drift, threshold: float
) -> tuple[list[str], list[str]]:
    """The doubts, and the notes."""
    limit = 1 + threshold
    far_limit = limit * _FAR_PAST_THRESHOLD
    drifted, unsettled, noisy = set[str](), set[str](), set[str]()
    far = []
    for row in undecided:
        margin = limit if row.within_drift else far_limit
        if row.new.variant.is_control or row.ratio <= margin:
            continue
        noise = max(margin * drift.slowest_control(row.new), drift.jump_of_controls(row.new))
        if row.ratio <= noise or row.two_speeds:
            noisy.add(row.new.variant.label)
        elif row.within_drift:
            drifted.add(row.new.variant.label)
        else:
            far.append(row)
    # Noise that excuses each row does not excuse them all moving the same way.
    for group in variants:
        if group.verdict != "undecided" or group.variant.is_control or not group.interval:
            continue
        # The textbook variants have hundreds of groups, so one of theirs must lie further out.
        least = limit if group.variant.featured else far_limit
        if group.within_drift and group.ratio > 1:
            (drifted if group.over_control > limit else noisy).add(group.variant.label)
        elif group.interval[0] > least and group.over_control > far_limit:
            unsettled.add(group.variant.label)

    doubts = _said_of(
        drifted,
        "took longer, but the floor and the baseline moved too. "
        "`run_bench.sh --against` tells a commit from drift.",
    )
    doubts += _said_of(
        unsettled - drifted,
        "took longer over a group of cases, by more than the floor or the baseline did. "
        "More rounds should settle it.",
    )
    if far:
        worst = max(far, key=lambda row: row.ratio)
        doubts.append(
            f"Undecided, but estimated far past the threshold: {_text.count(len(far), 'case')}, "
            f"up to {_text.number(worst.ratio)} times as long for {worst.new.label}."
        )
    notes = _said_of(
        noisy - drifted - unsettled,
        "took longer in some cases, but unchanged code moved as far. "
        "`run_bench.sh --against` can show a smaller change than these runs can.",
    )
    return doubts, notes


def _said_of(variants: set[str], words: str) -> list[str]:
    return [f"{_text.listing(sorted(variants))} {words}"] if variants else []
