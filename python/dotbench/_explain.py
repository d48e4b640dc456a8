"""`dotbench explain` for arrays in memory."""

import math
import operator
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from dotbench import _program
from dotbench._kernel import choice
from dotbench._operations import operations
from dotbench._shapes import Axis, axes_of, reduced

Shape = tuple[int, ...]

MOST_DIMENSIONS = 4  # That the command takes.
TOO_LARGE = "these integers are too large to be judged as doubles. Compare with ==."


@dataclass(frozen=True, repr=False)
class Explanation:
    """The keys of `dotbench explain --out`, with None for those that do not apply.

    It prints as the command does. Values are hex floats, which `float.fromhex` reads.
    """

    text: str
    op: str
    type: str
    n: int
    batch: int
    notes: list[str]
    leaves_buffer: bool
    exact: list[Any]
    condition: float | None
    variants: list[dict[str, Any]]
    verdict: str | None = None
    reason: str | None = None
    mistake: str | None = None
    matches_instead: str | None = None
    order: str | None = None
    poor_order_only: bool = False
    worst_entry: int | None = None
    advice: str | None = None
    also_fits: list[dict[str, Any]] = field(default_factory=list)
    got: list[dict[str, Any]] = field(default_factory=list)
    nearest: int | None = None
    gpu_unavailable: str | None = None

    def __repr__(self) -> str:
        return self.text


def on_host(name: str, array: Any) -> tuple[Any, str]:
    """A NumPy array of the same values, and the name of their own type."""
    import numpy as np

    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array. Pass {name}.filled(0).")
    dtype = str(getattr(array, "dtype", "")).removeprefix("torch.")
    if hasattr(array, "detach"):
        array = (array.float() if dtype == "bfloat16" else array).numpy(force=True)
    elif hasattr(array, "get") and hasattr(array, "__cuda_array_interface__"):
        array = array.get()
    array = np.asarray(array, np.float32 if dtype == "bfloat16" else None)
    if array.dtype.kind not in "fciu":
        raise TypeError(f"{name} must hold numbers, not {array.dtype.name}")
    return array, dtype if dtype == "bfloat16" else array.dtype.name


