"""Checks and times a function in memory, quickly enough to do so after each edit."""

import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

from dotbench import _check, _kernel, _peers
from dotbench._operations import operations, real_types

Shape = tuple[int, ...]
Row = dict[str, Any]

USUAL_MATRICES = [(8, 4096), (4096, 1000), (1024, 4096)]
USUAL_VECTORS = [(1000,), (1 << 16,), (1 << 22,)]
FAILED = ("wrong", "crashed", "timeout")
# The key of a row, its heading and its format.
COLUMNS = [
    ("time_us", "time (us)", "{:.2f}"),
    ("gb_per_s", "GB/s", "{:.1f}"),
    ("share_of_floor", "of copy", "{:.0%}"),
    ("speedup", "vs {peer}", "{:.2f}x"),
    ("ulp_error", "ulps", "{:.3g}"),
    ("checked_calls", "checked", "{}"),
    ("host_us", "host (us)", "{:.1f}"),
]


def _notebook_cell() -> int | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "execution_count", None)


@dataclass(frozen=True, repr=False)
class BenchReport:
    """`rows` has a dict for each shape, type and variant. It prints as a table."""

    rows: list[Row]
    _printed_in: int | None = field(default_factory=_notebook_cell, compare=False)

    @property
    def passed(self) -> bool:
        """Your kernel was timed, and it failed nowhere."""
        statuses = {row["status"] for row in self.rows if row["role"] == "candidate"}
        return "pass" in statuses and statuses.isdisjoint(FAILED)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join([*_table(self.rows), *_remarks(self.rows, self.passed)])

    def _ipython_display_(self) -> None:
        """The cell that made it has printed it already."""
        if _notebook_cell() != self._printed_in:
            print(self)


def _case(row: Row) -> str:
    return f"{'x'.join(map(str, row['shape']))} {row['type']}"


def _table(rows: list[Row]) -> list[str]:
    peer = next((row["variant"] for row in rows if row["role"] == "baseline"), "")
    columns = [each for each in COLUMNS if any(row[each[0]] is not None for row in rows)]
    lines = [["", "", *(heading.format(peer=peer) for _, heading, _ in columns), ""]]
    for before, row in zip([None, *rows], rows, strict=False):
        is_new = before is None or (_case(before), before["op"]) != (_case(row), row["op"])
        figures = ["" if row[key] is None else form.format(row[key]) for key, _, form in columns]
        remark = "[host clock]" if row["host_clock"] else row["status"].removeprefix("pass")
        lines.append([f"{row['op']} {_case(row)}" * is_new, row["variant"], *figures, remark])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<<" + ">" * len(columns) + "<"
    form = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [form.format(*line).rstrip() for line in lines]


def _remarks(rows: list[Row], passed: bool) -> list[str]:
    cases: dict[tuple[str, str, str], list[str]] = {}
    for row in rows:
        if row["status"] != "pass":
            cases.setdefault((row["variant"], row["status"], row["reason"]), []).append(_case(row))
    remarks = [
        f"\n{variant}: {status} on {', '.join(where)}\n  " + reason.replace("\n", "\n  ")
        for (variant, status, reason), where in cases.items()
    ]
    if passed:
        remarks.append("\nIt passed. dotbench.check tries other shapes, and special values.")
    elif all(row["status"] == "skipped" for row in rows if row["role"] == "candidate"):
        remarks.append("\nNothing was checked, so it has not passed.")
    return remarks


def _shape(given: Any) -> Shape:
    try:
        shape = tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))
    except TypeError:
        shape = ()
    if not shape or min(shape) < 1:
        raise ValueError(f"a shape is positive whole numbers, such as (8, 4096), not {given!r}")
    return shape


def _as_taken(kernel: _kernel.Declaration, shape: Shape) -> Shape:
    """A row-wise kernel reduces the last dimension, and any other all the elements."""
    return (math.prod(shape[:-1]), shape[-1]) if kernel.row_wise else (math.prod(shape),)


def _case_flags(kernel: _kernel.Declaration, shapes: Iterable[Shape]) -> list[str]:
    is_batched = kernel.op == "dot" and kernel.row_wise
    flags = ["--op", "batched" if is_batched else kernel.op, *["--with-y"] * kernel.with_y]
    if not kernel.row_wise:
        return [*flags, *(f"--size={n}" for (n,) in shapes)]
    if operations()[kernel.op].takes_axis:
        flags.append("--axis=1")
    shares_y = kernel.shared_y and not operations()[kernel.op].gives_rows
    return [*flags, *(f"--shape={rows}x{n}" + f",{n}" * shares_y for rows, n in shapes)]


