"""A comparison for the terminal, for a pull request, for a program, and as a plot."""

import io
import json
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median_high

from rich.console import Console
from rich.table import Table
from rich.text import Text

from .. import _files, _text
from .._charts.chart import Axis, Chart, Panel, Point, Rule, Series, Style
from .._model import Run, group_by
from .._paths import short_names
from .._reading import COMPARISON_KEY
from .._statistics import ALPHA
from .comparison import GAPS, REGRESSIONS, Change, Comparison
from .timing import Timing
from .variants import VariantVerdict, summarise_variants

_HEADER = ("Change", "Case", f"New ÷ old ({1 - ALPHA:.0%} interval)", "Detail")
_OUTCOMES = {0: "No regression found", 1: "Regression", 3: "Too little evidence to pass"}
_ROWS_PER_KIND = 25  # a pull request's comment has a limited length; the JSON has every row
_PLOTTED = 40
_VARIANTS_PER_VERDICT = 6
_STYLES = {
    "slower": Style("#d55e00", ">", ""),
    "faster": Style("#0072b2", "<", ""),
    "drift": Style("#cc79a7", "s", ""),
    "undecided": Style("#e69f00", "o", "", hollow=True),
    "same": Style("#7f7f7f", "o", ""),
}


def as_text(comparison: Comparison) -> str:
    screen, text = Console(), io.StringIO()
    # A log has no width to keep to, and names are only searchable there if they stay whole.
    width = screen.width if screen.file.isatty() else 1000
    console = Console(file=text, width=width, force_terminal=screen.is_terminal, highlight=False)
    console.print(Text(_sides(comparison)))
    for verdict, line in _headlines(comparison):
        console.print(Text(line, "bold red" if verdict == "slower" else ""))
    if comparison.changes:
        table = Table(box=None, pad_edge=False)
        for title in _HEADER:
            table.add_column(title, overflow="fold")
        for kind, *cells in _rows(comparison):
            color = "red" if kind in REGRESSIONS else "yellow" if kind in GAPS else ""
            table.add_row(Text(kind, color), *map(Text, cells))
        console.print("", table, "")
    for line in _remarks(comparison):
        console.print(Text(line))
    console.print(Text(_outcome(comparison), "bold"))
    return text.getvalue().rstrip()


def save(comparison: Comparison, out: Path) -> None:
    from .._charts.drawing import draw

    files: dict[str, str | bytes] = {
        "comparison.md": as_markdown(comparison),
        "comparison.json": json.dumps(as_json(comparison), allow_nan=False) + "\n",
    }
    if comparison.timings:
        for ending, image in draw(as_chart(comparison), ("png", "svg")).items():
            files[f"comparison.{ending}"] = image
    _files.save(out, files, (comparison.old, comparison.new))


def as_markdown(comparison: Comparison) -> str:
    parts = [f"### {_text.markdown(_outcome(comparison))}", _text.markdown(_sides(comparison))]
    if lines := [f"- {_text.markdown(line)}" for _, line in _headlines(comparison)]:
        parts.append("\n".join(lines))
    if comparison.changes:
        parts.append(_text.markdown_table(_HEADER, _rows(comparison)))
    parts += map(_text.markdown, _remarks(comparison))
    return "\n\n".join(parts) + "\n"


