"""Results in a 16-bit type, which an exact call rounds only once."""

import numpy as np
import pytest

import dotbench

HALF_ULP = {"float16": 2.0**-11, "bfloat16": 2.0**-8}  # Of 1.


@pytest.fixture(params=HALF_ULP)
def kind(request, place):
    if request.param == "bfloat16" and not place.has_bfloat16:
        pytest.skip("the framework has no bfloat16")
    return request.param


def put(place, kind, values):
    if kind == "float16":
        return place.put(np.array(values, "f2"))
    return place.to_bfloat16(place.put(np.array(values, "f4")))


def narrow(place, function, *arrays, **options):
    """The values of a result in the inputs' type."""
    result = function(*arrays, dtype=arrays[0].dtype, **options)
    assert result.dtype == arrays[0].dtype
    return place.get(dotbench.exact_sum(result, axis=())).tolist()


@pytest.mark.parametrize("length", [3, 40, 5000])
def test_a_term_too_small_for_a_float_breaks_a_tie(place, kind, length):
    one, tiny = 1024, 2.0**-20
    half = one * HALF_ULP[kind]
    cases = [
        ([one, half, tiny], one + 2 * half),
        ([one, half, 0], one),
        ([one, half, -tiny], one),
        ([one, 3 * half, -tiny], one + 2 * half),
        ([one, 3 * half, 0], one + 4 * half),
        ([one, half / 2, tiny], one),
    ]
    rows = np.zeros((2, len(cases), length))
    rows[:, :, [0, length // 2, -1]] = [terms for terms, _ in cases]
    rows[1] *= -1
    sums = [total for _, total in cases]
    expected = [sums, [-total for total in sums]]
    x, ones = put(place, kind, rows), put(place, kind, np.ones(length))
    assert narrow(place, dotbench.exact_sum, x, axis=-1) == expected
    assert narrow(place, dotbench.exact_dot, x, ones, axis=2) == expected
    assert narrow(place, dotbench.exact_sum, put(place, kind, rows.T), axis=0) == (
        np.transpose(expected).tolist()
    )
    assert narrow(place, dotbench.exact_sum, put(place, kind, rows[1, 0])) == -sums[0]
    assert narrow(place, dotbench.exact_asum, x, axis=-1)[1][:3] == [sums[0], one, sums[0]]


def test_more_ties_than_the_gpu_has_threads(place, kind):
    half = 1024 * HALF_ULP[kind]
    for count, length in [(600_000, 3), (3000, 33)]:
        rows = np.zeros((count, length), "f4")
        rows[:, :2] = 1024, half
        rows[::3, -1] = 2.0**-20
        got = narrow(place, dotbench.exact_sum, put(place, kind, rows), axis=1)
        assert got == [1024 + 2 * half, 1024, 1024] * (count // 3)


def test_a_root_is_rounded_once(place, kind):
    half = HALF_ULP[kind]
    root = 2.0**-5 if kind == "float16" else 2.0**-4
    tie = [1, root, half] if kind == "float16" else [1, root, root, half]  # Its norm is 1 + half.
    assert narrow(place, dotbench.exact_nrm2, put(place, kind, tie)) == 1
    assert narrow(place, dotbench.exact_nrm2, put(place, kind, [*tie, 2.0**-24])) == 1 + 2 * half


def test_a_product_too_small_for_any_float_breaks_a_tie(place):
    if not place.has_bfloat16:
        pytest.skip("the framework has no bfloat16")
    x, y = (put(place, "bfloat16", [1, second, 2.0**-120]) for second in (2.0**-8, 1))
    assert narrow(place, dotbench.exact_dot, x, y) == 1 + 2.0**-7


def test_every_float16_boundary_rounds_as_in_numpy(place):
    halves = np.arange(0x7C01, dtype="u2").view("f2").astype("f4")
    ties = np.append((halves[:-2] + halves[1:-1]) / 2, np.float32(65520))
    near = [np.nextafter(ties, np.float32(to)) for to in (0, np.inf)]
    values = np.concatenate([halves, ties, *near, np.float32([1e-30, 1e30, np.nan])])
    values = np.concatenate([values[1:], -values[1:]])
    dtype = place.put(np.ones(1, "f2")).dtype
    with np.errstate(over="ignore"):
        expected = values.astype("f2")
    for function in [dotbench.sum, dotbench.exact_sum]:
        got = place.get(function(place.put(values), axis=(), dtype=dtype))
        assert np.array_equal(got, expected, equal_nan=True)


def test_a_sum_just_short_of_overflow_stays_finite(place):
    x = put(place, "float16", [[65504, 16, -(2.0**-24)], [65504, 16, 0]])
    assert narrow(place, dotbench.exact_sum, x, axis=1) == [65504, np.inf]


def test_out_may_have_16_bits(place):
    if not place.takes_out:
        pytest.skip("the framework's arrays cannot be changed")
    x, out = put(place, "float16", [[1024, 0.5, 2.0**-20]]), put(place, "float16", [[0]])
    assert dotbench.exact_sum(x, axis=1, out=out, keepdims=True) is out
    assert place.get(out) == 1025
    with pytest.raises(TypeError, match=r"but out is .*float32"):
        dotbench.sum(x, out=place.put(np.zeros((), "f4")), dtype=x.dtype)
    with pytest.raises(TypeError, match=r"so the result is float64, not .*float16"):
        dotbench.sum(place.put(np.ones(3)), dtype=x.dtype)
