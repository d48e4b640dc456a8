"""`assert_correct` and `explain` on a softmax and an RMS norm."""

import numpy as np
import pytest

import dotbench
from dotbench.testing import assert_correct

RANDOM = np.random.default_rng(3)
X = 3 * RANDOM.standard_normal((6, 601), np.float32)
WEIGHTS = RANDOM.uniform(0.5, 2, 601).astype(np.float32)


def softmax(x, axis=-1, change_sum=lambda total, terms: total):
    terms = np.exp(x - x.max(axis, keepdims=True))
    return terms / change_sum(terms.sum(axis, keepdims=True), terms)


def rms_norm(x, root):
    return x / root((x * x).sum(-1, keepdims=True)) * WEIGHTS


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_honest_results_pass_in_the_inputs_type_or_wider(dtype):
    x, y = X.astype(dtype), WEIGHTS.astype(dtype)
    wide = x.astype(np.result_type(dtype, np.float32))
    assert_correct(softmax(x), x, op="softmax")
    assert_correct(softmax(wide), x, op="softmax")
    normal = wide / np.sqrt((wide * wide).mean(-1, keepdims=True) + 0.25)
    assert_correct(normal.astype(dtype) * y, x, y, op="rms_norm", eps=0.25)
    assert_correct(normal, x, op="rms_norm", eps=0.25)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_softmax_may_lie_along_any_axis(axis):
    x = X.reshape(2, 3, -1)
    assert_correct(softmax(x, axis), x, op="softmax", axis=axis)
    with pytest.raises(AssertionError):
        assert_correct(softmax(x, axis), x, op="softmax", axis=(axis + 1) % 3)


def test_masked_elements_are_zeros_and_a_row_of_nothing_else_is_free():
    x = np.where(np.tri(6, 601, -1, dtype=bool), X, -np.inf)
    with np.errstate(invalid="ignore"):
        got = softmax(x)
    assert_correct(got, x, op="softmax")
    assert_correct(np.nan_to_num(got), x, op="softmax")
    got[3] = np.nan
    assert dotbench.explain(x, got=got, op="softmax").mistake == "masked_block"


def test_all_zeros_fail_although_they_are_within_a_hundredth():
    x = (X / 10).astype(np.float16)
    assert np.allclose(0, softmax(x), atol=0.01)
    with pytest.raises(AssertionError, match="all zeros"):
        assert_correct(np.zeros_like(x), x, op="softmax")


@pytest.mark.parametrize(
    ("change", "mistake", "words"),
    [
        (lambda s, t: s - t[:, :1] * (np.arange(6)[:, None] == 4), "lost_term", "row 4 of 6"),
        (lambda s, t: s - t[:, :1] * (np.arange(6)[:, None] % 2), "lost_term", "its first term"),
        (lambda s, t: t[:, :576].sum(1, keepdims=True), "dropped_tail", "last 25 of"),
        (lambda s, t: s + t[:, 300:301], "doubled_term", "column 300"),
        (lambda s, t: s + 423 * np.exp(-X.max(1, keepdims=True) / 3), "padding_counted", "1024"),
        (lambda s, t: np.cumsum(t, 1, np.float16)[:, -1:], "narrow_accumulator", "f16"),
    ],
)
def test_the_mistake_in_the_sum_of_a_softmax_is_named(change, mistake, words):
    got = softmax(X / 3, change_sum=change).astype(np.float32)
    found = dotbench.explain(X / 3, got=got, op="softmax")
    assert (found.mistake, words in found.reason) == (mistake, True), found


@pytest.mark.parametrize(
    ("root", "mistake", "words"),
    [
        (lambda s: np.sqrt(s / 600 + 1e-3), "wrong_count", "n - 1"),
        (lambda s: np.sqrt(s / 640 + 1e-3), "padding_counted", "by 640"),
        (lambda s: np.sqrt(s / 601) + 1e-3, "misplaced_eps", "outside the root"),
        (lambda s: np.sqrt(s / 601 + 1e-5), "misplaced_eps", "1e-05"),
    ],
)
def test_the_mistake_of_an_rms_norm_is_named(root, mistake, words):
    found = dotbench.explain(X / 9, WEIGHTS, got=rms_norm(X / 9, root), op="rms_norm", eps=1e-3)
    assert (found.mistake, words in found.reason) == (mistake, True), found


def test_an_error_of_no_known_kind_is_given_no_name():
    found = dotbench.explain(X, got=softmax(X) * np.float32(1.0123), op="softmax")
    assert found.verdict == "unexplained" and "0.987" in found.reason, found


def test_one_wrong_output_among_many_is_found():
    x = RANDOM.standard_normal((300, 1000), np.float32)
    got = softmax(x)
    got[299, 998] *= 1.001
    with pytest.raises(AssertionError, match="row 299, column 998"):
        assert_correct(got, x, op="softmax")


def test_what_does_not_fit_the_operation_is_refused():
    with pytest.raises(ValueError, match="takes no eps"):
        assert_correct(softmax(X), X, op="softmax", eps=1e-5)
    with pytest.raises(ValueError, match="y has the shape"):
        assert_correct(X, X, X, op="rms_norm")
    with pytest.raises(AssertionError, match="the shape"):
        assert_correct(X.T, X, op="softmax")
