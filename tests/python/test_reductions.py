"""The values, types and shapes of results, on every framework and device."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import dotbench

# On small integers no sum rounds, so NumPy in double is an exact reference.
REFERENCES = {
    "dot": lambda x, y, axis: (x * y).sum(axis),
    "dotc": lambda x, y, axis: (x.conj() * y).sum(axis),
    "sum": lambda x, y, axis: x.sum(axis),
    "mean": lambda x, y, axis: mean_of(x, axis),
    "asum": lambda x, y, axis: (abs(x.real) + abs(x.imag)).sum(axis),
    "nrm2": lambda x, y, axis: np.sqrt((x.real**2 + x.imag**2).sum(axis)),
}


def mean_of(x, axis):
    """NumPy's own multiplies a complex sum by a rounded 1 / n."""
    count = np.ones(x.shape).sum(axis)
    with np.errstate(invalid="ignore"):
        real, imaginary = x.real.sum(axis) / count, x.imag.sum(axis) / count
    return real + 1j * imaginary if x.dtype.kind == "c" else real


def integers(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).integers(-8, 9, (2, *shape))
    return np.array(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def check_every_function(place, host_x, host_y, x, y, axis):
    wide = [each.astype(np.promote_types(each.dtype, "f8")) for each in (host_x, host_y)]
    for operation, reference in REFERENCES.items():
        expected = np.asarray(reference(*wide, axis))
        usual = np.promote_types(host_x.dtype, "f4")
        dtype = np.finfo(usual).dtype if operation in ("asum", "nrm2") else usual
        for name in [operation, f"exact_{operation}"]:
            operands = (x, y) if "dot" in name else (x,)
            got = place.get(getattr(dotbench, name)(*operands, axis=axis))
            assert (got.dtype, got.shape) == (dtype, expected.shape), (name, axis)
            assert np.array_equal(got, expected.astype(dtype), equal_nan=True), (name, axis)


def check_every_axis(place, x, y, view=lambda array: array):
    if place.has_strides:
        placed = [view(place.put(each)) for each in (x, y)]
    else:
        placed = [place.put(view(each)) for each in (x, y)]
    for axis in [None, *range(view(x).ndim)]:
        check_every_function(place, view(x), view(y), *placed, axis)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128"])
def test_every_type(place, dtype):
    check_every_axis(place, integers((7, 300), dtype), integers((7, 300), dtype, seed=1))


def test_bfloat16(place):
    if not place.has_bfloat16:
        pytest.skip("the framework has no bfloat16")
    x, y = integers((7, 300), "f4"), integers((7, 300), "f4", seed=1)
    for axis in [None, 0, 1]:
        check_every_function(place, x, y, *(place.to_bfloat16(place.put(a)) for a in (x, y)), axis)


@pytest.mark.parametrize(
    "shape", [(), (1,), (0,), (3, 0), (0, 0), (100_003,), (2, 1, 3), (2, 3, 2, 3, 2, 3)], ids=str
)
def test_every_shape(place, shape):
    check_every_axis(place, integers(shape, "c8"), integers(shape, "c8", seed=1))


VIEWS = {
    "steps": lambda a: a[1::2, ::3, 1:, :3],
    "transposed": lambda a: a.swapaxes(0, 3).swapaxes(1, 2),
    "column": lambda a: a[:, 1, 2, 3],
    "six permuted": lambda a: a.reshape(2, 2, 3, 2, 5, 6).swapaxes(0, 5).swapaxes(1, 3),
    "reversed": lambda a: a[::-1, :, ::-2],
}


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("view", VIEWS)
def test_every_layout(place, view, dtype):
    if view == "reversed" and not place.has_negative_strides:
        pytest.skip("the framework has no negative strides")
    shape = (4, 6, 5, 6)
    check_every_axis(place, integers(shape, dtype), integers(shape, dtype, seed=1), VIEWS[view])


@pytest.mark.parametrize("dtype", ["f4", "c8", "c16"])
@pytest.mark.parametrize("axis", [0, 2, (0, 2)])
def test_a_broadcast_operand_is_conjugated_only_if_it_is_x(place, dtype, axis):
    shape = (40, 12, 8)
    whole = integers(shape, dtype)
    for part in [integers(each, dtype, seed=1) for each in [(40, 1, 1), (12, 1), (8,), shape]]:
        for x, y in [(whole, part), (part, whole)]:
            got = dotbench.dotc(place.put(x), place.put(y), axis)
            assert np.array_equal(place.get(got), (x.conj() * y).sum(axis))


@pytest.mark.parametrize("view", ["steps", "transposed", "reversed", "dense", "empty"])
def test_every_set_of_axes(place, view):
    if view == "reversed" and not place.has_negative_strides:
        pytest.skip("the framework has no negative strides")
    view = (VIEWS | {"dense": lambda a: a, "empty": lambda a: a[:, :0]})[view]
    x, y = integers((4, 6, 5, 6), "f4"), integers((4, 6, 5, 6), "f4", seed=1)
    placed = [view(place.put(a)) if place.has_strides else place.put(view(a)) for a in (x, y)]
    for count in [0, 2, 3, 4]:
        for axes in itertools.combinations([-1, 0, 2, -3], count):
            check_every_function(place, view(x), view(y), *placed, axes)
            kept = dotbench.exact_sum(placed[0], axis=axes, keepdims=True)
            assert np.array_equal(place.get(kept), view(x).sum(axes, keepdims=True))


@pytest.mark.parametrize(
    ("x_shape", "y_shape"),
    [((4, 3), (3,)), ((), (2, 3)), ((4, 1, 3), (5, 1)), ((1, 2), (0, 1)), ((2, 1) * 3, (1, 2) * 3)],
    ids=str,
)
def test_x_and_y_broadcast(place, x_shape, y_shape):
    x, y = integers(x_shape, "f4"), integers(y_shape, "f4", seed=1)
    for axis in [None, None, 0, -1, (0, -1)]:  # A second whole call may take a shortcut.
        for keepdims in [False, True]:
            got = dotbench.exact_dot(place.put(x), place.put(y), axis, keepdims=keepdims)
            assert np.array_equal(place.get(got), (x * y).sum(axis, keepdims=keepdims))


def test_x_and_y_may_be_stored_in_different_orders(place):
    x, y = integers((4, 5, 6), "f8"), integers((6, 5, 4), "f8", seed=1)
    for axis in [None, 0, 1, -1]:
        placed = place.put(x), place.put(y).swapaxes(0, 2)
        check_every_function(place, x, y.swapaxes(0, 2), *placed, axis)


def test_exact_sum_has_the_same_bits_everywhere_alone_and_in_any_batch(place):
    random = np.random.default_rng(2)
    rows = random.standard_normal((9, 150_000)) * 2.0 ** random.integers(-60, 60, (9, 150_000))
    rows[::2, 75_001:] = -rows[::2, :74_999]  # These cancel, and so need the slow pass.
    expected = np.array([math.fsum(row) for row in rows]).tobytes()
    x = place.put(rows)
    alone = [place.get(dotbench.exact_sum(place.put(row))) for row in rows]
    assert np.array(alone).tobytes() == expected
    assert place.get(dotbench.exact_sum(x, axis=1)).tobytes() == expected
    assert place.get(dotbench.exact_sum(place.put(rows[:2]), axis=1)).tobytes() == expected[:16]
    assert place.get(dotbench.exact_sum(place.put(rows.T), axis=0)).tobytes() == expected


def test_each_exact_function_rounds_only_once(place):
    def value(function, *lists, dtype="f8"):
        return place.get(function(*(place.put(np.array(each, dtype)) for each in lists)))

    a = 1 + 2.0**-30
    assert value(dotbench.exact_dot, [a, a], [a, -a]) == 0
    assert value(dotbench.exact_dot, [a, 1], [a, -1]) == float(Fraction(a) ** 2 - 1)
    assert value(dotbench.exact_dotc, [a * 1j, 1], [a, 1j], dtype="c16") == -1j * (2**-29 + 2**-60)
    assert value(dotbench.exact_asum, [1, -(2.0**-53), 2.0**-900]) == 1 + 2.0**-52
    # Without the last term, the root would be the tie 1 + 2^-24.
    terms = [1, 2.0**-12, 2.0**-12, 2.0**-24, 2.0**-100]
    assert value(dotbench.exact_nrm2, terms, dtype="f4") == np.float32(1 + 2.0**-23)


def test_out_is_filled_and_returned(place):
    if not place.takes_out:
        pytest.skip("the framework's arrays cannot be changed")
    x, table = place.put(np.ones((2, 5), "f2")), place.put(np.zeros((3, 2), "f4"))
    row = table[1]
    assert dotbench.dot(x, x, axis=1, out=row) is row
    dotbench.sum(x, out=table[2, 1, ...])
    assert place.get(table).tolist() == [[0, 0], [5, 5], [0, 10]]


def test_threads_may_call_at_once(place):
    arrays = [place.put(np.full(200_000, float(i))) for i in range(8)]
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda x: float(place.get(dotbench.exact_sum(x))), arrays * 10)
    assert list(sums) == [200_000 * i for i in range(8)] * 10


