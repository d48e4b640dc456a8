"""Negative axes, lists of them, and several shapes, in every command."""

import numpy as np
import pytest
from check_support import check, write_cases, write_kernel
from explain_support import Explain, exact_of
from run_support import CPU, dotbench, results

DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
X, Y = np.random.default_rng(5).integers(-9, 10, (2, 3, 4, 5, 6)).astype(float)
EXPECTED = {
    "sum": lambda axis: X.sum(axis),
    "asum": lambda axis: abs(X).sum(axis),
    "nrm2": lambda axis: np.sqrt((X * X).sum(axis)),
    "mean": lambda axis: X.mean(axis),
    "var": lambda axis: X.var(axis),
    "dot": lambda axis: (X * Y).sum(axis),
    "dotc": lambda axis: (X * Y).sum(axis),
    "sqdist": lambda axis: ((X - Y) ** 2).sum(axis),
    "cosine": lambda axis: (X * Y).sum(axis) / np.sqrt((X * X).sum(axis) * (Y * Y).sum(axis)),
}


@pytest.fixture
def explain(tmp_path):
    return Explain(tmp_path)


@pytest.mark.parametrize(
    ("device", "axes"),
    [
        *(("cpu", axes) for axes in [(-1,), (0, 1), (3, -4, 1), (0, 1, 2, 3)]),
        pytest.param("gpu", (3, -4, 1), marks=pytest.mark.gpu),
    ],
    ids=str,
)
def test_every_reduction_gives_what_numpy_gives(explain, device, axes):
    for op, expected in EXPECTED.items():
        arrays = (X, Y) if op in ("dot", "dotc", "sqdist", "cosine") else (X,)
        variant = "tuned" if device == "gpu" else "cpu_tuned"
        flags = f"--op {op} --axis {','.join(map(str, axes))} --device {device} --variant {variant}"
        found = explain(*arrays, flags=flags)
        assert exact_of(found) == pytest.approx(np.ravel(expected(axes)), rel=1e-14), op
        has_no_call = "dot" in op and (len(axes) == 3 or (op == "dotc" and len(axes) < 4))
        assert found["variants"][0]["status"] == ("skipped" if has_no_call else "pass"), op


def test_the_lost_end_of_one_axis_is_named(explain):
    x = np.random.default_rng(6).normal(0, 1, (3, 4, 5, 6)).astype("f4")
    for op, got in [("sum", x[:, :3].sum((0, 1, 3))), ("mean", x[:, :3].mean((0, 1, 3)))]:
        found = explain(x, flags=f"--op {op} --axis 0,1,-1", got=got)
        assert "the last 1 of 4 along axis 1" in found["reason"]


def test_one_vector_meets_each_row(explain):
    found = explain(X[0, 0], Y[0, 0, 0], flags="--op sqdist --axis -1")
    assert exact_of(found) == list(((X[0, 0] - Y[0, 0, 0]) ** 2).sum(-1))


@pytest.mark.parametrize(
    ("axes", "message"),
    [("1,-1", "dimension 1 of the shape 5x6 twice"), ("-3", "the axis is -3"), ("0,", "--axis")],
)
def test_axes_that_the_shape_lacks_are_refused(explain, axes, message):
    assert message in explain.refusal(X[0, 0], flags=f"--op sum --axis {axes}")


def listed(*flags):
    done = dotbench("run", *CPU, "--variant", "cpu_tuned", *flags, "--benchmark_list_tests")
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_each_shape_is_a_case_and_an_axis_has_one_name():
    flags = ["--op", "sum", "--type", "f32"]
    names = listed(*flags, "--shape", "8x64", "--shape", "2x3x4", "--axis", "-1")
    assert len(names) == 2
    assert names[:1] == listed(*flags, "--shape", "8x64", "--axis", "1")
    assert "/shape=2x3x4/axis=2/" in names[1]
    assert "/axis=0,2/" in listed(*flags, "--shape", "2x3x4", "--axis", "-1,0")[0]


@pytest.mark.parametrize("device", DEVICES)
def test_a_run_times_axes_that_are_apart_and_the_dots_of_columns(device):
    prefix = "cpu_" if device == "cpu" else ""
    flags = ["--device", device, "--variant", f"{prefix}tuned,{prefix}exact", "--type", "f32"]
    rows = results(*flags, "--op", "mean", "--shape", "9x5x700", "--axis", "0,2")["benchmarks"]
    assert [(row["n"], row["batch"], row["params"]["axis"]) for row in rows] == [
        (6300, 5, "0,2")
    ] * 2
    rows = results(*flags, "--op", "dot", "--shape", "700x9", "--axis", "0")["benchmarks"]
    assert [(row["n"], row["batch"]) for row in rows] == [(700, 9)] * 2


@pytest.mark.parametrize(("last", "status"), [("call.n", 0), ("call.n - 1", 1)])
def test_a_row_wise_kernel_gets_neighbouring_axes_as_rows(tmp_path, last, status):
    body = f"""for (long row = call.rows - 1; row >= 0; --row) {{
      sum = 0;
      for (long i = 0; i < {last}; ++i)
        sum += call.x[row * call.ldx + i] * call.y[row * call.ldy + i];
      call.result[row] = sum;
    }}"""
    kernel = write_kernel(tmp_path, body, ".row_wise()")
    checked = check(tmp_path, "--kernel", kernel, "--shape", "3x4x5x6", "--axis", "-2,-1")
    assert checked.status == status, checked.stdout + checked.stderr


def test_a_case_file_takes_axes_and_a_ddof(tmp_path):
    x = {"data": [1, 3, 5, 9], "shape": [1, 2, 2], "strides": [4, 2, 1]}
    case = {"name": "v", "op": "var", "type": "f32", "x": x, "axis": [0, -1], "ddof": 1}
    cases = write_cases(tmp_path, [case | {"expect": [2, 8], "binds": "all"}])
    checked = check(tmp_path, "--cases", cases, "--variant", "cpu_tuned")
    assert checked.status == 0, checked.stdout + checked.stderr
