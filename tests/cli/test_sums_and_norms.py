"""sum, asum and nrm2 through `run` and case files, whole and along an axis."""

import math

import numpy as np
import pytest
from check_support import check, write_cases
from run_support import CPU, dotbench, results

DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
EXACT = {"cpu": "cpu_exact", "gpu": "exact"}
NUMPY = {
    "sum": np.sum,
    "asum": lambda x, axis: np.sum(abs(x.real) + abs(x.imag), axis),
    "nrm2": lambda x, axis: np.sqrt(np.sum(x.real**2 + x.imag**2, axis)),
}


def numbers(row):
    return [float.fromhex(value) for value in row["value"]]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_a_file_gives_what_numpy_gives(tmp_path, device, axis):
    x = np.arange(-12.0, 12).reshape(2, 4, 3)[:, :2] * (1 + 2j)
    np.save(tmp_path / "x.npy", np.asfortranarray(x))
    flags = ["--x", tmp_path / "x.npy", *(["--axis", axis] if axis is not None else [])]
    document = results("--variant", EXACT[device], "--op", "sum,asum,nrm2", *flags)
    assert len(document["benchmarks"]) == 3
    for row in document["benchmarks"]:
        expected = np.ravel(NUMPY[row["op"]](x, axis)).view(float)
        assert numbers(row) == list(expected), row["name"]
        assert row["params"].get("axis") == axis


@pytest.mark.parametrize("device", DEVICES)
def test_an_exact_row_has_the_same_bits_whatever_the_axis_and_order(device):
    digests = set()
    for shape, axis in (("37x5000", 1), ("5000x37", 0)):
        for order in ("row", "col"):
            flags = ["--shape", shape, "--axis", axis, "--order", order, "--type", "f32"]
            rows = results("--variant", EXACT[device], "--op", "sum,nrm2", *flags)["benchmarks"]
            digests |= {(row["op"], row["value_digest"]) for row in rows}
    assert sorted(op for op, _ in digests) == ["nrm2", "sum"]


@pytest.mark.gpu
def test_each_operation_has_a_peer_on_the_gpu():
    rows = results("--device", "gpu", "--op", "sum,asum,nrm2", "--size", 5000)["benchmarks"]
    peers = {(row["op"], row["variant"]) for row in rows if row["role"] == "baseline"}
    assert peers == {("sum", "cub"), ("asum", "cublas"), ("nrm2", "cublas")}


@pytest.mark.parametrize("device", DEVICES)
def test_a_root_a_hair_from_a_tie_is_rounded_as_integers_say(tmp_path, device):
    cases = []
    for significand in range(2**23 + 5, 2**24, 1_000_003):
        # With a = 2 * significand, the midpoint's square is a^2 + 2a + 1.
        low = 2 * significand
        for hair in (-1, 0, 1):
            rest, x = 2 * low + 1 + hair, [low]
            while rest:
                x.append(math.isqrt(rest))
                rest -= x[-1] ** 2
            up = hair > 0 or (hair == 0 and significand % 2 == 1)
            case = {"op": "nrm2", "type": "f32", "x": {"data": x}, "expect": [low + 2 * up]}
            cases.append(case | {"name": f"{significand}{hair:+}", "binds": "exact"})
    checked = check(tmp_path, "--variant", EXACT[device], "--cases", write_cases(tmp_path, cases))
    assert [numbers(row) for row in checked.rows] == [case["expect"] for case in cases]


COLUMNS = {"name": "columns", "op": "sum", "type": "f64", "axis": 0, "binds": "all"}
COLUMNS |= {"x": {"data": [1, 2, 3, 4, 5, 6], "shape": [2, 3]}, "expect": [5, 7, 9]}


def test_a_case_file_takes_an_axis(tmp_path):
    checked = check(tmp_path, *CPU, "--cases", write_cases(tmp_path, [COLUMNS]))
    assert checked.status == 0
    assert numbers(checked.having(variant="cpu_tuned")[0]) == [5, 7, 9]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"axis": 2}, "whose dimensions count from 0 to 1"),
        ({"axis": -3}, "`axis`"),
        ({"axis": 1}, "`expect` has 3 numbers, and the result has 2"),
        ({"y": {"data": [1]}}, "sum takes no `y`"),
    ],
)
def test_a_faulty_case_is_refused_with_its_cause(tmp_path, change, message):
    checked = check(tmp_path, *CPU, "--cases", write_cases(tmp_path, [COLUMNS | change]))
    assert checked.status == 2
    assert message in checked.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--op", "iamax", "--size", 100, "--axis", 0], "--axis belongs to --op dot, dotc, sum"),
        (["--op", "sum", "--size", 100, "--axis", 1], "x has the shape 100"),
        (["--op", "nrm2", "--size", 100, "--data", "ill_conditioned"], "cancels only in"),
        (["--suite", "quick", "--op", "asum"], "Use --suite reductions"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, message):
    done = dotbench("run", *CPU, *flags)
    assert done.returncode == 2
    assert message in done.stderr


def test_an_axis_filters_the_matrix_suite():
    listed = dotbench("run", *CPU, "--suite", "matrix", "--axis", 1, "--benchmark_list_tests")
    assert listed.stdout
    assert all("/axis=1/" in name for name in listed.stdout.splitlines())


def test_openblas_says_how_many_threads_it_was_granted():
    flags = ["--device", "cpu", "--size", 100, "--type", "f64", "--threads", 1000]
    rows = [row for row in results(*flags)["benchmarks"] if row["variant"] == "openblas"]
    if not rows:
        pytest.skip("this build has no OpenBLAS")
    assert 1 <= rows[0]["library_threads"] < 1000
