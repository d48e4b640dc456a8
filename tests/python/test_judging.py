"""`assert_correct`, `explain` and `check`."""

import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import dotbench
from dotbench.testing import assert_correct


def vectors(shape, dtype=np.float32):
    random = np.random.default_rng(7)
    if np.issubdtype(dtype, np.complexfloating):
        return (random.normal(size=(2, *shape)) + 1j * random.normal(size=(2, *shape))).astype(
            dtype
        )
    return random.normal(size=(2, *shape)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_honest_rounding_passes(dtype, axis):
    x, y = vectors((3, 4, 500), dtype)
    wide = np.result_type(dtype, np.float32)
    assert_correct((x.astype(wide) * y).sum(axis), x, y, axis=axis)
    assert_correct((x.astype(wide).conj() * y).sum(axis), x, y, op="dotc", axis=axis)
    assert_correct(x.sum(axis, wide), x, op="sum", axis=axis)
    assert_correct(np.linalg.norm(x.astype(wide), axis=axis), x, None, "nrm2", axis)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_a_mean_passes_only_with_the_right_count(dtype, axis):
    x = vectors((3, 4, 10), dtype)[0] + dtype(1)
    assert_correct(x.mean(axis), x, op="mean", axis=axis)
    n = x.size if axis is None else x.shape[axis]
    with pytest.raises(AssertionError):
        assert_correct(x.sum(axis) / dtype(n - 1), x, op="mean", axis=axis)


def test_a_mean_of_nothing_is_refused():
    with pytest.raises(ValueError, match="undefined without elements"):
        assert_correct(0.0, np.zeros(0), op="mean")


def test_each_framework_and_device_is_read(place):
    x, y = vectors((8, 100))
    a, b = place.put(x), place.put(y)
    assert_correct((a * b).sum(1), a, b, axis=1)
    if place.has_bfloat16:
        a = place.to_bfloat16(a)
        assert_correct(a.sum(), a, op="sum")
    with pytest.raises(AssertionError):
        assert_correct(b.sum(), a, op="sum")


def test_a_wider_result_and_an_empty_sum_pass():
    x, y = vectors((1000,))
    assert_correct(float(x.astype(float) @ y), x, y)
    assert_correct(0.0, x[:0], y[:0])
    assert_correct(np.zeros(0), np.zeros((0, 3)), op="sum", axis=1)


def test_a_result_may_keep_its_axis():
    x, _ = vectors((4, 30))
    assert_correct(x.sum(-1, keepdims=True), x, op="sum", axis=-1)
    with pytest.raises(AssertionError, match="shape"):
        assert_correct(x.sum(-1)[None], x, op="sum", axis=-1)


def test_integers_are_held_to_every_digit_or_refused():
    small = np.random.default_rng(0).integers(0, 256, 100_000)
    assert_correct(small @ small, small, small)
    assert_correct(small.astype("f4") @ small.astype("f4"), small, small)
    with pytest.raises(AssertionError):
        assert_correct(small @ small + 1, small, small)
    with pytest.raises(ValueError, match="too large"):
        assert_correct(0, np.array([2**60 + 1, -(2**60), 5]), op="sum")


def test_only_integers_whose_own_sums_are_large_are_refused():
    x, y = np.array([2**40, 1, 1]), np.array([1, 2**40, 1])
    assert_correct(x @ y, x, y)
    with pytest.raises(AssertionError):
        assert_correct(x @ y + 1, x, y)
    with pytest.raises(ValueError, match="too large"):
        assert_correct(0, x // 2**10 + 1, x // 2**10 + 3)
    with pytest.raises(ValueError, match="too large"):
        dotbench.explain(np.array([2**60 + 1, -(2**60), 5]), op="sum", got=6)


def test_a_float32_result_does_not_round_the_integers_behind_it():
    x = np.array([2**24 + 1, -(2**24)])
    assert dotbench.explain(x, op="sum", got=np.float32(1)).verdict == "exact"


def test_rows_may_keep_their_axis_and_have_no_third():
    x, y = vectors((4, 30))
    assert_correct((x * y).sum(1, keepdims=True), x, y, op="batched")
    x, y = vectors((2, 3, 3))
    with pytest.raises(ValueError, match="at most 2 dimensions"):
        assert_correct(x @ y, x, y, op="gemm")


def test_a_mistake_is_named():
    x, y = vectors((1030,))
    with pytest.raises(AssertionError, match="dropped_tail"):
        assert_correct(x[:1024] @ y[:1024], x, y)


def test_a_round_number_gets_no_slack_for_its_few_digits():
    with pytest.raises(AssertionError, match=r"is 3\.0, and the exact value is 3\.01"):
        assert_correct(3.0, [3.0, 0.01], op="sum")


def test_the_worst_element_is_named():
    x, _ = vectors((4, 300, 5))
    got = x.sum(1)
    got[0, 1] += 0.01
    got[2, 3] += 1
    with pytest.raises(AssertionError, match=r"worst element: \[2, 3\] \(entry 14\) is"):
        assert_correct(got, x, op="sum", axis=1)


@pytest.mark.parametrize("got", [np.nan, np.inf, [6.0, 6.0], 6 + 1j])
def test_what_is_no_such_result_fails(got):
    with pytest.raises(AssertionError):
        assert_correct(got, [1.0, 2.0, 3.0], op="sum")


def test_the_very_bits_of_a_poor_order_pass_with_a_warning():
    x = np.full(1_000_000, 0.1, np.float32)
    with pytest.warns(RuntimeWarning, match="poor order"):
        assert_correct(x.cumsum()[-1], x, op="sum")


def test_an_error_that_only_a_poor_order_could_make_needs_any_order():
    x = np.full(1_000_000, 0.1, np.float32)
    got = x.sum() * np.float32(0.985)
    with pytest.raises(AssertionError, match=r"poor order.*any_order=True"):
        assert_correct(got, x, op="sum")
    with pytest.warns(RuntimeWarning, match="poor order"):
        assert_correct(got, x, op="sum", any_order=True)
    with pytest.raises(AssertionError):
        assert_correct(got / 2, x, op="sum", any_order=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_that_cancel_pass(dtype):
    random = np.random.default_rng(1)
    for x, y in random.normal(size=(10, 2, 1000)).astype(dtype):
        y -= (x @ y) / (x @ x) * x
        assert_correct(x @ y, x, y)
        x -= x.mean()
        assert_correct(x.sum(), x, op="sum")


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_infinity_may_be_nan_but_no_number(dtype):
    x, y = vectors((40,), dtype)
    x[3] = np.inf
    assert_correct(np.dot(x, y), x, y)
    assert_correct(np.vdot(x, y), x, y, op="dotc")
    assert_correct(complex(np.nan, np.nan), x, y)
    with pytest.raises(AssertionError):
        assert_correct(1 + 1j, x, y)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_norm_by_running_hypot_passes():
    x, _ = vectors((200_000,))
    assert_correct(np.hypot.reduce(x), x, op="nrm2")


@pytest.mark.slow
def test_honest_results_pass_and_losses_fail_on_short_inputs(child_environment):
    script = Path(__file__).parents[2] / "studies/assert_rates.py"
    command = [sys.executable, script, "--longest=20000", "--share=0.2"]
    done = subprocess.run(command, env=child_environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    varied = dict(line.split(" | ")[:2] for line in done.stdout.splitlines() if " | " in line)
    assert int(varied["| Honest results"].replace(",", "")) > 500
    assert int(varied["| Losses of 0.5% or more"]) > 100


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"x": [1.0]}, ValueError, "needs y"),
        ({"x": [1.0], "y": [1.0], "op": "sum"}, ValueError, "takes no y"),
        ({"x": [1.0], "y": [1.0, 2.0]}, ValueError, "shape"),
        ({"x": [1.0], "y": np.ones(1, "f4")}, TypeError, "float32"),
        ({"x": ["a"], "op": "sum"}, TypeError, "numbers"),
        ({"x": [1.0], "op": "sum", "axis": 1}, ValueError, "axis"),
        ({"x": [1.0], "op": "norm"}, ValueError, "Choose from"),
        ({"x": [1.0], "op": "iamax"}, ValueError, "rounds nothing"),
    ],
)
def test_a_question_that_makes_no_sense_is_no_failed_assertion(arguments, error, words):
    with pytest.raises(error, match=words):
        assert_correct(1.0, **arguments)


