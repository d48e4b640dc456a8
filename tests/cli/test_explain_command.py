"""`dotbench explain` on users' files. NumPy makes the wrong values, as a faulty program would."""

import json
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from explain_support import BINARY, ROOT, Explain, exact_of, in_one_loop, uniform


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


def test_names_an_interior_read_as_contiguous(explain):
    dump = np.loadtxt(ROOT / "examples/data/grid_20x20.txt").ravel()
    interior = dump.reshape(20, 20, order="F")[1:19, 1:19]
    flags = "--shape 20x20 --order col --slice 1:19,1:19"
    for start in (21, 0):
        wrong = dump[start : start + 324]
        found = explain(dump, flags=flags, got=f"{wrong @ wrong:g}")
        assert found["mistake"] == "view_as_contiguous"
    assert exact_of(found) == [float(sum(Fraction(value) ** 2 for value in interior.ravel()))]


@pytest.mark.parametrize("n", ["--n 10", ""])
def test_names_an_index_past_the_view(explain, n):
    found = explain("3 0 7 1 2 8 6 7 6 4", flags=f"--op iamin --incx 3 {n}", got=5)
    assert (found["exact"], found["mistake"]) == ([2], "length_past_view")
    assert found["leaves_buffer"] == bool(n)
    assert bool(found["variants"]) != bool(n)


@pytest.mark.parametrize(
    ("order", "right", "wrong"),
    [("row", [16, 18, 23, 26], [16, 23, 18, 26]), ("col", [16, 23, 18, 26], [16, 18, 23, 26])],
)
def test_gives_both_causes_of_a_product_in_the_other_order(explain, order, right, wrong):
    flags = f"--op gemm --shape 2x3,3x2 --order {order}"
    assert explain("1 2 3 2 3 4", flags=flags, got=right)["verdict"] == "exact"
    found = explain("1 2 3 2 3 4", flags=flags, got=wrong)
    assert exact_of(found) == right
    causes = {found["mistake"], *(other["cause"] for other in found["also_fits"])}
    assert causes == {"wrong_matrix_order", "wrong_result_order"}


def test_tells_a_misread_matrix_from_a_misread_result(explain):
    a, b = uniform(12, -1)
    right = a.reshape(3, 4) @ b[:8].reshape(4, 2)
    by_columns = a.reshape(3, 4, order="F") @ b[:8].reshape(4, 2, order="F")
    for got, mistake in [
        (right.T, "wrong_result_order"),
        (by_columns, "wrong_matrix_order"),
        (by_columns.T, "wrong_matrix_order"),
        (a.reshape(3, 4, order="F") @ b[:8].reshape(4, 2), "wrong_matrix_order"),
    ]:
        found = explain(a.reshape(3, 4), b[:8].reshape(4, 2), flags="--op gemm", got=got)
        assert (found["mistake"], found["also_fits"]) == (mistake, [])


WRONG_SUMS = [
    ("ignored_stride", "--incx 2 --incy 2", lambda x, y: (x * y)[:2500].sum()),
    ("ignored_stride", "--incx 3 --n 1000", lambda x, y: in_one_loop((x * y)[:1000])),
    ("ignored_stride", "--incy -1", lambda x, y: (x * y).sum()),
    ("ignored_offset", "--offset 5,0", lambda x, y: (x * y)[:-5].sum()),
    ("race_kept_one_product", "", lambda x, y: x[1234] * y[1234]),
    ("race_kept_one_per_block", "", lambda x, y: in_one_loop((x * y)[::256])),
    ("race_kept_one_per_block", "", lambda x, y: (x * y)[511::512].sum() + x[-1] * y[-1]),
    ("dropped_tail", "", lambda x, y: (x * y)[:4864].sum()),
    ("dropped_tail", "", lambda x, y: in_one_loop((x * y)[:4096])),
    ("dropped_tail", "", lambda x, y: (x * y)[:1024].sum()),
]


@pytest.mark.parametrize(("mistake", "flags", "compute"), WRONG_SUMS)
@pytest.mark.parametrize(("low", "dtype"), [(0, np.float32), (-1, np.float32), (-1, np.float64)])
def test_names_a_wrong_sum(explain, mistake, flags, compute, low, dtype):
    x, y = uniform(5000, low, dtype)
    for got in (compute(x, y), f"{compute(x, y):g}"):
        assert explain(x, y, flags=flags, got=got).get("mistake") == mistake


def test_names_a_race_that_another_thread_wins_in_each_block(explain):
    x, y = uniform(256 * 200)
    winners = np.arange(200) * 256 + np.random.default_rng(1).integers(256, size=200)
    found = explain(x, y, got=(x * y)[winners].sum())
    assert found["mistake"] == "race_kept_one_per_block"
    assert "block of 256" in found["reason"]


