"""var, cosine, sqdist and exact_mean, on every framework and device."""

from fractions import Fraction

import numpy as np
import pytest

import dotbench
from dotbench.testing import assert_correct


def cosine(x, y, axis):
    return (x * y).sum(axis) / np.sqrt((x * x).sum(axis) * (y * y).sum(axis))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)], ids=str)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_they_agree_with_numpy_in_double(place, dtype, axis):
    x, y = np.random.default_rng(1).normal(50, 1, (2, 5, 3, 70)).astype(dtype)
    a, b = x.astype(float), y[0].astype(float) + 0 * x
    here = place.put(x), place.put(y[0])
    for got, expected in [
        (dotbench.var(here[0], axis), a.var(axis)),
        (dotbench.var(here[0], axis, ddof=2), a.var(axis, ddof=2)),
        (dotbench.cosine(*here, axis), cosine(a, b, axis)),
        (dotbench.sqdist(*here, axis), ((a - b) ** 2).sum(axis)),
    ]:
        got = place.get(got)
        assert got.dtype == np.promote_types(dtype, "f4")
        np.testing.assert_allclose(got, expected, rtol=8 * np.finfo(got.dtype).eps)


def test_an_exact_mean_is_the_true_one_rounded_once(place):
    x = np.random.default_rng(2).normal(0, 1, (200, 7))
    expected = [float(sum(map(Fraction, row)) / 7) for row in x]
    assert place.get(dotbench.exact_mean(place.put(x), 1)).tolist() == expected


def test_what_has_no_variance_is_refused():
    with pytest.raises(ValueError, match="ddof is -1"):
        dotbench.var(np.ones(3), ddof=-1)
    with pytest.raises(TypeError):
        dotbench.var(np.ones(3), ddof=0.5)
    with pytest.raises(TypeError, match="complex128"):
        dotbench.var(np.ones(3, complex))


@pytest.mark.parametrize("axis", [None, -1, (0, 2), (-1, 1)], ids=str)
def test_assert_correct_takes_axes_and_a_ddof(axis):
    x, y = np.random.default_rng(3).normal(5, 1, (2, 4, 5, 60)).astype("f4")
    assert_correct(x.var(axis, ddof=1, keepdims=True), x, op="var", axis=axis, ddof=1)
    assert_correct(cosine(x, y, axis), x, y, op="cosine", axis=axis)
    assert_correct((x * y).sum(axis), x, y, axis=axis)
    with pytest.raises(AssertionError, match="ddof = 1, not 0"):
        assert_correct(x.var(axis, ddof=1), x, op="var", axis=axis)


def test_one_vector_is_judged_against_each_row():
    x = np.random.default_rng(4).normal(0, 1, (6, 30))
    assert_correct(((x - x[0] / 2) ** 2).sum(-1), x, x[0] / 2, op="sqdist", axis=-1)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_pytorchs_own_are_rounding(dtype):
    torch = pytest.importorskip("torch")
    values = np.random.default_rng(5).normal(1, 1, (2, 200, 384))
    x, y = torch.tensor(values, dtype=getattr(torch, dtype))
    assert_correct(x.var(1), x, op="var", axis=1, ddof=1)
    assert_correct(torch.cosine_similarity(x, y), x, y, op="cosine", axis=1)
    assert_correct((x - y).square().sum(1), x, y, op="sqdist", axis=1)