def test_explain_has_the_keys_of_the_command_and_prints_as_it_does():
    x, y = vectors((1030,))
    found = dotbench.explain(x, y, got=x[:1024] @ y[:1024])
    assert (found.verdict, found.mistake, found.n) == ("mistake", "dropped_tail", 1030)
    assert float.fromhex(found.exact[0]) == dotbench.exact_dot(x, y)
    assert "verdict    mistake: dropped_tail" in repr(found)
    assert dotbench.explain(x, y).verdict is None
    assert dotbench.explain([3.0, 0.01], op="sum", got="3.0").verdict == "exact"
    a = x[:6].reshape(2, 3)
    assert dotbench.explain(a, a.T, op="gemm", got=a @ a.T).verdict in ("exact", "rounding")


def test_check_takes_a_declared_or_a_plain_function():
    block = 64

    @dotbench.kernel(types=["f64"])
    def drops_its_tail(x, y):
        n = max(len(x) // block * block, min(len(x), block))
        return x[:n] @ y[:n]

    report = dotbench.check(drops_its_tail)
    assert not report
    assert [row["n"] for row in report.failures] == [65]
    assert "dropped tail" in repr(report)
    assert dotbench.check(np.sum, op="sum").passed
    with pytest.raises(TypeError, match="put the options there"):
        dotbench.check(drops_its_tail, repeatable=True)


def test_check_takes_a_function_whose_module_is_off_the_path_and_shows_its_prints(
    monkeypatch, capsys
):
    module = types.ModuleType("nowhere")
    monkeypatch.setitem(sys.modules, "nowhere", module)
    exec("def mine(x, y):\n    print('called')\n    return x @ y", vars(module))
    assert dotbench.check(module.mine, max_length=2)
    assert "called" in capsys.readouterr().err


# As a notebook keeps a cell: in linecache, under a name that is no file.
NOTEBOOK = """
import linecache, sys
source = sys.argv[1]
linecache.cache["<cell>"] = (len(source), None, source.splitlines(True), "<cell>")
exec(compile(source, "<cell>", "exec"))
"""


def run_as_a_cell(source, environment):
    command = [sys.executable, "-c", NOTEBOOK, source]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_check_shows_the_line_of_a_cell_that_raised(child_environment):
    source = "import dotbench\ndef mine(x, y):\n    return x.no_such\nprint(dotbench.check(mine))"
    assert "return x.no_such" in run_as_a_cell(source, child_environment)


@pytest.mark.gpu
def test_check_takes_a_triton_kernel_from_a_cell(child_environment):
    pytest.importorskip("triton")
    source = """import dotbench, triton, triton.language as tl
@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2)], key=[])
@triton.jit(do_not_specialize=["n"])  # Or an n of 1 is a constant, and has no `to`.
def add(x, out, n):
    i = tl.arange(0, 64)
    tl.store(out, tl.sum(tl.load(x + i, mask=i < n.to(tl.int64), other=0)))
@dotbench.kernel(op="sum", arrays="torch", strided=False, max_length=64)
def mine(x, out):
    add[(1,)](x, out, len(x))
print(dotbench.check(mine))
"""
    assert run_as_a_cell(source, child_environment).split()[:2] == ["mine", "passed:"]
