"""var, cosine and sqdist in `run`, `check` and `explain`."""

import math
from fractions import Fraction

import numpy as np
import pytest
from check_support import ROOT, check
from explain_support import Explain, exact_of, in_one_loop
from run_support import CPU, dotbench, results

DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
TUNED = {"cpu": "cpu_tuned", "gpu": "tuned"}
KERNELS = ROOT / "tests/kernels/statistics.cpp"
FAST = "--variant cpu_tuned"


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


def normal(shape, mean=0.0, dtype=np.float32):
    return np.random.default_rng(3).normal(mean, 1, (2, *np.atleast_1d(shape))).astype(dtype)


def cosine(x, y):
    return (x * y).sum(-1) / (np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1))


def welford(x):
    mean = squares = np.zeros_like(x[..., 0])
    for count, value in enumerate(np.moveaxis(x, -1, 0), start=1):
        deviation = value - mean
        mean = mean + deviation / x.dtype.type(count)
        squares = squares + deviation * (value - mean)
    return squares / x.dtype.type(x.shape[-1])


@pytest.mark.parametrize("scale", [1.0, 1e-150, 1e150])
def test_the_exact_answers_are_rounded_once(explain, scale):
    x, y = normal((40, 5), 1e12, float) * scale
    rows = [[list(map(Fraction, row)) for row in each] for each in (x, y)]

    def exact(op, *arrays):
        return exact_of(explain(*arrays, flags=f"--op {op} --axis -1 {FAST}"))

    assert exact("var --ddof 1", x) == [
        float(sum((a - sum(row) / 5) ** 2 for a in row) / 4) for row in rows[0]
    ]
    assert exact("sqdist", x, y) == [
        float(sum((a - b) ** 2 for a, b in zip(*pair, strict=True)))
        for pair in zip(*rows, strict=True)
    ]
    x, y = normal((40, 5), 1, float) * scale
    for got, *pair in zip(exact("cosine", x, y), x, y, strict=True):
        a, b = (np.array(list(map(Fraction, row))) for row in pair)
        ends = [(Fraction(got) + Fraction(math.nextafter(got, to))) / 2 for to in (0, 2 * got)]
        assert ends[0] ** 2 <= (a @ b) ** 2 / (a @ a) / (b @ b) <= ends[1] ** 2


def test_a_tie_goes_to_even_and_a_crumb_breaks_it(explain):
    x = np.array([1, 2**-12, 0, 0], np.float32)
    assert exact_of(explain(x, 0 * x, flags=f"--op sqdist {FAST}")) == [1]
    x[2] = 2**-70
    assert exact_of(explain(x, 0 * x, flags=f"--op sqdist {FAST}")) == [1 + 2**-23]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("mean", [0, 3, 1e4])
def test_explain_takes_each_honest_way(explain, dtype, mean):
    x, y = normal((300, 200), mean, dtype)
    deviations = x - x.mean(1, keepdims=True)
    unit = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in (x, y)]
    for op, arrays, got in [
        ("var", [x], [x.var(1), welford(x), welford(x[:, ::-1]), (deviations**2).mean(1)]),
        ("cosine", [x, y], [cosine(x, y), np.einsum("ij,ij->i", *unit)]),
        ("sqdist", [x, y], [((x - y) ** 2).sum(1), np.linalg.norm(x - y, axis=1) ** 2]),
    ]:
        file = explain.save(np.array(got), "got")
        found = explain(*arrays, flags=f"--op {op} --axis 1 {FAST}", got=file)
        verdicts = {(each["verdict"], each["poor_order_only"]) for each in found["got"]}
        assert verdicts <= {("exact", False), ("rounding", False)}, (op, found["reason"])


def padded(x):
    return ((np.append(x, np.zeros(24, x.dtype)) - x.mean()) ** 2).sum() / len(x)


@pytest.mark.parametrize(
    ("op", "mean", "wrong", "mistake"),
    [
        ("var", 3000, lambda x: (x * x).mean() - x.mean() ** 2, "one_pass_variance"),
        ("var", 300, lambda x: (x @ x - x.sum() ** 2 / 1000) / 1000, "one_pass_variance"),
        ("var", 1e5, lambda x: in_one_loop(x * x) / 1000 - x.mean() ** 2, "one_pass_variance"),
        ("var", 0, lambda x: x.var(ddof=1), "wrong_count"),
        ("var", 300, lambda x: x[:768].var(), "dropped_tail"),
        ("var", 2, padded, "padding_counted"),
        ("var", 2, lambda x: x.astype("f2").astype("f4").var(), "inputs_rounded_to"),
        ("sqdist", 1000, lambda x, y: x @ x + y @ y - 2 * (x @ y), "expanded_distance"),
        ("sqdist", 0, lambda x, y: ((x - y)[:-1] ** 2).sum(), "dropped_tail"),
        ("cosine", 1, lambda x, y: cosine(x[:992], y[:992]), "dropped_tail"),
        ("cosine", 1e20, lambda x, y: np.nan, "squares_overflow"),
    ],
)
def test_explain_names_the_mistake(explain, op, mean, wrong, mistake):
    arrays = normal(1000, mean)[: 1 if op == "var" else 2]
    found = explain(*arrays, flags=f"--op {op} {FAST}", got=float(wrong(*arrays)).hex())
    assert found.get("mistake", found["reason"]).startswith(mistake)


