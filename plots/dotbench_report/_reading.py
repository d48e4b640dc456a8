"""Reads one result file, dotbench's or plain Google Benchmark's, and checks its shape."""

import math
from pathlib import Path
from typing import Any

from ._loading import check_total_size, json_files_below, read_json
from ._model import (
    SKIPPED,
    TIMED,
    Case,
    InputError,
    Parameter,
    Quartiles,
    Result,
    ResultFile,
    Summary,
    Variant,
)
from ._paths import PathShortener
from ._text import printable

FORMAT = 1
COMPARISON_KEY = "dotbench_comparison_format"
TREE_KEY = "dotbench_tree_format"
COUNTERS = (
    *("kernels", "kernel_us", "blocks", "threads", "memory_bytes", "global_atomics"),
    *("shared_atomics", "bank_conflicts", "occupancy", "memory_utilization", "sm_utilization"),
)

_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
# The order in which titles give the parameters. Any others follow.
_FIRST_KEYS = ("op", "type", "n", "batch", "incx", "incy", "layout", "data", "cache", "result_on")
_NUMBERS = (
    *("bytes", "condition", "ulp_error", "rel_error", "kahan_rel_error", "rel_bound"),
    *("reference_rel_error", "repeat_runs", "repeat_distinct", "repeat_spread_ulps"),
    *("launch_shapes", "launch_distinct", "launch_spread_ulps", "host_us", "seeds"),
    "terms_per_output",
)
_OVER_SEEDS = ("seed_rel_error", "seed_scaled_error")

Row = dict[str, Any]


class _BadRowError(Exception):
    pass


def read_file(path: Path) -> ResultFile:
    return interpret(path, read_json(path))


def read_files(*paths: Path) -> list[ResultFile]:
    """A folder stands for all the result files below it."""
    below = {path: json_files_below(path) for path in paths if path.is_dir()}
    check_total_size(found for path in paths for found in below.get(path, [path]))
    return [
        file
        for path in paths
        for file in (_read_folder(path, below[path]) if path in below else [read_file(path)])
    ]


def _read_folder(folder: Path, paths: list[Path]) -> list[ResultFile]:
    files = []
    for path in paths:
        document = read_json(path)
        if not (isinstance(document, dict) and document.keys() & {COMPARISON_KEY, TREE_KEY}):
            files.append(interpret(path, document))
    if not files:
        raise InputError(f"{folder} holds no result files (*.json or *.json.gz).")
    return files


def interpret(path: Path, document: Any) -> ResultFile:
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a result file: it is not a JSON object.")
    if TREE_KEY in document:
        raise InputError(f"{path} holds an order of addition and no results. Render it alone.")
    context = document.get("context", {})
    if not isinstance(context, dict):
        raise InputError(f"{path} is not a result file: `context` is not an object.")
    plain = "dotbench_format" not in context
    if not plain:
        _check_format(path, context["dotbench_format"])
    _check_look(path, context)
    shorten = PathShortener(printable(str(context.get("command", ""))))
    context = {k: shorten(printable(v)) if isinstance(v, str) else v for k, v in context.items()}
    file = ResultFile(path, context, [], [])
    cases: dict[str, Case] = {}
    for section in ("benchmarks", "untimed"):
        rows = document.get(section, [] if plain and section == "untimed" else None)
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(f"{path} is not a result file: it has no list of `{section}` rows.")
        for number, row in _measurements(rows):
            try:
                result = _plain_row(row) if plain else _dotbench_row(row, section, cases)
                file.round_of_row.append(int(_number(row, "round") or 0))
            except _BadRowError as error:
                raise InputError(f"{path}: row {number} of `{section}` {error}.") from error
            result.reason = shorten(result.reason)
            file.rows.append(result)
    if not file.rows and not context.get("partial"):
        raise InputError(f"{path} is empty: it holds no benchmarks.")
    return file


def _check_format(path: Path, version: Any) -> None:
    if version == FORMAT:
        return
    if isinstance(version, int | float) and version > FORMAT:
        raise InputError(
            f"{path} has the newer format {version}, and this version reads format {FORMAT}. "
            "Update dotbench-report."
        )
    raise InputError(f"{path} has the unknown format {version!r}.")


def _check_look(path: Path, context: Row) -> None:
    look, share = context.get("dotbench_look", 1), context.get("dotbench_alpha_share", 1)
    if not (isinstance(look, int) and isinstance(share, int | float) and 0 < share <= 1):
        raise InputError(f"{path} has an unusable `dotbench_look` or `dotbench_alpha_share`.")


def _measurements(rows: list[Row]) -> list[tuple[int, Row]]:
    """Numbered rows without the aggregates, unless they are all that a benchmark left.

    Its median, or else its mean, then stands for it, with the other aggregates as further keys.
    """
    measured = []
    aggregates: dict[str, dict[str, tuple[int, Row]]] = {}
    for number, row in enumerate(rows, start=1):
        if row.get("run_type") == "aggregate":
            kinds = aggregates.setdefault(str(row.get("run_name")), {})
            kinds[str(row.get("aggregate_name"))] = number, row
        else:
            measured.append((number, row))
    names = {str(row.get("name")) for _, row in measured}
    for name, kinds in aggregates.items():
        if name not in names and (centre := kinds.get("median") or kinds.get("mean")):
            others = {kind: row.get("real_time") for kind, (_, row) in kinds.items()}
            measured.append((centre[0], others | centre[1]))
    return measured


def _plain_row(row: Row) -> Result:
    aggregate = row.get("run_type") == "aggregate"
    name = _text(row, "run_name" if aggregate else "name")
    result = _with_time(Result(Case(name, {}), Variant("")), row)
    if aggregate and result.timed:
        result.summary = _summary(row)
    return result


