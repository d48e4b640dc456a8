"""The decorator that enters a Python function as a kernel."""

import importlib
import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from dotbench._operations import operations, real_types

Function = TypeVar("Function", bound=Callable[..., Any])

ARRAYS = ("torch", "cupy", "jax", "numpy")


@dataclass(frozen=True)
class Declaration:
    """A kernel for one type. The engine reads these fields by name."""

    function: Callable[..., Any]
    name: str
    op: str
    type: str
    arrays: str
    device: str
    params: dict[str, list[int]]
    takes_out: bool
    scratch: int | Callable[..., int]
    min_length: int
    max_length: int | None
    length_multiple: int
    aligned: int
    input_bits: int | None
    accumulator_bits: int | None
    row_wise: bool
    shared_y: bool
    with_y: bool
    any_base: bool
    strided: bool
    cleared_result: bool
    zeroed_scratch: bool
    repeatable: bool
    batch_invariant: bool
    twice_precision: bool
    unscaled: bool
    is_peer: bool = False  # It is its framework's own function.

    def scratch_bytes(self, n: int, rows: int) -> int:
        if not callable(self.scratch):
            return self.scratch
        return count("scratch", self.scratch(n, rows) if self.row_wise else self.scratch(n))

    def framework(self) -> str:
        return f"{self.arrays} {importlib.import_module(self.arrays).__version__}"


# Every kernel that this process has declared.
declared: list[Declaration] = []


def choice(argument: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise ValueError(f"{argument} cannot be {value!r}. Choose from {', '.join(choices)}")
    return value


def count(argument: str, value: Any) -> int:
    if not hasattr(value, "__index__") or not 0 <= value < 2**63:
        raise ValueError(f"{argument} must be a whole number that is not negative, not {value!r}")
    return operator.index(value)


def sweep(name: str, values: Iterable[int]) -> list[int]:
    listed = list(values) if isinstance(values, Iterable) else []
    if not listed or not all(hasattr(v, "__index__") and abs(v) < 2**63 for v in listed):
        raise ValueError(f"params[{name!r}] must list whole numbers or booleans, as [256, 1024]")
    return listed


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # A built-in function need not have a signature.
        return {}


def takes_out(function: Callable[..., Any]) -> bool:
    """An `out` with a default, as most frameworks' functions have, is left to that default."""
    out = parameters_of(function).get("out")
    return out is not None and out.default is out.empty


def kernel(
    function: None = None,
    /,
    *,
    op: str = "dot",
    types: Iterable[str] = ("f32",),
    arrays: str = "numpy",
    params: Mapping[str, Iterable[int]] | None = None,
    name: str | None = None,
    device: str | None = None,
    row_wise: bool = False,
    shared_y: bool = False,
    with_y: bool = False,
    any_base: bool = False,
    strided: bool | None = None,
    aligned: int = 1,
    length_multiple: int = 1,
    min_length: int = 1,
    max_length: int | None = None,
    cleared_result: bool = False,
    scratch: int | Callable[..., int] = 0,
    zeroed_scratch: bool = False,
    repeatable: bool = False,
    batch_invariant: bool = False,
    twice_precision: bool = False,
    unscaled: bool = False,
    input_bits: int | None = None,
    accumulator_bits: int | None = None,
) -> Callable[[Function], Function]:
    """Enters a function for `dotbench run --kernel FILE.py`, `check` and `reveal`.

    The function gets x, then y if the operation has one, and then each of `params` by name. It
    returns the result, or takes `out` and fills it. It stays the plain function that it was.

    op
        dot, sum, asum, nrm2, mean, var, cosine or sqdist. With `row_wise`, x is a matrix, and each
        row gives a result. A var that has the parameter `ddof` gets it.
        Or scatter, segments or spmv: after x and y they get `index, outputs`, `starts` and
        `index, starts`.
        softmax and rms_norm get a matrix and give one. rms_norm gets x, the weights and eps.
    types
        Of f32, f64, f16 and bf16.
    arrays
        torch, cupy, jax or numpy. NumPy runs on the CPU, and so do torch and jax with
        `device="cpu"`.
    params
        The values to sweep. Each combination is a variant.

    The others say what the kernel needs and claims, as docs/your-kernel.md describes for C++.
    """
    if function is not None:
        raise TypeError("write @dotbench.kernel(...), with brackets and with each argument's name")
    if isinstance(types, str):
        types = [types]
    if not (types := [choice("types", each, real_types()) for each in types]):
        raise ValueError("types is empty")
    choice("arrays", arrays, ARRAYS)
    devices = {"numpy": ("cpu",), "cupy": ("gpu",)}.get(arrays, ("gpu", "cpu"))
    known = tuple(key for key, each in operations().items() if each.declarable or each.takes_batch)
    stated = operations()[choice("op", op, known)]
    is_batched = stated.takes_batch and not stated.gives_rows
    options: dict[str, Any] = {
        "op": "dot" if is_batched else op,
        "arrays": arrays,
        "device": choice(f"the device of {arrays} arrays", device or devices[0], devices),
        "params": {key: sweep(key, values) for key, values in (params or {}).items()},
        "scratch": scratch if callable(scratch) else count("scratch", scratch),
        "min_length": count("min_length", min_length),
        "max_length": max_length and count("max_length", max_length),
        "length_multiple": count("length_multiple", length_multiple),
        "aligned": count("aligned", aligned),
        "input_bits": input_bits and min(count("input_bits", input_bits), 53),
        "accumulator_bits": accumulator_bits
        and min(count("accumulator_bits", accumulator_bits), 53),
        "row_wise": bool(row_wise or shared_y or stated.takes_batch),
        "shared_y": bool(shared_y or (stated.gives_rows and stated.reads_y)),
        "with_y": bool(with_y),
        "any_base": bool(any_base),
        "strided": not stated.gives_rows if strided is None else bool(strided),
        "cleared_result": bool(cleared_result),
        "zeroed_scratch": bool(zeroed_scratch),
        "repeatable": bool(repeatable),
        "batch_invariant": bool(batch_invariant),
        "twice_precision": bool(twice_precision),
        "unscaled": bool(unscaled),
    }

    def declare(function: Function) -> Function:
        fills = takes_out(function)
        if arrays == "jax" and (fills or scratch):
            raise TypeError("a JAX array cannot be changed, so a JAX kernel has no out or scratch")
        if cleared_result and not fills:
            raise TypeError("cleared_result needs a function that takes out")
        own_name = getattr(function, "__name__", "kernel").strip("<>")
        declared.extend(
            Declaration(function, str(name or own_name), type=each, takes_out=fills, **options)
            for each in types
        )
        return function

    return declare


def declarations(function: Callable[..., Any], **options: Any) -> list[Declaration]:
    """What the decorator would enter for it."""
    known = len(declared)
    kernel(**options)(function)
    made, declared[known:] = declared[known:], []
    return made
