"""`assert_correct`, `explain` and `check` with an index or starts."""

from itertools import pairwise

import numpy as np
import pytest

import dotbench
from dotbench.testing import assert_correct

RNG = np.random.default_rng(5)
X, Y = RNG.normal(size=(2, 600, 2, 3)).astype(np.float32)
INDEX = RNG.integers(0, 50, len(X), dtype=np.int32)
STARTS = np.array([4, 4, 9, 300, 300, 590])


def scatter(x, index, outputs):
    out = np.zeros((outputs, *x.shape[1:]), x.dtype)
    np.add.at(out, index, x)
    return out


def ranges(x, starts):
    return np.array([x[a:b].sum(0) for a, b in pairwise(starts)])


@pytest.mark.parametrize("part", [np.s_[:, 0, 0], np.s_[:, :1, 0], np.s_[...]])
def test_honest_results_pass(part):
    x, y = X[part], Y[part]
    assert_correct(scatter(x, INDEX, 53), x, op="scatter", index=INDEX)
    assert_correct(scatter(x * y, INDEX, 50), x, y, op="scatter", index=list(INDEX))
    assert_correct(ranges(x * y, STARTS), x, y, op="segments", starts=STARTS)


def test_no_terms_give_zeros():
    x = X[:0, 0]
    assert_correct(np.zeros((4, 3), np.float32), x, op="scatter", index=INDEX[:0])
    assert_correct(np.zeros((2, 3), np.float32), x, op="segments", starts=[0, 0, 0])
    with pytest.raises(AssertionError):
        assert_correct(np.ones((2, 3), np.float32), x, op="segments", starts=[0, 0, 0])


def test_a_lost_update_fails_with_its_element_and_its_name():
    got = np.zeros((50, 2, 3), np.float32)
    got[INDEX] += X
    with pytest.raises(AssertionError, match=r"(?s)worst element: \[\d+, \d, \d\].*lost_update"):
        assert_correct(got, X, op="scatter", index=INDEX)
    assert dotbench.explain(X, op="scatter", index=INDEX, got=got).mistake == "lost_update"
    with pytest.raises(AssertionError, match=r"shape \(49, 2, 3\), and not \(50, 2, 3\)"):
        assert_correct(got[:49], X, op="scatter", index=INDEX)


def test_a_gather_and_a_sparse_product():
    x, y = X[:, 0, 0], Y[:50, 0, 0]
    assert_correct(x @ y[INDEX], x, y, op="gather", index=INDEX)
    assert_correct(ranges(x * y[INDEX], STARTS), x, y, op="spmv", index=INDEX, starts=STARTS)
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.coo_array((x, (np.arange(600) // 7, INDEX)), (90, 50)).tocsr()
    assert_correct(matrix @ y, matrix, y, op="spmv")
    with pytest.raises(AssertionError):
        assert_correct(matrix @ y[::-1], matrix, y, op="spmv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"index": INDEX}, "op cannot be 'dot'"),
        ({"op": "scatter"}, "scatter needs index"),
        ({"op": "scatter", "index": INDEX[1:]}, "600 terms, and index 599"),
        ({"op": "scatter", "index": INDEX / 2}, "vector of integers"),
        ({"op": "scatter", "index": INDEX, "axis": 0}, "takes no axis"),
        ({"op": "scatter", "index": INDEX, "starts": STARTS}, "takes no starts"),
        ({"op": "segments", "starts": [0, 601]}, "at most 600"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        assert_correct(np.zeros(50), X[:, 0, 0], **arguments)


def test_python_kernels_get_their_indices_in_either_width_and_base():
    def add_at(x, y, index, outputs, base, out):
        np.add.at(out, index - base, x * y)

    def spmv(values, vector, columns, starts):
        return ranges(np.append(values * vector[columns], np.float32(0)), starts)

    options = {"row_wise": True, "with_y": True, "any_base": True, "cleared_result": True}
    report = dotbench.check(add_at, op="scatter", **options)
    passed = {row["case"] for row in report.results if row["status"] == "pass"}
    assert report.passed and "scatter/f32/rows-y-64-bit-one-based" in passed, report
    report = dotbench.check(spmv, op="spmv", max_length=3000)
    assert report.passed and "passed: spmv in f32" in report.text, report
    report = dotbench.check(
        lambda x, starts: np.add.reduceat(np.append(x, 0), starts[:-1]), op="segments"
    )
    assert "without terms" in report.failures[0]["cause"]