def _summary(row: Row) -> Summary | None:
    """That of the log-normal distribution with the row's mean and standard deviation."""
    mean, deviation = _number(row, "mean"), _number(row, "stddev")
    count = _number(row, "repetitions") or _number(row, "iterations") or 0
    if mean is None or mean <= 0 or deviation is None or count < 2:
        return None
    variance = 2 * math.log(math.hypot(1, deviation / mean))
    log_mean = math.log(mean) + math.log(_MICROSECONDS[_text(row, "time_unit", "ns")])
    return Summary(log_mean - variance / 2, math.sqrt(variance), int(count))


def _dotbench_row(row: Row, section: str, cases: dict[str, Case]) -> Result:
    case_id = _text(row, "case_id")
    if case_id not in cases:
        cases[case_id] = Case(case_id, _parameters(row))
    variant = Variant(
        name=_text(row, "variant"),
        device=_text(row, "device"),
        role=_text(row, "role"),
        featured=bool(row.get("featured")),
        repeatable=bool(row.get("repeatable")),
        correctly_rounded=bool(row.get("correctly_rounded")),
        precision_bits=_precision_bits(row),
        swept_kernel=_text(row, "swept_kernel", ""),
        host_clock=bool(row.get("host_clock")),
        ignores_stream=bool(row.get("ignores_stream")),
    )
    result = Result(cases[case_id], variant)
    if section == "untimed":
        result.status, result.reason = _text(row, "status"), _text(row, "reason")
        if result.timed:
            raise _BadRowError(f"has the status `{TIMED}`")
        return result
    result.numbers = {key: [v] for key in _NUMBERS if (v := _number(row, key)) is not None}
    result.over_seeds = {key: found for key in _OVER_SEEDS if (found := _quartiles(row, key))}
    result.counters = _counters(row)
    result.bits = {f"{row.get('value')} {row.get('value_digest')}"}
    result.exact = str(row.get("exact"))
    result.path = _text(row, "path", "")
    result.no_correct_digit = not variant.is_floor and _has_no_correct_digit(row)
    if (calls := _number(row, "checked_calls")) is not None:
        result.checked_calls = int(calls)
    return _with_time(result, row)


def _quartiles(row: Row, key: str) -> Quartiles | None:
    if (values := row.get(key)) is None:
        return None
    if not isinstance(values, list) or len(values) != 5:
        raise _BadRowError(f"has a `{key}` that is not a list of five numbers")
    lower, median, upper = (_number({key: value}, key) for value in values[1:4])
    if lower is None or median is None or upper is None:
        return None
    return Quartiles(lower, median, upper)


def _counters(row: Row) -> dict[str, float]:
    profile = row.get("profile") or {}
    if not isinstance(profile, dict):
        raise _BadRowError("has a `profile` that is not an object")
    return {key: value for key in COUNTERS if (value := _number(profile, key)) is not None}


def _precision_bits(row: Row) -> int | None:
    if not row.get("lower_precision"):
        return None
    stated = [bits for key in ("input_bits", "accumulator_bits") if (bits := _number(row, key))]
    if not stated:
        raise _BadRowError("has `lower_precision`, but no `input_bits` or `accumulator_bits`")
    return int(min(stated))


def _has_no_correct_digit(row: Row) -> bool:
    if (error := _number(row, "rel_error")) is not None:
        return error >= 0.5
    # The file writes an error that is not finite as null.
    exact = row.get("exact")
    measured = bool(row.get("value")) and isinstance(exact, list)
    return measured and not any(entry in ("inf", "-inf", "nan") for entry in exact or ())


def _with_time(result: Result, row: Row) -> Result:
    if row.get("error_occurred"):
        result.status, result.reason = "error", _text(row, "error_message", "")
    elif row.get("skipped"):
        result.status, result.reason = SKIPPED, _text(row, "skip_message", "")
    else:
        unit = _text(row, "time_unit", "ns")
        if unit not in _MICROSECONDS:
            raise _BadRowError(f"has the unknown time unit `{unit}`")
        if "real_time" not in row:
            raise _BadRowError("has no `real_time`")
        time = (_number(row, "real_time") or 0) * _MICROSECONDS[unit]
        if 0 < time < math.inf:
            result.round_times = [time]
        else:
            result.status, result.reason = "error", f"its time is {row['real_time']}"
    return result


def _parameters(row: Row) -> dict[str, Parameter]:
    stated = row.get("params")
    if not isinstance(stated, dict):
        raise _BadRowError("has `params` that are not an object")
    merged = dict.fromkeys(_FIRST_KEYS) | dict(sorted(stated.items()))
    size = _number(merged, "n")
    if size is None or size < 0:
        raise _BadRowError("has no length `n`")
    merged["n"] = int(size)  # some tools save 1024 as 1024.0
    return {printable(k): _parameter(v) for k, v in merged.items() if v not in (None, "", [])}


def _parameter(value: Any) -> Parameter:
    if isinstance(value, list):
        if any(isinstance(part, list | dict) for part in value):
            raise _BadRowError("has `params` that are nested too deeply")
        return ",".join(str(_parameter(part)) for part in value)
    return value if isinstance(value, int | float) else printable(str(value))


def _text(row: Row, key: str, default: str | None = None) -> str:
    value = row.get(key)
    if value is None and default is not None:
        return default
    if not isinstance(value, str):
        raise _BadRowError(f"has no text `{key}`")
    return printable(value)


def _number(row: Row, key: str) -> float | None:
    value = row.get(key)
    if value is None:
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except (TypeError, OverflowError) as error:
        raise _BadRowError(f"has a `{key}` that is not a number") from error