class Question:
    """An operation on host arrays, as the vectors or rows that the command takes."""

    kept_shape: Shape | None = None  # That of the result with keepdims.
    summed: int | Shape = -1  # The axes of the operands that are reduced.
    lists: dict[str, Any]  # The arrays that have flags of their own.
    axis_of_rows: int | None = None  # If the result has a row for each.

    def __init__(
        self, x: Any, y: Any, op: str, axis: Axis, *, ddof: int = 0, eps: float | None = None
    ) -> None:
        import numpy as np

        known = tuple(name for name, each in operations().items() if not each.takes_index)
        self.operation = operation = operations()[choice("op", op, known)]
        if eps is not None and not operation.takes_eps:
            raise ValueError(f"{op} takes no eps")
        if (y is not None) != operation.reads_y and not (operation.gives_rows and y is None):
            raise ValueError(f"{op} needs y" if y is None else f"{op} takes no y")
        if ddof and not operation.takes_ddof:
            raise ValueError(f"{op} takes no ddof")
        x, self.dtype = on_host("x", x)
        self.operands = [x]
        if y is not None:
            y, dtype = on_host("y", y)
            if dtype != self.dtype and not operation.gives_rows:
                raise TypeError(f"x has the type {self.dtype}, and y has {dtype}")
            if not operation.takes_matrices and axis is not None and x.ndim != y.ndim:
                x, y = np.broadcast_arrays(x, y)
                self.operands = [x]
            if not operation.takes_matrices and x.shape != y.shape:
                raise ValueError(f"x has the shape {x.shape}, and y has {y.shape}")
            self.operands.append(y)
        self.is_complex = x.dtype.kind == "c" and operation.has_signed_terms
        self.flags = ["--op", op, *[f"--ddof={operator.index(ddof)}"] * operation.takes_ddof]
        self.shape: Shape = ()  # Of the result.
        self.lists = {}
        if operation.gives_rows:
            if isinstance(axis, Sequence):
                raise ValueError(f"{op} takes one axis")
            self.ask_of_rows(-1 if axis is None else operator.index(axis), eps)
            return
        if operation.takes_matrices:
            if axis is not None:
                raise ValueError(f"{op} takes no axis")
            if max(x.ndim, y.ndim) > 2:
                raise ValueError(f"{op} takes arrays of at most 2 dimensions")
            if operation.takes_batch:
                self.shape = max(x.shape, y.shape, key=len)[:-1]
                self.kept_shape = (*self.shape, 1)
            else:
                self.shape = x.shape[:-1] + y.shape[1:]
            return
        axes = axes_of(axis, x.ndim)
        if axis is not None:
            self.shape = reduced(x.shape, axes, keepdims=False)
            self.kept_shape = reduced(x.shape, axes, keepdims=True)
        rows = (math.prod(self.shape),) if self.shape else ()
        n = math.prod(x.shape[d] for d in axes)
        if n == 0 and not operation.takes_empty:
            raise ValueError(f"{op} is undefined without elements")
        if rows and len(axes) > 1 and x.ndim <= MOST_DIMENSIONS and x.size:
            # As they are, so that a mistake along one of them can be named.
            self.summed = axes
            self.flags.append(f"--axis={','.join(map(str, axes))}")
            return
        last = tuple(range(-len(axes), 0))
        # The command takes no empty file, and a zero adds nothing.
        self.operands = [
            np.moveaxis(each, axes, last).reshape(*rows, n)
            if n
            else np.zeros((*rows, 1), each.dtype)
            for each in self.operands
        ]
        if rows and op == "dotc":
            self.operands[0] = self.operands[0].conj()
        if rows and y is not None and not operation.takes_axis:
            self.flags = ["--op", "batched"]
        elif rows:
            self.flags += ["--axis", "1"]

    def ask_of_rows(self, axis: int, eps: float | None) -> None:
        import numpy as np

        x, *weights = self.operands
        self.shape, self.axis_of_rows = x.shape, axis
        x = np.moveaxis(x, axis, -1)
        if x.size == 0:
            raise ValueError(f"{self.flags[1]} is undefined without elements")
        if weights and not weights[0].size == max(weights[0].shape, default=1) == x.shape[-1]:
            raise ValueError(f"y has the shape {weights[0].shape}, and not {x.shape[-1:]}")
        # Weights of a wider type are rounded to that of x, which costs no more than a product may.
        weights = [y.astype(x.dtype) if x.dtype.kind == "f" else y for y in weights]
        self.operands = [x.reshape(-1, x.shape[-1]), *(y.ravel() for y in weights)]
        self.flags += [f"--eps={eps}"] * (eps is not None)

    def has_integers_past(self, limit: int) -> bool:
        return any(
            each.dtype.kind in "iu" and max(-int(each.min()), int(each.max())) > limit
            for each in self.operands
            if each.size
        )

    def has_large_integer_sums(self) -> bool:
        """Whether a sum of integers could pass 2^53, where a double would hide a small error."""
        if self.operands[0].dtype.kind not in "iu":
            return False
        x, *y = (abs(each.astype(float)) for each in self.operands)
        is_product = self.operation.takes_matrices and not self.operation.takes_batch
        sums = x @ y[0] if is_product else (x * y[0] if y else x).sum(self.summed)
        return bool(sums.max() >= 2**53)

    def ask(self, got: Any, *more_flags: str) -> Explanation:
        """`got` is a NumPy array, digits as they were printed, or None."""
        import numpy as np

        if self.has_integers_past(2**53):
            raise ValueError(TOO_LARGE)
        flags = [*self.flags, *more_flags]
        if self.dtype == "bfloat16":
            flags += ["--type", "bf16"]
        elif (
            "int" in self.dtype
            and getattr(got, "dtype", None) == "float32"
            and not self.has_integers_past(2**24)
        ):
            flags += ["--type", "f32"]  # Integers do not say in which type they were added.
        with tempfile.TemporaryDirectory(prefix="dotbench-") as folder:
            files = [f"{folder}/{name}.npy" for name in "xy"[: len(self.operands)]]
            for file, operand in zip(files, self.operands, strict=True):
                np.save(file, operand)
            for flag, array in self.lists.items():
                np.save(file := f"{folder}/{flag.strip('-')}.npy", array)
                flags += [flag, file]
            if isinstance(got, str):
                flags.append(f"--got={got}")
            elif got is not None:
                if self.axis_of_rows is not None and got.shape == self.shape:
                    got = np.moveaxis(got, self.axis_of_rows, -1)
                parts = got.astype(
                    complex if self.is_complex or np.iscomplexobj(got) else float
                ).reshape(-1)
                np.save(f"{folder}/got.npy", parts)
                flags.append(f"--got={folder}/got.npy")
            text, found = _program.run(["explain", *files, *flags], Path(folder))
        return Explanation(
            text.replace(f"{folder}/", ""),
            **{f.name: found[f.name] for f in fields(Explanation) if f.name in found},
        )


def indexed_question(
    x: Any, y: Any, op: str, axis: Any, index: Any, starts: Any, got: Any
) -> Question | None:
    """None for an operation without indices."""
    from dotbench._indexed_question import IndexedQuestion

    stated = operations().get(op)
    if (
        index is None
        and starts is None
        and not (stated and (stated.takes_index or stated.is_ragged))
    ):
        return None
    if axis is not None:
        raise ValueError(f"with index or starts, {op} takes no axis")
    return IndexedQuestion(x, y, op, index, starts, len(got) if getattr(got, "ndim", 0) else 0)


def explain(
    x: Any,
    y: Any = None,
    *,
    got: Any = None,
    op: str = "dot",
    axis: Axis = None,
    ddof: int = 0,
    index: Any = None,
    starts: Any = None,
    eps: float | None = None,
) -> Explanation:
    """Gives the exact result for x and y, and says whether `got` is rounding or a mistake.

    The arrays may be of any framework and device. `op` is dot, dotc, sum, asum, nrm2, mean, var
    (with `ddof`), cosine or sqdist, whole or along one `axis` or several; or batched, gemm, iamax
    or iamin, whose positions count from 1. softmax and rms_norm (with `eps`, and the weights as y)
    work along one axis, by default the last. Pass `got` as a string if you know only the digits
    that were printed.

    scatter and gather take an `index`, and segments `starts`. spmv takes a sparse matrix as x, or
    its values with both.
    """
    if got is not None and not isinstance(got, str):
        got, _ = on_host("got", got)
    question = indexed_question(x, y, op, axis, index, starts, got)
    question = question or Question(x, y, op, axis, ddof=ddof, eps=eps)
    return question.ask(got)