def as_json(comparison: Comparison) -> dict[str, object]:
    names = short_names(file.path for file in (*comparison.old.files, *comparison.new.files))

    def side(run: Run) -> dict[str, object]:
        files = [names[file.path] for file in run.files]
        return {"files": files, "commit": run.fact("commit"), "device": run.fact("device")}

    return {
        COMPARISON_KEY: 1,
        "status": comparison.status,
        "threshold": comparison.options.threshold,
        "old": side(comparison.old),
        "new": side(comparison.new),
        "doubts": comparison.doubts,
        "notes": comparison.notes,
        "variants": [
            {
                "variant": group.variant.name,
                "precision_bits": group.variant.precision_bits,
                "role": group.variant.role,
                "cases": group.cases,
                "verdict": group.verdict,
                "ratio": group.ratio if math.isfinite(group.ratio) else None,
                "interval": group.interval,
                "p": group.p,
            }
            for group in comparison.variants
        ],
        "changes": [
            {
                "kind": change.kind,
                "case_id": change.result.case.id,
                "variant": change.result.variant.name,
                "precision_bits": change.result.variant.precision_bits,
                "detail": change.detail,
            }
            for change in comparison.changes
        ],
        "cases": [
            {
                "case_id": timing.new.case.id,
                "variant": timing.new.variant.name,
                "precision_bits": timing.new.variant.precision_bits,
                "role": timing.new.variant.role,
                "verdict": timing.verdict,
                "ratio": timing.ratio if math.isfinite(timing.ratio) else None,
                "interval": timing.interval,
                "p": timing.p,
                "old_us": timing.old.time,
                "new_us": timing.new.time,
                "old_rounds": timing.old.rounds,
                "new_rounds": timing.new.rounds,
                "outliers": timing.outliers,
                "rounds_needed": timing.rounds_needed,
            }
            for timing in comparison.timings
        ],
    }


def as_chart(comparison: Comparison) -> Chart:
    def kind(timing: Timing) -> str:
        return "drift" if timing.changed and timing.new.variant.is_control else timing.verdict

    def interest(timing: Timing) -> tuple[int, float]:
        return list(_STYLES).index(kind(timing)), -abs(math.log(timing.ratio))

    finite = [timing for timing in comparison.timings if 0 < timing.ratio < math.inf]
    shown = sorted(sorted(finite, key=interest)[:_PLOTTED], key=lambda timing: -timing.ratio)
    together = [group for group in summarise_variants(comparison.variants) if group.changed]
    lines: list[tuple[str, VariantVerdict | Timing]] = [(g.verdict, g) for g in together]
    lines += [(kind(timing), timing) for timing in shown]
    groups = group_by(enumerate(lines), lambda entry: entry[1][0])
    series = [
        Series(name, style, [Point(t.ratio, row, t.interval) for row, (_, t) in groups[name]])
        for name, style in _STYLES.items()
        if name in groups
    ]
    limit = 1 + comparison.options.threshold
    cut = f"the {len(shown)} most notable of " if len(shown) < len(finite) else ""
    names, shared = _without_shared_parts([timing.new.label for timing in shown])
    panel = Panel(
        f"{cut}{_text.count(len(finite), 'case')}" + (f", here all {shared}" if shared else ""),
        Axis("new time ÷ old time (dotted: no change, and the threshold)", "log"),
        Axis("", "category", (*(f"{g.variant.label} over {g.cases}" for g in together), *names)),
        series,
        [Rule("x", 1 / limit), Rule("x", 1), Rule("x", limit)],
    )
    title = f"Change in time, with {1 - ALPHA:.0%} intervals"
    return Chart("comparison", title, _sides(comparison), [panel])


def _without_shared_parts(names: list[str]) -> tuple[tuple[str, ...], str]:
    split = [name.split("/") for name in names]
    shared = [part for part in split[0][:-1] if all(part in parts[:-1] for parts in split)]
    short = ("/".join([p for p in parts[:-1] if p not in shared] + parts[-1:]) for parts in split)
    return tuple(short), "/".join(shared)


def _sides(comparison: Comparison) -> str:
    old, new = (
        run.label if run.fact("commit") in ("", "unknown") else run.fact("commit")
        for run in (comparison.old, comparison.new)
    )
    device = comparison.new.fact("device")
    return f"Comparing {old} (old) with {new} (new)" + (f" on {device}" if device else "")