def test_explain_knows_the_neighbouring_questions_and_blames_no_small_error_on_cancelling(explain):
    x, y = normal(1000, 1)
    found = explain(x, flags=f"--op var {FAST}", got=x.std())
    assert found["matches_instead"] == "the standard deviation of x"
    found = explain(x, y, flags=f"--op cosine {FAST}", got=1 - cosine(x, y))
    assert "cosine distance" in found["matches_instead"]
    assert explain(x, flags=f"--op var {FAST}", got=x.var() * 1.0001)["verdict"] == "unexplained"


def test_a_cosine_past_1_or_of_a_zero_vector_is_no_mistake(explain):
    x = normal(100)[0]
    found = explain(x, x, flags=f"--op cosine {FAST}", got=1 + 2**-23)
    assert (found["verdict"], "clamp" in found["advice"]) == ("rounding", True)
    found = explain(x, 0 * x, flags=f"--op cosine {FAST}", got="nan")
    assert (exact_of(found), found["verdict"]) == ([0], "rounding")


def test_printed_inputs_explain_a_gap_of_their_size(explain):
    x = normal(50, 3, float)[0]
    text = "\n".join(f"{value:.2f}" for value in x)
    assert explain(text, flags=f"--op var {FAST}", got=x.var())["verdict"] == "rounding"
    assert explain(text, flags=f"--op var {FAST}", got=1.2 * x.var())["verdict"] != "rounding"


def test_what_has_no_statistic_is_refused(explain):
    assert "more than 3 terms" in explain.refusal(np.ones(3), flags="--op var --ddof 3")
    assert "--ddof belongs to --op var" in explain.refusal(np.ones(3), flags="--op sum --ddof 1")
    assert "real numbers" in explain.refusal(np.ones(3, complex), flags="--op var")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.slow
def test_tuned_passes_the_battery(tmp_path, device):
    flags = ["--variant", TUNED[device], "--op", "var,cosine,sqdist", "--ddof", 1]
    checked = check(tmp_path, *flags, "--type", "f64,bf16")
    assert not checked.failures, checked.stdout
    passed = {row["case"] for row in checked.having(status="pass")}
    assert {"var/f64/far-from-zero", "cosine/bf16/shared-y", "sqdist/f64/axes=0,2-of-4"} <= passed


@pytest.mark.slow
def test_honest_kernels_pass_and_all_the_others_fail(tmp_path):
    checked = check(tmp_path, "--kernel", KERNELS)
    names = {row["variant"] for row in checked.rows}
    assert len(names) == 23
    faulty = {name for name in names if "honest" not in name}
    assert {row["variant"] for row in checked.failures} == faulty, checked.stdout


def test_the_usual_faults_are_named(tmp_path):
    causes = {
        "cpu_var_cached": "cached",
        "cpu_var_narrow": "loses precision",
        "cpu_var_padding": "counted as zeros",
        "cpu_var_sample_count": "ddof = 1, not 0",
        "cpu_var_tail": "the last 1 of 5 terms were lost",
        "cpu_cosine_tail": "the last 1 of 5 terms were lost",
    }
    checked = check(tmp_path, "--kernel", KERNELS, "--variant", ",".join(causes))
    assert len(checked.failures) == len(causes)
    for row in checked.failures:
        assert causes[row["variant"]] in row["cause"], checked.stdout


def test_a_kernel_is_told_the_ddof(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import dotbench\n@dotbench.kernel(op='var')\ndef mine(x, ddof): return x.var(ddof=ddof)\n"
    )
    flags = ["--kernel", file, "--kernel", KERNELS, "--shape", 100, "--ddof", 2]
    checked = check(tmp_path, *flags, "--variant", "mine,cpu_honest_welford,cpu_var_sample_count")
    assert {row["variant"] for row in checked.failures} == {"cpu_var_sample_count"}


def test_a_run_judges_every_timed_call_and_names_the_ddof():
    flags = ["--op", "var,cosine,sqdist", "--shape", "5x3000", "--axis", -1, "--ddof", 1]
    rows = results(*CPU, "--variant", "cpu_tuned", "--type", "f16,f64", *flags)["benchmarks"]
    assert len(rows) == 6
    assert all(row["checked_calls"] > 0 for row in rows)
    assert {row["op"]: row["params"].get("ddof") for row in rows} == {
        "var": 1,
        "cosine": None,
        "sqdist": None,
    }


def test_the_suite_has_each_statistic_of_each_shape():
    listed = dotbench("run", "--suite", "statistics", "--benchmark_list_tests").stdout
    for op in ("mean", "var", "cosine", "sqdist"):
        assert f"{op}/bf16/n=4096/batch=4096/shape=4096x4096/axis=1/" in listed
