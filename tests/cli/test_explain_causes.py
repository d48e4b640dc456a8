"""`dotbench explain` on printed inputs, integer sums, repeated terms and split 16-bit sums."""

import io

import numpy as np
import pytest
from explain_support import Explain, in_one_loop, uniform


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


def printed(array, form):
    text = io.StringIO()
    np.savetxt(text, array, fmt=form)
    return text.getvalue()


def causes(found):
    return [found.get("mistake"), *(c["cause"] for c in found["also_fits"] if c["convincing"])]


@pytest.mark.parametrize(
    ("form", "words"),
    [("%5.1f", "1 decimal"), ("%.4f", "4 decimals"), ("%.2e", "3 digits"), ("%g", "6 digits")],
)
def test_allows_for_the_digits_that_printed_matrices_lack(explain, form, words):
    for seed in range(5):
        a, b = np.random.default_rng(seed).uniform(-1, 1, (2, 6, 6))
        got = explain.save(printed(a @ b, form), "got")
        found = explain(printed(a, form), printed(b, form), flags="--op gemm", got=got)
        assert (found["verdict"], found["poor_order_only"]) == ("rounding", False)
        assert words in found["reason"]


@pytest.mark.parametrize("op", ["dot", "sum", "nrm2"])
@pytest.mark.parametrize("form", ["%.2f", "%g"])
def test_printed_inputs_excuse_their_own_digits_and_no_lost_tail(explain, op, form):
    x, y = uniform(1100, dtype=np.float64)
    terms = {"dot": x * y, "sum": x, "nrm2": x * x}[op]
    got = np.array([terms.sum(), terms[:1024].sum()]) ** (0.5 if op == "nrm2" else 1)
    files = [printed(x, form), printed(y, form)][: 2 if op == "dot" else 1]
    whole, short = explain(*files, flags=f"--op {op}", got=got)["got"]
    assert whole["verdict"] == "rounding"
    assert short["verdict"] in ("mistake", "unexplained")
    assert "dropped_tail" in [short.get("mistake"), *(c["cause"] for c in short["also_fits"])]


def test_one_wrong_entry_stands_out_among_printed_ones(explain):
    a, b = uniform((5, 5), -1, np.float64)
    product = a @ b
    product[2, 1] += 0.5
    got = explain.save(printed(product, "%.2f"), "got")
    found = explain(printed(a, "%.2f"), printed(b, "%.2f"), flags="--op gemm", got=got)
    assert found["verdict"] == "unexplained" and "wrong entries: 12;" in found["reason"]


@pytest.mark.parametrize(
    ("x", "got"), [("1 2 3 4", 11), ("1.0 2.0 3.0 4.0", 10.1), ("0.5 1.5", 2.04)]
)
def test_numbers_that_were_not_rounded_excuse_nothing(explain, x, got):
    assert explain(x, flags="--op sum", got=got)["verdict"] in ("mistake", "unexplained")


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2"])
def test_a_sum_of_small_integers_wraps_before_it_loses_a_tail(explain, dtype):
    for seed in range(4):
        x = (np.random.default_rng(seed).random(200_000) < 0.4).astype(dtype)
        assert explain(x, flags="--op sum", got=x.sum(dtype=dtype))["mistake"] == "integer_wrap"


@pytest.mark.parametrize("times", [2, 8, 300])
def test_a_multiple_of_the_sum_has_two_causes(explain, times):
    x, _ = uniform(3000)
    found = explain(x, flags="--op sum", got=x.sum() * np.float32(times))
    assert causes(found) == ["result_not_cleared", "terms_repeated"]
    assert "To tell the two apart" in found["also_fits"][0]["reason"]


@pytest.mark.parametrize("again", [np.s_[:1], np.s_[-1:], np.s_[768:], np.s_[984:992]])
def test_names_terms_that_were_added_twice(explain, again):
    x, y = uniform(1000, -1)
    got = np.concatenate([x * y, (x * y)[again]]).sum()
    assert explain(x, y, got=got)["mistake"] == "terms_repeated"


@pytest.mark.parametrize(("low", "dtype"), [(0, "f4"), (-1, "f4"), (-1, "f8")])
def test_names_a_sum_that_is_kept_in_an_integer(explain, low, dtype):
    x, y = 7 * uniform(2000, low, dtype)
    total = 0
    for product in x * y:
        total = int(total + product)
    for found in explain(x, y, got=[total, np.trunc(x * y).sum()])["got"]:
        assert found["mistake"] == "integer_accumulator"


def test_a_short_sum_shows_an_integer_too(explain):
    assert explain("0.5 1.5 2.5", flags="--op sum", got=3)["mistake"] == "integer_accumulator"


def test_whole_numbers_that_were_added_in_float_accuse_no_integer(explain):
    x = np.random.default_rng(0).integers(10**6, size=5000).astype("f8")
    found = explain(x, flags="--op sum", got=in_one_loop(x.astype("f4")))
    assert causes(found) == ["single_precision"]


@pytest.mark.parametrize("lanes", [4, 8, 32])
def test_names_the_lanes_of_a_16_bit_sum(explain, lanes):
    x, y = uniform((16, 4096), -1, np.float16)
    in_lanes = np.cumsum((x * y).reshape(16, -1, lanes), axis=1)[:, -1]
    found = explain(x, y, flags="--op batched", got=np.cumsum(in_lanes, axis=1)[:, -1])
    assert found["mistake"] == "narrow_accumulator"
    assert f"{lanes} lanes of f16" in found["reason"]


def test_says_which_of_two_results_is_nearer_and_how_ranks_agree(explain):
    x, y = uniform(100_000)
    loop, pairwise = in_one_loop(x * y), (x * y).sum()
    assert explain(x, y, got=[pairwise, loop])["nearest"] == 0
    found = explain(x, y, got=[loop, pairwise])
    assert found["nearest"] == 1
    assert "mpi::exact_dot" in found["got"][0]["advice"]
    assert "result 2 is nearer" in explain.call([x, y], got=[loop, pairwise]).stdout
    assert "nearest" not in explain(x, y, got=[loop, loop])