def _headlines(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """A few lines on the variants, each with its verdict."""
    by_verdict = group_by(summarise_variants(comparison.variants), lambda group: group.verdict)
    for verdict in ("slower", "faster", "drift"):
        groups = by_verdict.get(verdict, [])
        for group in groups[:_VARIANTS_PER_VERDICT]:
            low, high = group.interval or (group.ratio, group.ratio)
            size = f"{group.ratio - 1:+.1%} ({low - 1:+.1%} to {high - 1:+.1%})"
            yield (
                verdict,
                f"{verdict.capitalize()}: {group.variant.label}, {size} over {group.cases}.",
            )
        if rest := [group.variant.label for group in groups[_VARIANTS_PER_VERDICT:]]:
            yield verdict, f"{verdict.capitalize()} too: {_text.listing(rest)}."
    if same := by_verdict.get("same"):
        variants = _text.count(len(same), "variant")
        yield (
            "same",
            f"Same time over all their cases, within {_threshold(comparison)}: {variants}.",
        )
    if undecided := by_verdict.get("undecided"):
        names = _text.listing(group.variant.label for group in undecided)
        yield "undecided", f"Undecided over all their cases: {names}."


def _threshold(comparison: Comparison) -> str:
    return f"{100 * comparison.options.threshold:g}%"


def _rows(comparison: Comparison) -> Iterator[tuple[str, str, str, str]]:
    for kind, changes in group_by(comparison.changes, lambda change: change.kind).items():
        for change in changes[:_ROWS_PER_KIND]:
            yield kind, change.result.label, _ratio(change), change.detail
        if rest := changes[_ROWS_PER_KIND:]:
            yield kind, f"and {len(rest):,} more", "", "--out lists them all in comparison.json"


def _ratio(change: Change) -> str:
    if not change.timing or not change.timing.interval:
        return ""
    low, high = change.timing.interval
    return f"{change.timing.ratio:.3f} ({low:.3f} to {high:.3f})"


def _remarks(comparison: Comparison) -> Iterator[str]:
    same = sum(timing.verdict == "same" for timing in comparison.timings)
    yield f"Same time, within {_threshold(comparison)}: {_text.count(same, 'case')}."
    if undecided := comparison.undecided:
        yield f"Undecided: {_text.count(len(undecided), 'case')}. {_advice(undecided)}"
    if calls := sum(result.checked_calls or 0 for result in comparison.new.timed):
        yield f"The new run judged the results of {_text.count(calls, 'timed call')}."
    yield from (f"Thin evidence: {doubt}" for doubt in comparison.doubts)
    yield from (f"Note: {note}" for note in comparison.notes)


def _advice(undecided: list[Timing]) -> str:
    needed = sorted(timing.rounds_needed for timing in undecided if timing.rounds_needed)
    sentences = []
    if needed:
        settled = {
            rounds: bisect_right(needed, rounds) for rounds in (median_high(needed), needed[-1])
        }
        steps = (f"{rounds} rounds a side should settle {n:,}" for rounds, n in settled.items())
        sentences.append(f"About {', and '.join(steps)}.")
    if noisy := len(undecided) - len(needed):
        sentences.append(f"For {noisy:,}, it takes a quieter machine or a wider threshold.")
    worst = max(undecided, key=lambda timing: timing.ratio)
    sentences.append(f"The largest ratio among them is {worst.ratio:.3f}, for {worst.new.label}.")
    return " ".join(sentences)


def _outcome(comparison: Comparison) -> str:
    kinds = Counter(change.kind for change in comparison.changes)
    kinds["undecided"] = len(comparison.undecided)
    counts = [f"{amount:,} {kind}" for kind, amount in kinds.items() if amount]
    slower = {group.variant.label for group in comparison.variants if group.verdict == "slower"}
    if slower and not kinds["slower"]:
        counts.insert(0, _text.count(len(slower), "slower variant"))
    return _OUTCOMES[comparison.status] + (f": {', '.join(counts)}" if counts else "")
