"""Finds the cases that differ in one parameter, and puts what they share into words."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from . import _text
from ._model import Case, Parameter, Result, Run, Setting, group_by

TIMING_ONLY = ("cache", "result_on", "timing")  # they change the time, but not the input
_CONDITIONS = ("data", "target_condition", "seed", "result_on", "timing", "threads", "launch")

# What goes without saying in a title or a file name.
_USUAL: dict[str, tuple[Parameter, ...]] = {
    "batch": (1,),
    "incx": (1,),
    "incy": (1,),
    "layout": ("contiguous",),
    "offset": (0, "0", "0,0"),
    "index_bits": (32,),
    "base": (0,),
    "data": ("uniform",),
    "cache": ("cold",),
    "result_on": ("device",),
}
_PHRASES = {
    "op": "{}",
    "type": "{}",
    "layout": "{}",
    "n": "n = {}",
    "data": "{} data",
    "cache": "{} cache",
    "result_on": "result on {}",
    "timing": "many calls in a {}",
    "index_bits": "{}-bit indices",
    "index_order": "{}",
    "outputs": "{} outputs",
    "lengths": "{} lengths",
    "matrix": "{} matrix",
    "with_y": "with a y",
    "target_condition": "condition {}",
}
_SELF_EXPLAINING = (
    "layout",
    "data",
    "cache",
    "result_on",
    "timing",
    "index_order",
    "lengths",
    "matrix",
)
_TYPE_ORDER = {name: rank for rank, name in enumerate(("f32", "f64", "f16", "bf16", "c64", "c128"))}


def type_order(name: str) -> tuple[int, str]:
    return _TYPE_ORDER.get(name, len(_TYPE_ORDER)), name


def case_order(case: Case) -> tuple[object, ...]:
    values = [(k, (v, "") if not isinstance(v, str) else (0, v)) for k, v in case.params.items()]
    return case.op, type_order(case.type), case.n, values


def by_type(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups = group_by(results, lambda result: result.case.type)
    return {name: groups[name] for name in sorted(groups, key=type_order)}


def describe(setting: Iterable[tuple[str, Parameter]]) -> str:
    phrases = []
    stated = dict(setting)
    for key, value in stated.items():
        if key == "layout" and value in stated:  # "offset 1,1" says it all.
            continue
        if key in ("n", "batch", "outputs") and isinstance(value, int):
            shown = _text.size(value)
        else:
            shown = f"{value:g}" if isinstance(value, float) else str(value)
        phrases.append(_PHRASES[key].format(shown) if key in _PHRASES else f"{key} {shown}")
    return ", ".join(phrases)


def shared_setting(cases: Iterable[Case]) -> Setting:
    first, *others = cases
    return tuple((k, v) for k, v in first.setting() if all(c.params.get(k) == v for c in others))


@dataclass
class Sweep:
    """Results on one device that share a setting, in any type."""

    device: str
    setting: Setting
    results: list[Result]

    @property
    def op(self) -> str:
        return self.results[0].case.op


class Study:
    """The timed results of all runs in a report, and the sweeps that they form."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.results = [result for run in runs for result in run.timed]
        devices = {result.variant.device for result in self.results}
        self.main_device = "gpu" if "gpu" in devices else "cpu"
        self._cases = {result.case for result in self.results}
        self.main_op = max(
            sorted(counts := Counter(result.case.op for result in self.results)),
            key=lambda op: counts[op],
            default="",
        )
        self._unvaried = {
            key
            for key in ("seed", "threads")
            if len({case.params.get(key) for case in self._cases} - {None}) <= 1
        }

    def sweeps(
        self,
        along: Sequence[str],
        position: Callable[[Case], Hashable],
        at_least: int,
    ) -> list[Sweep]:
        """Sweeps over the parameters `along`, the main device's most usual one first."""
        groups = group_by(
            self.results,
            lambda r: (r.variant.device, self._canonical(r.case.setting("type", *along))),
        )
        found = []
        for (device, setting), results in groups.items():
            kept = [
                result
                for typed in by_type(results).values()
                if len({position(result.case) for result in typed}) >= at_least
                for result in typed
            ]
            if kept:
                found.append(Sweep(device, setting, kept))
        return sorted(found, key=self.prominence)

    @cached_property
    def size_sweeps(self) -> list[Sweep]:
        return self.sweeps(["n"], lambda case: case.n, at_least=3)

    @cached_property
    def main_sweeps(self) -> list[Sweep]:
        return [sweep for sweep in self.size_sweeps if sweep.op == self.main_op]

    def sweeps_of_shapes(self) -> list[Sweep]:
        """Row-wise results that differ only in their rows and their width."""
        sweeps = self.sweeps(["n", "batch", "shape"], lambda case: case.n, at_least=1)
        row_wise = [
            Sweep(sweep.device, sweep.setting, [r for r in sweep.results if r.case.is_row_wise])
            for sweep in sweeps
        ]
        return [sweep for sweep in row_wise if sweep.results]

    @cached_property
    def stride_sweeps(self) -> list[Sweep]:
        return self.sweeps_of_strides(at_least=3)

    def sweeps_of_strides(self, at_least: int) -> list[Sweep]:
        return self.sweeps(["incx", "incy", "layout"], strides, at_least)

    @cached_property
    def condition_sweeps(self) -> list[Sweep]:
        key = "target_condition"
        return self.sweeps([key], lambda case: case.params.get(key), at_least=3)

    @cached_property
    def unswept(self) -> list[Result]:
        sweeps = (*self.size_sweeps, *self.stride_sweeps, *self.condition_sweeps)
        swept = {id(result) for sweep in sweeps for result in sweep.results}
        return [result for result in self.results if id(result) not in swept]

    def unusual(self, setting: Setting) -> Setting:
        return tuple(
            (key, value)
            for key, value in setting
            if key not in self._unvaried and value not in _USUAL.get(key, ())
        )

    def conditions(self, setting: Setting) -> str:
        """For a title: the cache state and data always, the rest where it is unusual."""
        unusual = dict(self.unusual(setting))
        return describe((k, v) for k, v in setting if k in unusual or k in ("cache", "data"))

    def choices(self, device: str, setting: Setting, type_name: str = "") -> dict[str, str]:
        """What the page's menus show for a setting, apart from its length."""
        stated = dict(setting)
        rest = [item for item in self.unusual(setting) if item[0] not in ("op", "type", "n")]
        layout = [item for item in rest if item[0] not in (*_CONDITIONS, "cache")]
        conditions = dict(item for item in rest if item[0] in _CONDITIONS)
        if "data" in stated:
            conditions = {"data": stated["data"]} | conditions
        return {
            "Device": device.upper(),
            "Operation": str(stated.get("op", "")),
            "Type": type_name,
            "Layout": describe(layout) or "contiguous",
            "Cache": str(stated.get("cache", "")),
            "Conditions": describe(conditions.items()),
        }

    def device_name(self, device: str) -> str:
        if len(self.runs) == 1:
            return self.runs[0].device_name(device)
        return _text.listing(run.label for run in self.runs)

    def file_name(self, stem: str, sweep: Sweep, *without: str) -> str:
        parts = [stem] + [sweep.device] * (sweep.device != self.main_device)
        for key, value in self.unusual(sweep.setting):
            if key not in ("op", "n", *without):
                parts.append(str(value) if key in _SELF_EXPLAINING else f"{key}{value}")
        return _text.slug("-".join(parts))

    @staticmethod
    def _canonical(setting: Setting) -> Setting:
        # A zero offset may be stated or left out.
        return tuple((k, v) for k, v in setting if k != "offset" or v not in _USUAL[k])

    def prominence(self, sweep: Sweep) -> tuple[object, ...]:
        return (
            sweep.device != self.main_device,
            sweep.op != self.main_op,
            len(self.unusual(sweep.setting)),
            -len(sweep.results),
        )


def one_per_input(sweeps: list[Sweep]) -> list[Sweep]:
    """The cache's state and the result's place change the time, but not the error."""
    groups = group_by(
        sweeps,
        lambda s: (s.device, *(item for item in s.setting if item[0] not in TIMING_ONLY)),
    )
    return [group[0] for group in groups.values()]


def strides(case: Case) -> tuple[Parameter, Parameter]:
    return case.params.get("incx", 1), case.params.get("incy", 1)
