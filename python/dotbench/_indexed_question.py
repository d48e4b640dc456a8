"""An operation with an index or starts, as the files that `dotbench explain` takes."""

from typing import Any

from dotbench._explain import Question, on_host
from dotbench._kernel import choice
from dotbench._operations import operations


def parts_of_csr(matrix: Any) -> tuple[Any, Any, Any]:
    """The values, columns and starts of a sparse matrix of SciPy, CuPy or PyTorch."""
    if hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr()
        return matrix.data, matrix.indices, matrix.indptr
    if "sparse" in str(getattr(matrix, "layout", "")):
        matrix = matrix.detach().to_sparse_csr()
        return matrix.values(), matrix.col_indices(), matrix.crow_indices()
    raise TypeError("x must be a sparse matrix, or else its values, with index= and starts=")


def integers(name: str, array: Any) -> Any:
    array, dtype = on_host(name, array)
    if array.ndim != 1 or (array.size and "int" not in dtype):
        raise TypeError(f"{name} must be a vector of integers")
    return array.astype("int64")


class IndexedQuestion(Question):
    """`outputs` is the length of the result that is to be judged, if there is one."""

    def __init__(self, x: Any, y: Any, op: str, index: Any, starts: Any, outputs: int) -> None:
        import numpy as np

        known = tuple(n for n, each in operations().items() if each.takes_index or each.is_ragged)
        self.operation = operation = operations()[choice("with index or starts, op", op, known)]
        if operation.takes_index and operation.takes_starts and index is None and starts is None:
            shape = tuple(getattr(x, "shape", ()))
            x, index, starts = parts_of_csr(x)
            if y is not None and (length := len(y)) != shape[1]:
                raise ValueError(f"the matrix has {shape[1]} columns, and y {length} elements")
        for name, given, taken in (
            ("index", index, operation.takes_index),
            ("starts", starts, operation.takes_starts),
        ):
            if (given is not None) != taken:
                raise ValueError(f"{op} needs {name}" if taken else f"{op} takes no {name}")
        if y is None and operation.reads_y:
            raise ValueError(f"{op} needs y")

        x, self.dtype = on_host("x", x)
        follows_x = [x]  # The arrays that have an entry for each term.
        table = []
        if y is not None:
            y, dtype = on_host("y", y)
            if dtype != self.dtype:
                raise TypeError(f"x has the type {self.dtype}, and y has {dtype}")
            if operation.reads_y:
                table = [y if y.size else np.zeros(1, y.dtype)]
            elif x.shape != y.shape:
                raise ValueError(f"x has the shape {x.shape}, and y has {y.shape}")
            else:
                follows_x.append(y)
        if x.ndim == 0 or (table and (x.ndim, y.ndim) != (1, 1)):
            raise ValueError(f"{op} takes vectors" if table else "x must have a dimension")
        if index is not None:
            follows_x.append(index := integers("index", index))
            if len(index) != len(x):
                raise ValueError(f"x has {len(x)} terms, and index {len(index)}")

        self.flags, self.lists = ["--op", op], {}
        if starts is not None:
            starts = integers("starts", starts)
            if not starts.size or (np.diff([0, *starts[[0, -1]], len(x)]) < 0).any():
                raise ValueError(f"starts must ascend, from 0 to at most {len(x)}")
            follows_x = [each[starts[0] : starts[-1]] for each in follows_x]
            self.lists["--starts"] = starts - starts[0]
            outputs = len(starts) - 1
        elif operation.is_ragged:
            outputs = max(outputs, int(index.max(initial=-1)) + 1)
            self.flags += ["--outputs", str(outputs)]
        self.shape = (outputs, *x.shape[1:]) if operation.is_ragged else ()
        self.is_complex = x.dtype.kind == "c"

        if not len(follows_x[0]):  # The command takes no empty file, and a zero adds nothing.
            follows_x = [np.zeros((1, *each.shape[1:]), each.dtype) for each in follows_x]
            table = [np.zeros(1, each.dtype) for each in table]
            if starts is not None:
                self.lists["--starts"][-1] = 1
        if index is not None:
            self.lists["--index"] = follows_x.pop()
        self.operands = [each.reshape(len(each), -1) if x.ndim > 1 else each for each in follows_x]
        self.operands += table

    def has_large_integer_sums(self) -> bool:
        if self.operands[0].dtype.kind not in "iu":
            return False
        x, *y = (abs(each.astype(float)) for each in self.operands)
        return bool(x.sum() * (y[0].max() if y else 1) >= 2**53)
