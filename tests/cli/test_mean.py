"""`--op mean` in `run`, `check` and `explain`."""

from fractions import Fraction

import numpy as np
import pytest
from check_support import check
from explain_support import Explain, exact_of, in_one_loop, uniform
from run_support import CPU, dotbench, results

DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
TUNED = {"cpu": "cpu_tuned", "gpu": "tuned"}
EXACT = {"cpu": "cpu_exact", "gpu": "exact"}


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_a_file_gives_what_numpy_gives(tmp_path, device, axis):
    x = np.arange(64.0).reshape(2, 4, 8) * (1 + 2j)
    np.save(tmp_path / "x.npy", x)
    flags = ["--x", tmp_path / "x.npy", *(["--axis", axis] if axis is not None else [])]
    (row,) = results("--variant", TUNED[device], "--op", "mean", *flags)["benchmarks"]
    assert list(map(float.fromhex, row["value"])) == list(np.ravel(x.mean(axis)).view(float))[:16]


@pytest.mark.parametrize("device", DEVICES)
def test_tuned_and_exact_pass_the_battery(tmp_path, device):
    flags = ["--op", "mean", "--type", "f32,bf16,c128"]
    checked = check(tmp_path, "--variant", f"{TUNED[device]},{EXACT[device]}", *flags)
    assert not checked.failures
    for variant in (TUNED[device], EXACT[device]):
        passed = {row["case"] for row in checked.having(variant=variant, status="pass")}
        assert {"mean/f32/timed", "mean/bf16/lengths", "mean/c128/axis=0-many"} <= passed


def test_it_has_cases_without_a_suite_and_none_without_elements():
    assert "mean/f64/n=1024/" in dotbench("run", "--op", "mean", "--benchmark_list_tests").stdout
    done = dotbench("run", *CPU, "--op", "mean", "--size", 0)
    assert done.returncode == 2
    assert "undefined without elements" in done.stderr


def write_mean(folder, step, result, options=""):
    path = folder / "mine.cpp"
    path.write_text(f"""#include <dotbench/kernel.hpp>
void launch(const dotbench::KernelCall<float>& call) {{
  const long n = call.n;
  for (long row = 0; row < call.rows; ++row) {{
    const float* x = call.x + row * call.ldx;
    float m = 0;
    for (long i = 0; i < n; ++i) m += {step};
    call.result[row] = {result};
  }}
}}
DOTBENCH_KERNEL("mine", launch).op("mean"){options};
""")
    return path


@pytest.mark.parametrize(
    ("step", "result", "options"),
    [
        ("x[i * call.incx]", "m * (1.0f / n)", ".strided()"),
        ("x[i] / n", "m", ".row_wise()"),
        ("(x[i * call.incx] - m) / (i + 1)", "m", ".strided()"),
    ],
)
def test_an_honest_kernel_passes(tmp_path, step, result, options):
    checked = check(tmp_path, "--kernel", write_mean(tmp_path, step, result, options))
    assert checked.status == 0, checked.stdout


@pytest.mark.parametrize(
    ("step", "result", "cause"),
    [
        ("x[i]", "m / (n - 1)", "divides by n - 1"),
        ("x[i]", "m", "returns the sum"),
        ("i < n / 4 * 4 ? x[i] : 0", "m / n", "dropped tail"),
        ("i < 256 ? x[i] / n : 0", "m", "dropped tail"),
    ],
)
def test_a_faulty_kernel_fails_with_its_cause(tmp_path, step, result, cause):
    checked = check(tmp_path, "--kernel", write_mean(tmp_path, step, result))
    assert cause in checked.failures[0]["cause"]


@pytest.mark.parametrize(("body", "status"), [("x.mean(1)", 0), ("x.sum(1) / len(x)", 1)])
def test_a_python_kernel_is_judged_along_its_rows(tmp_path, body, status):
    (file := tmp_path / "mine.py").write_text(
        "import dotbench\n@dotbench.kernel(op='mean', row_wise=True, types=['f16', 'f64'])\n"
        f"def mine(x): return {body}\n"
    )
    checked = check(tmp_path, "--kernel", file, "--only", "*/axis=1-[fmt]*")
    assert checked.status == status, checked.stdout + checked.stderr


def running_mean(x):
    mean = x.dtype.type(0)
    for count, value in enumerate(x, start=1):
        mean += (value - mean) / x.dtype.type(count)
    return mean


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("data", ["signed", "positive", "whole"])
def test_explain_gives_the_exact_mean_and_takes_each_honest_one(explain, dtype, data):
    x = uniform(3001, -1 if data == "signed" else 0, dtype)[0]
    x = np.round(9 * x) if data == "whole" else x
    n = dtype(len(x))
    got = [x.mean(), x.sum() * (1 / n), (x / n).sum(), in_one_loop(x / n), running_mean(x)]
    found = explain(x, flags="--op mean", got=got)
    assert exact_of(found) == [dtype(sum(map(Fraction, x.tolist())) / len(x))]
    assert {each["verdict"] for each in found["got"]} <= {"exact", "rounding"}


@pytest.mark.parametrize(
    ("wrong", "mistake"),
    [
        (lambda x: x.sum(1) / 999, "wrong_count"),
        (lambda x: x.sum(1) / 1024, "wrong_count"),
        (lambda x: x.sum(1) / 7, "wrong_count"),
        (lambda x: x[:, :768].sum(1) / 1000, "dropped_tail"),
    ],
)
def test_explain_names_a_wrong_count_and_lost_terms(explain, wrong, mistake):
    x = uniform((7, 1000))[0]
    assert explain(x, flags="--op mean --axis 1", got=wrong(x))["mistake"] == mistake


def test_explain_knows_a_sum_that_was_not_divided_or_that_overflowed(explain):
    x = 100 * uniform(5000, 0, np.float16)[0]
    assert explain(x, flags="--op mean", got="inf")["mistake"] == "sum_overflows"
    x = x.astype("f4")
    assert explain(x, flags="--op mean", got=x.sum())["matches_instead"] == "the sum of x"