def test_names_one_lost_term_among_ones(explain):
    ones = np.ones(100_001, np.float32)
    assert explain(ones, ones, got="100000")["mistake"] == "dropped_tail"


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_names_a_wrong_conjugate(explain, dtype):
    x, y = uniform(200, -1, np.float64).view(np.complex128).astype(dtype)
    assert explain(x, y, flags="--op dotc", got=x @ y)["mistake"] == "missing_conjugate"
    assert explain(x, y, flags="--op dotc", got=np.vdot(y, x))["mistake"] == "wrong_conjugate"
    assert explain(x, y, got=np.vdot(x, y))["mistake"] == "wrong_conjugate"
    assert explain(x, y, got=x[5] * y[5])["mistake"] == "race_kept_one_product"
    assert "mistake" not in explain(x, y, flags="--op dotc", got=np.vdot(x, y))


def test_names_a_sum_that_stopped_growing(explain):
    x = np.array([2**24] + [1] * 1000, np.float32)
    for flags in ("", "--type f64"):
        found = explain(x, np.ones_like(x), flags=flags, got="16777216")
        assert found["mistake"] == "sum_stopped_growing"
    halves = np.ones(5000, np.float16)
    assert explain(halves, halves, got="2048")["mistake"] == "sum_stopped_growing"


def test_names_a_narrow_format(explain):
    x, y = uniform(5000, dtype=np.float64)
    assert explain(x, y, got=(x * y).astype(np.float32).sum())["mistake"] == "single_precision"
    large = np.full(5, 256, np.float16)
    assert explain(large, large, got="inf")["mistake"] == "overflow_in_16_bits"
    x, y = uniform(100, dtype=np.float16)
    assert explain(x, y, got=np.float16(x.astype(float) @ y))["verdict"] == "rounding"


@pytest.mark.parametrize(
    ("got", "mistake"),
    [(4, "wrong_index_base"), (2, "wrong_magnitude"), (8, "last_of_ties")],
)
def test_names_a_wrong_index(explain, got, mistake):
    assert explain("1 8 0 2 -9 3 3 -9", flags="--op iamax", got=got)["mistake"] == mistake


def test_names_a_place_in_the_buffer(explain):
    found = explain("1 0 0 2 0 0 9 0 0 3", flags="--op iamax --incx 3", got=6)
    assert "buffer_position" in json.dumps(found)


def test_names_the_wrong_base_of_a_gather(explain):
    x, y, index = "2 3 5", "10 20 30 40 50", "4\n1\n4\n"
    assert exact_of(explain(x, y, index=index, flags="--base 1")) == [310]
    assert explain(x, y, index=index, flags="--base 1", got=410)["mistake"] == "wrong_index_base"
    outside = explain(x, "10 20 30 40", index=index)
    assert outside["leaves_buffer"] and outside["mistake"] == "wrong_index_base"
    assert "index 9 (entry 2" in explain.refusal(x, y, index="1 9 1")


def test_keeps_rounding_apart_from_a_lost_block(explain):
    x, y = uniform(400_000)
    products = x * y
    shuffled = np.random.default_rng(3).permutation(products)
    real = [in_one_loop(products), in_one_loop(shuffled), in_one_loop(np.sort(products))]
    real += [in_one_loop(products.reshape(-1, 100).sum(axis=1)), x @ y, products.sum()]
    block = np.arange(products.size) // 256 % 300
    lost = [products[block != which].sum() for which in (0, 17, 299)]
    lost += [np.delete(products, np.s_[4000:5333]).sum(), in_one_loop(products[block != 5])]
    for print_as in ("{:.9g}", "{:g}"):
        texts = ",".join(print_as.format(value) for value in real + lost)
        verdicts = [got["verdict"] for got in explain(x, y, got=texts)["got"]]
        assert set(verdicts[: len(real)]) <= {"exact", "rounding"}
        assert set(verdicts[len(real) :]) == {"unexplained"}
    assert explain(x, y, got=real[0])["order"] == "one loop from first to last"


def test_finds_numpys_order(explain):
    # One sum is too near the exact one to tell orders apart. Many are not.
    x, y = uniform((40, 3001), -1)
    found = explain(x, y, flags="--op batched", got=(x * y).sum(axis=1))
    assert found["verdict"] == "rounding" and "NumPy" in found["order"]


@pytest.mark.parametrize(
    ("got", "verdict"),
    [("0.33", "exact"), ("3.33e-1", "exact"), ("0.34", "unexplained"), ("0", "unexplained")],
)
def test_allows_for_few_digits(explain, got, verdict):
    assert explain("0.1111111 0.2222222", "1 1", got=got)["verdict"] == verdict