def _row(kernel: _kernel.Declaration, found: dict[str, Any]) -> Row:
    shape = found["params"].get("shape", str(found["n"]))
    time = median(found["samples_us"]) if "samples_us" in found else None
    return {
        "op": kernel.op,
        "shape": tuple(map(int, shape.partition(",")[0].split("x"))),
        "type": found["type"],
        "variant": found["variant"],
        "role": found["role"],
        "status": found.get("status", "pass"),
        "reason": found.get("reason", ""),
        "time_us": time,
        "gb_per_s": time and found["bytes"] / time / 1e3,
        "ulp_error": found.get("ulp_error"),
        "checked_calls": found.get("checked_calls") or None,
        "host_us": None if found["role"] == "floor" else found.get("host_us"),
        "host_clock": found.get("host_clock", False),
    }


def _with_ratios(rows: list[Row]) -> list[Row]:
    times = {(_case(row), row["role"]): row["time_us"] for row in rows}
    for row in rows:
        for key, role in [("speedup", "baseline"), ("share_of_floor", "floor")]:
            other = times.get((_case(row), role))
            row[key] = other and row["time_us"] and other / row["time_us"]
    return rows


def _run(kernels: list[_kernel.Declaration], shapes: Sequence[Shape], *flags: str) -> list[Row]:
    """The kernels differ only in their type."""
    kernel = kernels[0]
    taken = list(dict.fromkeys(_as_taken(kernel, shape) for shape in shapes))
    types = [each.type for each in kernels]
    peers = [peer for each in kernels for peer in _peers.peer_of(each)]
    variants = {kernel.name, *(peer.name for peer in peers)}
    if operations()[kernel.op].gives_rows:
        variants.add("copy" if kernel.device == "gpu" else "cpu_copy")
    arguments = ["run", "--one-worker", "--rounds=1", *_case_flags(kernel, taken), *flags]
    arguments += [f"--type={','.join(types)}", f"--variant={','.join(variants)}"]
    _, found = _check.run_with([*kernels, *peers], arguments)
    # One that crashed while it was timed is in both lists.
    rows = {each["name"]: _row(kernel, each) for each in [*found["benchmarks"], *found["untimed"]]}

    # A generated matrix has only about the size that is asked for.
    order = [*taken, *(row["shape"] for row in rows.values())]

    def place(row: Row) -> tuple[int, ...]:
        roles = ["candidate", "baseline", "floor"]
        return types.index(row["type"]), order.index(row["shape"]), roles.index(row["role"])

    return _with_ratios(sorted(rows.values(), key=place))


def bench(
    function: Callable[..., Any],
    /,
    shapes: Iterable[Iterable[int] | int] | None = None,
    types: Iterable[str] | None = None,
    *,
    eps: float | None = None,
    **options: Any,
) -> BenchReport:
    """Checks a kernel on these shapes, times it beside its framework's own, and prints a table.

    The function has `@dotbench.kernel(...)`, or `options` are that decorator's arguments. `types`
    replace the declared ones. A row-wise kernel reduces the last dimension of each shape, and any
    other gets all the elements as one vector. Every timed call is judged, with a cold cache.

    It runs in another process, so a crash or a hang is a finding like any other.
    """
    declared = _check.declarations_of(function, options)
    chosen = None if shapes is None else [_shape(shape) for shape in shapes]
    if chosen == []:
        raise ValueError("shapes is empty")
    if types is not None:
        types = [types] if isinstance(types, str) else list(types)
        if not (types := [_kernel.choice("types", each, real_types()) for each in types]):
            raise ValueError("types is empty")
    forms: dict[tuple[Any, ...], dict[str, _kernel.Declaration]] = {}
    for each in declared:
        forms.setdefault((each.name, each.op, each.row_wise, each.shared_y), {})[each.type] = each
    rows: list[Row] = []
    for by_type in forms.values():
        first = next(iter(by_type.values()))
        kernels = [
            by_type.get(t) or replace(first, type=t) for t in dict.fromkeys(types or by_type)
        ]
        usual = USUAL_MATRICES if first.row_wise else USUAL_VECTORS
        rows += _run(kernels, chosen or usual, *[f"--eps={eps}"] * (eps is not None))
    report = BenchReport(rows)
    print(report)
    return report
