"""`explain` on scatters, segmented sums and sparse products."""

from itertools import pairwise

import numpy as np
import pytest
from explain_support import Explain, exact_of

RNG = np.random.default_rng(3)
X = RNG.normal(size=3001).astype(np.float32)
INDEX = RNG.integers(0, 400, len(X))
STARTS = np.sort([0, *RNG.integers(0, len(X), 900), len(X)])
SCATTER = "--op scatter --outputs 402"


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


def scatter(x, index, outputs=402):
    out = np.zeros((outputs, *x.shape[1:]), x.dtype)
    np.add.at(out, index, x)
    return out


def ranges(x, starts):
    return np.float32([x[a:b].sum() for a, b in pairwise(starts)])


@pytest.mark.parametrize("outputs", [1, 12, 400, 5000])
def test_any_order_of_arrival_is_rounding(explain, outputs):
    index = (RNG.random(len(X)) ** 3 * outputs).astype(int)
    order = RNG.permutation(len(X))
    got = explain.save(scatter(X[order], index[order], outputs), "got")
    found = explain(X, flags=f"--op scatter --outputs {outputs}", index=index, got=got)
    assert found["verdict"] in ("exact", "rounding"), found["reason"]
    assert found["verdict"] == "exact" or "exact_scatter_add" in found["advice"]


def plain_plus_equals():
    out = np.zeros(402, np.float32)
    out[INDEX] += X
    return out


def a_few_lost():
    kept = np.ones(len(X), bool)
    kept[[np.flatnonzero(j == INDEX)[1] for j in np.flatnonzero(np.bincount(INDEX) == 5)[:9]]] = 0
    return scatter(X[kept], INDEX[kept])


@pytest.mark.parametrize(
    ("got", "mistake", "words"),
    [
        (plain_plus_equals(), "lost_update", "only its last term"),
        (a_few_lost(), "lost_update", "some of its terms"),
        (scatter(X, INDEX + 1), "wrong_index_base", "count from 1 were read as counting from 0"),
        (scatter(X[:2816], INDEX[:2816]), "dropped_tail", "first 2816 of 3001"),
        (np.append(scatter(X, INDEX, 400), [np.nan, 7]), "empty_output", "without terms"),
        (2 * scatter(X, INDEX), "result_not_cleared", "2 calls"),
    ],
)
def test_a_scatters_mistake_is_named(explain, got, mistake, words):
    found = explain(X, flags=SCATTER, index=INDEX, got=explain.save(got, "got"))
    assert (found.get("mistake"), words in found["reason"]) == (mistake, True), found["reason"]


def test_one_output_that_is_slightly_off_is_not_rounding(explain):
    got = scatter(X, INDEX)
    got[17] += 1e-4
    found = explain(X, flags=SCATTER, index=INDEX, got=explain.save(got, "got"))
    assert (found["verdict"], found["worst_entry"]) == ("unexplained", 17)


def test_zeros_were_perhaps_never_written(explain):
    found = explain("1.5 2", flags="--op scatter", index="0 0", got="0")
    assert (found["verdict"], "never written" in found["advice"]) == ("unexplained", True)


def test_whole_rows_and_a_y(explain):
    x, y = X[:3000].reshape(1000, 3), X[1:].reshape(1000, 3)
    got = explain.save(scatter(x * y, INDEX[:1000]), "got")
    assert explain(x, y, flags=SCATTER, index=INDEX[:1000], got=got)["verdict"] == "rounding"
    assert exact_of(explain(np.array([[1.0, 2.0]]), flags="--op scatter", index="1")) == [
        0,
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("got", "mistake"),
    [
        (ranges(X, STARTS), None),
        (np.add.reduceat(X, STARTS[:-1]), "empty_output"),
        (ranges(X, STARTS + 1), "wrong_index_base"),
    ],
)
@pytest.mark.parametrize("base", [0, 1])
def test_the_starts_show_their_base_and_mistakes(explain, got, mistake, base):
    flags = f"--starts {explain.save(STARTS + base, 'starts')}"
    found = explain(X, flags=flags, got=explain.save(got, "got"))
    assert (found["op"], found.get("mistake")) == ("segments", mistake), found["reason"]
    assert found["verdict"] == ("mistake" if mistake else "rounding")


def test_a_sparse_product_from_its_three_arrays(explain):
    vector = X[:401]
    flags = f"--starts {explain.save(STARTS, 'starts')}"
    for shift, verdict in enumerate(["rounding", "mistake"]):
        got = explain.save(ranges(X * vector[INDEX + shift], STARTS), "got")
        found = explain(X, vector, flags=flags, index=INDEX, got=got)
        assert (found["op"], found["verdict"]) == ("spmv", verdict)
    assert found["mistake"] == "wrong_index_base"


def test_indices_that_fit_only_the_other_base_are_a_mistake(explain):
    found = explain("1 2 4", flags="--op scatter --outputs 2", index="1 2 2")
    assert (found["mistake"], exact_of(found)) == ("wrong_index_base", [1, 6])


@pytest.mark.parametrize(
    ("flags", "index", "starts", "cause"),
    [
        ("--op scatter", None, None, "needs --index"),
        ("--op scatter", "0 1", None, "x has 3 elements, and the index is for 2"),
        ("--op scatter", "0 -1 2", None, "entry 2 of the index is -1"),
        ("--op scatter --outputs 2", "0 1 2", None, "outside the 2 outputs"),
        ("--op scatter", "0 1 9e15", None, "too many for this host's memory"),
        ("--op scatter --got 1,2", "0 1 2", None, "--outputs"),
        ("--op segments", None, "0 2", "one more start than there are outputs"),
        ("--op segments", None, "0 2 1 3", "entry 3 is 1, after 2"),
        ("--op segments", None, "2 3", "the first start is 2"),
        ("--op sum", None, "0 3", "--starts belongs to --op segments and spmv"),
        ("--op spmv", None, None, "needs --matrix"),
        ("--op spmv --matrix 5-point", None, None, "give a MatrixMarket file"),
    ],
)
def test_files_that_do_not_fit_are_refused(explain, flags, index, starts, cause):
    flags += f" --starts {explain.save(starts, 'starts')}" if starts else ""
    assert cause in explain.refusal("1.5 2 4", flags=flags, index=index)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_garbage_is_unexplained_however_few_terms_an_output_has(explain, dtype):
    got = explain.save(X[100:502], "got")
    found = explain(X[:900].astype(dtype), flags=SCATTER, index=INDEX[:900] ** 2 // 400, got=got)
    assert found["verdict"] == "unexplained"
