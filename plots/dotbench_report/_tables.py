"""The tables of a report, as rows that HTML, Markdown and CSV all draw from."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from . import _text
from ._model import Result, ResultFile, Run, group_by
from ._sweeps import Study, case_order, describe

Value = str | float | None


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[Result], Value]
    show: Callable[[float], str] | None = None  # only columns of numbers have one
    filter: bool = False

    def text(self, result: Result) -> str:
        value = self.value(result)
        if value is None or isinstance(value, str):
            return value or ""
        return self.show(value) if self.show else str(value)


def columns(study: Study) -> list[Column]:
    def conditions(result: Result) -> str:
        setting = result.case.setting(
            "op", "type", "n", "cache", *["batch"] * result.case.is_row_wise
        )
        return describe(study.unusual(setting))

    run = [Column("Run", lambda r: r.run, filter=True)] if len(study.runs) > 1 else []
    rows = Column(
        "Rows", lambda r: r.case.rows if r.case.is_row_wise else None, "{:,}".format, filter=True
    )
    held = Column("Holds the host (µs)", lambda r: r.host_time, _text.number)
    return [
        Column("Variant", lambda r: r.variant.label, filter=True),
        *run,
        Column("Operation", lambda r: r.case.op, filter=True),
        Column("Type", lambda r: r.case.type, filter=True),
        *[rows] * any(result.case.is_row_wise for result in study.results),
        Column("n", lambda r: r.case.n, lambda n: _text.size(int(n)), filter=True),
        Column("Cache", lambda r: str(r.case.params.get("cache", "")), filter=True),
        Column("Other parameters", conditions),
        Column("Device", lambda r: r.variant.device, filter=True),
        Column("Time (µs)", lambda r: r.time, _text.number),
        Column("Spread", lambda r: r.spread, "±{:.1%}".format),
        *[held] * any(result.host_time for result in study.results),
        Column("GB/s", lambda r: r.gigabytes_per_second, _text.number),
        Column("Share of floor", lambda r: r.share_of_floor, "{:.0%}".format),
        Column("Speed-up", lambda r: r.speedup, lambda ratio: f"{_text.number(ratio)}×"),
        Column("Error (ulp)", lambda r: r.worst("ulp_error"), _text.number),
        Column("Calls judged", lambda r: r.checked_calls, "{:,}".format),
        Column("Notes", _notes),
    ]


def _notes(result: Result) -> str:
    notes = {
        "floor": result.variant.is_floor,
        "baseline": result.baseline is result,
        "fallback": result.path == "fallback",
        "* no correct digit": result.no_correct_digit,
        "too fast to be true": result.too_fast,
        "some rounds by the GPU's events": result.mixed_clocks,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def marks(study: Study) -> list[str]:
    """What the marks in this report mean."""
    sentences = []
    if lower := next((r.variant for r in study.results if r.variant.lower_precision), None):
        sentences.append(
            f"A name such as {lower.label} marks a variant that declares lower precision: only "
            "that many significant bits survive. It is never recommended over a full-precision one."
        )
    if any(result.variant.host_clock for result in study.results):
        sentences.append(
            "A variant marked (host clock) waits for the GPU, so the GPU's events cannot time it. "
            "Its time includes the launch and the wait, which the others' times leave out."
        )
    if names := sorted({r.variant.name for r in study.results if r.variant.ignores_stream}):
        sentences.append(
            f"The time of {_text.listing(names)} was taken on the default stream, since such a "
            "kernel ignores the stream that it is given."
        )
    if any(result.no_correct_digit for result in study.results):
        sentences.append(
            "A * marks a result with no correct digit: it is off by half the exact value or more, "
            "or is not finite. Rounding alone can do that when terms cancel or overflow. It is "
            "never recommended over a result with correct digits, unless it is just the worst of "
            "many sums of random data."
        )
    return sentences


def ranked(study: Study) -> list[Result]:
    """Case by case, the plainest first. In each, the floor and then the fastest."""
    cases = sorted(
        {result.case for result in study.results},
        key=lambda case: (len(study.unusual(case.setting())), case_order(case)),
    )
    place = {case: index for index, case in enumerate(cases)}
    return sorted(
        study.results,
        key=lambda r: (
            r.variant.device != study.main_device,
            place[r.case],
            r.run,
            not r.variant.is_floor,
            r.time,
        ),
    )


@dataclass(frozen=True)
class Untimed:
    """The cases that one variant left untimed with one status."""

    status: str
    variant: str
    results: list[Result]


def untimed(runs: Sequence[Run]) -> list[Untimed]:
    left_out = [result for run in runs for result in run.results if not result.timed]
    left_out.sort(key=lambda r: (not r.failed, r.status, r.variant.name, case_order(r.case)))
    groups = group_by(
        left_out, lambda r: (r.status, r.variant.label + (f" ({r.run})" if len(runs) > 1 else ""))
    )
    return [Untimed(status, variant, results) for (status, variant), results in groups.items()]


_FACTS = {
    "device": "Device",
    "compute_capability": "Compute capability",
    "sm_count": "Multiprocessors",
    "sm_clock_mhz": "Core clock (MHz)",
    "memory_clock_mhz": "Memory clock (MHz)",
    "memory_bytes": "Memory (GiB)",
    "l2_bytes": "L2 cache (MiB)",
    "peak_bytes_per_second": "Peak bandwidth (GB/s)",
    "driver": "Driver",
    "cuda": "CUDA",
    "cublas": "cuBLAS",
    "cccl": "CCCL",
    "profiler": "Nsight Compute",
    "cpu": "CPU",
    "threads": "CPU threads",
    "cpu_blas": "CPU BLAS",
    "compiler": "Compiler",
    "cuda_compiler": "CUDA compiler",
    "flags": "Flags",
    "dotbench_version": "dotbench",
    "commit": "Commit",
    "date": "Date",
    "suite": "Suite",
    "rounds": "Rounds",
    "seed": "Seed",
    "wall_seconds": "Duration (s)",
}
_UNITS = {"memory_bytes": 2**30, "l2_bytes": 2**20, "peak_bytes_per_second": 1e9, "wall_seconds": 1}


def machine(run: Run) -> Iterator[tuple[str, str]]:
    def shown(file: ResultFile, key: str) -> str:
        value = file.context.get(key)
        if key in _UNITS and isinstance(value, int | float):
            return _text.number(value / _UNITS[key])
        return file.fact(key)

    for key, title in _FACTS.items():
        if values := list(dict.fromkeys(filter(None, (shown(file, key) for file in run.files)))):
            yield title, ", ".join(values)


def commands(run: Run) -> list[str]:
    return list(dict.fromkeys(filter(None, (file.fact("command") for file in run.files))))


_CSV_NUMBERS = ("bytes", "condition", "ulp_error", "rel_error", "kahan_rel_error", "rel_bound")


def as_csv(runs: Sequence[Run]) -> str:
    """Every result, untimed ones too, at full precision."""
    results = [result for run in runs for result in run.results]
    records = [_record(result) for result in results]
    keys = list(dict.fromkeys(key for r in results for key in r.case.params))
    measured = dict.fromkeys(key for record in records for key in record)
    header = ["run", "case_id", *keys, *measured]
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_text.spreadsheet, header))
    for result, record in zip(results, records, strict=True):
        cells = [result.run, result.case.id, *map(result.case.params.get, keys)]
        row = [*cells, *map(record.get, measured)]
        writer.writerow(_text.spreadsheet(cell) if isinstance(cell, str) else cell for cell in row)
    return buffer.getvalue()


def _record(result: Result) -> dict[str, Value]:
    variant = result.variant
    record: dict[str, Value] = {
        "variant": variant.name,
        "device": variant.device,
        "role": variant.role,
        "repeatable": variant.repeatable,
        "correctly_rounded": variant.correctly_rounded,
        "precision_bits": variant.precision_bits,
        "status": result.status,
        "reason": result.reason,
    }
    if not result.timed:
        return record
    return record | {
        "rounds": len(result.round_times),
        "time_us": result.time,
        "min_us": min(result.round_times),
        "max_us": max(result.round_times),
        "gb_per_s": result.gigabytes_per_second,
        "share_of_floor": result.share_of_floor,
        "speedup": result.speedup,
        **{key: result.worst(key) for key in _CSV_NUMBERS},
        "path": result.path,
        "checked_calls": result.checked_calls,
        "no_correct_digit": result.no_correct_digit,
        "too_fast": result.too_fast,
        "host_us": result.host_time,
        "host_clock": variant.host_clock,
        **{f"median_{key}": found.median for key, found in result.over_seeds.items()},
        **{f"profile_{key}": value for key, value in result.counters.items()},
    }