def test_bad_arguments_are_named(place):
    x = place.put(np.ones((2, 3), "f4"))
    with pytest.raises(ValueError, match=r"shape \(2, 3\), but y has the shape \(2,\)"):
        dotbench.dot(x, place.put(np.ones(2, "f4")))
    with pytest.raises(TypeError, match="y must be float32, not float64"):
        dotbench.dot(x, place.put(np.ones((2, 3))))
    with pytest.raises(TypeError, match=r"x has .* dotbench takes:? float16"):
        dotbench.sum(place.put(np.ones(3, "i4")))
    with pytest.raises(TypeError, match="y has none of the types"):
        dotbench.dot(x, place.put(np.ones((2, 3), "i4")))
    with pytest.raises(TypeError, match=r"y must be an array of NumPy.*not NoneType"):
        dotbench.dot(x, None)
    with pytest.raises(ValueError, match="no axis -3"):
        dotbench.sum(x, axis=-3)
    with pytest.raises(ValueError, match="names a dimension twice"):
        dotbench.sum(x, axis=(1, -1))
    with pytest.raises(TypeError, match="integer"):
        dotbench.sum(x, axis=(0, 1.0))
    with pytest.raises(TypeError, match=r"float32 or float16 or bfloat16, not .*float64"):
        dotbench.sum(x, dtype=place.put(np.ones(1)).dtype)


def test_an_out_that_does_not_suit_is_refused(place):
    x = place.put(np.ones((2, 3), "f4"))
    if not place.takes_out:
        with pytest.raises(TypeError, match="takes no out"):
            dotbench.sum(x, out=x)
        return
    for out, error, message in [
        (place.put(np.ones(2, "f4")), ValueError, r"shape \(3,\), not \(2,\)"),
        (place.put(np.ones(3)), TypeError, "out must be float32"),
        (place.put(np.ones(6, "f4"))[::2], ValueError, "contiguous"),
        (x[1], ValueError, "memory of an input"),
        ([0, 0, 0], TypeError, "out must be an array"),
    ]:
        with pytest.raises(error, match=message):
            dotbench.sum(x, axis=0, out=out)
