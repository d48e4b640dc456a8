"""scatter_add, segment_sum and spmv, in each framework and on each device."""

from fractions import Fraction

import numpy as np
import pytest
from array_places import CuPy, TorchGpu

import dotbench

sparse = pytest.importorskip("scipy.sparse")


def in_fractions(x, index, outputs, y=None):
    x, y = np.broadcast_arrays(x, 1.0 if y is None else y)
    exactly = np.vectorize(Fraction, otypes=[object])
    sums = np.full((outputs, *x.shape[1:]), Fraction(0))
    np.add.at(sums, index, exactly(x) * exactly(y))
    return sums.astype(np.float64)


def cancelling(shape, seed=1):
    """Doubles of any size, of which most cancel within their output, and their sorted index."""
    random = np.random.default_rng(seed)
    large = random.normal(size=shape) * 2.0 ** random.integers(-200, 200, shape)
    index = np.tile(random.choice([0, 1, 3, 4], shape[0]), 3)
    order = np.argsort(index, kind="stable")
    return np.concatenate([large, random.normal(size=shape), -large])[order], index[order]


@pytest.mark.parametrize("row", [(), (3,), (2, 6)])
@pytest.mark.parametrize("integers", [np.int32, np.int64])
def test_exact_sums_are_those_in_fractions_in_any_order(place, row, integers):
    x, index = cancelling((40, *row))
    expected = in_fractions(x, index, 6)
    order = np.random.default_rng(2).permutation(len(x))
    got = dotbench.exact_scatter_add(
        place.put(x[order]), place.put(index[order].astype(integers)), 6
    )
    np.testing.assert_array_equal(place.get(got), expected)
    starts = np.searchsorted(index, np.arange(7)).astype(integers)
    got = dotbench.exact_segment_sum(place.put(x), place.put(starts + 1), base=1)
    np.testing.assert_array_equal(place.get(got), expected)


@pytest.mark.parametrize("y_shape", [(30, 4), (30, 1), (4,), ()])
def test_y_is_broadcast_and_its_products_are_not_rounded(place, y_shape):
    random = np.random.default_rng(3)
    x, y = random.normal(size=(30, 4)), np.array(random.normal(size=y_shape))
    index = random.integers(0, 3, 30)
    got = dotbench.exact_scatter_add(place.put(x), place.put(index), 3, place.put(y))
    np.testing.assert_array_equal(place.get(got), in_fractions(x, index, 3, y))


def test_a_single_y_scales_a_vector(place):
    x, y = place.put(np.arange(3.0)), place.put(np.array([2.0]))
    assert place.get(dotbench.segment_sum(x, place.put(np.array([0, 3])), y)).tolist() == [6]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_plain_sums_have_the_result_type_of_a_sum(place, dtype):
    x, index = place.put(np.arange(5, dtype=dtype)), place.put(np.array([3, 1, 1, 3, 3]))
    got = place.get(dotbench.scatter_add(x, index, 4, base=1))
    assert (got.tolist(), got.dtype) == ([3, 0, 7, 0], np.promote_types(dtype, np.float32))
    got = dotbench.segment_sum(x, place.put(np.array([1, 1, 4])), x)
    assert place.get(got).tolist() == [0, 14]


def test_no_terms_give_zeros_and_no_outputs_an_empty_result(place):
    x, none = place.put(np.zeros((0, 2))), place.put(np.zeros(0, np.int64))
    assert place.get(dotbench.exact_scatter_add(x, none, 2)).tolist() == [[0, 0], [0, 0]]
    assert dotbench.scatter_add(x, none, 0).shape == (0, 2)
    assert dotbench.segment_sum(x, place.put(np.array([0]))).shape == (0, 2)