def test_judges_cancellation_and_special_values(explain):
    assert explain("1e8 1 -1e8", "1 1 1", flags="--type f32", got=0)["verdict"] == "rounding"
    assert explain("1 nan", "1 1", got="nan")["verdict"] == "exact"
    assert explain("1 2", "1 1", got="nan")["verdict"] == "unexplained"
    assert explain("3e38 3e38 -3e38", "1 1 1", flags="--type f32", got="inf")["order"]


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f8", "<c8", ">c16", "u1", ">i2", "<i8"])
@pytest.mark.parametrize("order", "CF")
def test_reads_what_numpy_saves(explain, dtype, order):
    a = np.arange(6).reshape(2, 3)
    found = explain(a.astype(dtype, order=order), a[::-1].astype(dtype), flags="--op batched")
    assert exact_of(found)[:: 2 if "c" in dtype else 1] == [14, 14]
    assert {row["status"] for row in found["variants"]} <= {"pass", "skipped"}


@pytest.mark.parametrize(
    ("arrays", "flags", "exact"),
    [
        (["x;y\n1,5;2\n3;4\n"], "", [15]),
        (["1 2 3\n4 5 6\n"], "", [32]),
        (["1 2 3"], "--type bf16", [14]),
        (["1 2 9\n3 4 9\n5 6 9\n"], "--slice :,0:1 --slice :,1:2", [44]),
        (["1 2 3 4 5", "1 10 100"], "--incx -2", [135]),
        (["1 2 3 4 5", "1 10"], "--offset 3,0", [54]),
        (["7", "1 10"], "--incx 0", [77]),
        (["1,2,3\n4,5,6\n", "1 10 100"], "--op batched", [321, 654]),
        (["1,2\n3,4\n", "1 10"], "--op gemm", [21, 43]),
        ([np.float32([1, 2]).tobytes(), "3 4"], "--type f32", [11]),
        ([np.ones((3, 1)), np.arange(3)], "", [3]),
    ],
)
def test_turns_files_and_flags_into_the_problem(explain, arrays, flags, exact):
    found = explain(*arrays, flags=flags)
    assert exact_of(found) == exact
    assert all(row["value"] == found["exact"] for row in found["variants"] if row["value"])


@pytest.mark.parametrize(
    ("arrays", "flags", "cause"),
    [
        (["1\n2x\n"], "", "x.txt: line 2"),
        (["1 2 3", "1 2"], "", "sizes differ"),
        ([b"\0\0\0\0"], "", "Pass --type"),
        ([np.ones(2), np.ones(2, np.float32)], "", "Pass --type"),
        (["1 2 3\n4 5 6\n7 8 9\n"], "", "which are x and y"),
        (["1 2 3 4 5 6"], "--shape 2x4", "has 8 elements, but the file holds 6"),
        (["1 2 3 4 5 6"], "--shape 2x3 --slice 0:2,1:4", "dimension 1"),
        (["1 2 3 4 5 6"], "--shape 2x3 --incx 2", "describe vectors"),
        (["1 2 3 4 5 6"], "--op gemm --shape 2x3", "dimension 1 of x"),
        (["1 2 3 4 5 6"], "--op gemm", "Pass --shape"),
        (["1 2"], "--shape 2^40x2^40", "2^63"),
        (["1 2"], "--got abc", "'abc' is not a number"),
        (["1 2"], "--type c64 --got 1", "has 2 numbers"),
        (["1 2"], "--base 1", "gather"),
    ],
)
def test_refuses_with_the_cause(explain, arrays, flags, cause):
    assert cause in explain.refusal(*arrays, flags=flags)


def test_never_writes_over_its_input(tmp_path):
    data = tmp_path / "x.txt"
    data.write_text("1 2")
    assert subprocess.run([BINARY, "explain", data, "--out", data]).returncode == 2
    assert data.read_text() == "1 2"


def test_skips_a_variant_that_is_over_the_budget(explain):
    rows = explain(*uniform(100_000), flags="--budget 1e-9 --variant cpu_sequential")["variants"]
    assert [(row["status"], "--budget" in row["reason"]) for row in rows] == [("skipped", True)]


@pytest.mark.gpu
def test_shows_the_gpu_variants(explain):
    found = explain(*uniform(400_000), flags="--device gpu")
    rows = {row["variant"]: row for row in found["variants"]}
    assert rows["exact"]["value"] == found["exact"]
    assert rows["cublas"]["status"] == rows["tuned"]["status"] == "pass"


def test_run_ranks_the_variants_on_the_same_files(explain):
    out = explain.folder / "results.json"
    command = [BINARY, "run", "--device", "cpu", "--rounds", "1", "--out", out]
    command += ["--x", explain.save("x;y\n1,5;2\n3;4\n", "pairs")]
    subprocess.run(command, check=True, capture_output=True)
    rows = json.loads(out.read_text())["benchmarks"]
    assert {"cpu_sequential", "cpu_tuned"} <= {row["variant"] for row in rows}
    assert all(exact_of(row) == [15] for row in rows if row["role"] != "floor")
    assert subprocess.run([*command, "--n", "3"], capture_output=True).returncode == 2