def sparse_in(place, matrix):
    if hasattr(place, "jax"):
        pytest.skip("JAX has no stable sparse matrices")
    if hasattr(place, "cupy"):
        return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(matrix)
    if hasattr(place, "torch"):
        lists = map(place.put, [matrix.indptr, matrix.indices, matrix.data])
        return place.torch.sparse_csr_tensor(*lists, size=matrix.shape, check_invariants=True)
    return matrix


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("row", [(), (3,)])
def test_a_sparse_product_is_that_in_fractions(place, row):
    random = np.random.default_rng(4)
    matrix = sparse.csr_matrix(random.normal(size=(9, 50)) * (random.random((9, 50)) < 0.3))
    x = random.normal(size=(50, *row))
    entries = matrix.tocoo()
    values = entries.data.reshape(-1, *[1] * len(row))
    expected = in_fractions(x[entries.col], entries.row, 9, values)
    ours = sparse_in(place, matrix)
    np.testing.assert_array_equal(place.get(dotbench.exact_spmv(ours, place.put(x))), expected)
    np.testing.assert_allclose(place.get(dotbench.spmv(ours, place.put(x))), expected, atol=1e-13)


@pytest.mark.parametrize(
    ("call", "numbers", "cause"),
    [
        (lambda x, at: dotbench.scatter_add(x, at, 2), [0, 2, 1], "index at position 1 "),
        (lambda x, at: dotbench.exact_scatter_add(x, at, 2), [0, 1, -1], "index at position 2 "),
        (dotbench.exact_segment_sum, [0, 3, 2], "not sorted: that at position 2 "),
        (dotbench.segment_sum, [1, 2, 4], "start at position 2 points outside"),
    ],
)
def test_a_bad_index_is_raised_at_once_or_by_the_next_wait(place, call, numbers, cause):
    x, at = place.put(np.ones(3)), place.put(np.array(numbers))
    if isinstance(place, TorchGpu | CuPy):
        result = call(x, at)
        assert np.isnan(place.get(result)).all()
        with pytest.raises(ValueError, match=cause):
            dotbench.wait(result)
    else:
        with pytest.raises(ValueError, match=cause):
            call(x, at)
    dotbench.wait(x)


X, AT = np.ones(3), np.zeros(3, np.int64)
IDENTITY = sparse.identity(3, format="csr")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: dotbench.scatter_add(X, X, 1), TypeError, "int32 or int64, not float64"),
        (lambda: dotbench.scatter_add(X, [0, 0, 0], 1), TypeError, "index must be an array"),
        (lambda: dotbench.scatter_add(X, AT[:2], 1), ValueError, "the index has length 2"),
        (lambda: dotbench.scatter_add(X, AT[None], 1), ValueError, "must be a vector"),
        (lambda: dotbench.scatter_add(X, AT, -1), ValueError, "-1 outputs"),
        (lambda: dotbench.scatter_add(X, AT, 1.5), TypeError, "integer"),
        (lambda: dotbench.scatter_add(X, AT, 1, base=2), ValueError, "base is 2"),
        (lambda: dotbench.scatter_add(X * 1j, AT, 1), ValueError, "x is complex"),
        (lambda: dotbench.scatter_add(X, AT, 1, X.astype("f")), TypeError, "y must be float64"),
        (lambda: dotbench.scatter_add(np.array(1.0), AT, 1), ValueError, "must have a dimension"),
        (lambda: dotbench.segment_sum(X, AT[:0]), ValueError, "there are no starts"),
        (lambda: dotbench.spmv(IDENTITY.tocsc(), X), TypeError, "not in CSR form"),
        (lambda: dotbench.spmv(IDENTITY, [1.0] * 3), TypeError, "x must be an array"),
        (lambda: dotbench.spmv(IDENTITY, np.ones(4)), ValueError, "cannot multiply"),
        (lambda: dotbench.spmv(IDENTITY, X.astype("f")), TypeError, "the matrix must be float32"),
    ],
)
def test_bad_arguments_are_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.gpu
def test_a_captured_scatter_follows_new_data():
    place = TorchGpu()
    torch = place.torch
    x, index = cancelling((400, 12))
    terms, at = place.put(np.zeros_like(x)), place.put(index)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sums = dotbench.exact_scatter_add(terms, at, 5)
    terms.copy_(place.put(x))
    graph.replay()
    np.testing.assert_array_equal(place.get(sums), in_fractions(x, index, 5))
