"""Scatters, segmented sums and sparse products in `run` and `check`."""

import math
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest
from check_support import check, environment, write_cases
from run_support import CPU, ROOT, dotbench, results

EXACT = [*CPU, "--variant", "cpu_exact"]
HEADER = "%%MatrixMarket matrix coordinate "


def exact_of(row):
    return [float.fromhex(value) for value in row["exact"]]


def write_kernel(folder, body, options):
    path = folder / "mine.cpp"
    path.write_text(f"""#include <dotbench/kernel.hpp>
void launch(const dotbench::KernelCall<float>& call) {{ {body} }}
DOTBENCH_KERNEL("mine", launch){options};
""")
    return path


@pytest.mark.parametrize(
    ("flags", "case", "mean"),
    [
        ("--op scatter --size 3200", "n=3200/outputs=200/random", 16),
        (
            "--op scatter --shape 300x5 --outputs 6 --index-order skewed --with-y --base 1",
            "n=300/shape=300x5/with_y=1/outputs=6/skewed/base=1",
            50,
        ),
        ("--op segments --size 90 --outputs 200 --lengths skewed", "n=90/outputs=200/skewed", 0.45),
        ("--op spmv --size 100 --index-bits 64", "n=100/5-point/index_bits=64", 4.6),
        ("--op spmv --size 1000 --matrix 27-point", "n=1000/27-point", 28**3 / 1000),
        ("--op spmv --size 500 --matrix random", "n=500/random", 64),
        ("--op spmv --size 500 --matrix power-law", "n=500/power-law", 16),
    ],
)
def test_a_generated_case_is_judged_in_every_timed_call(flags, case, mean):
    rows = results(*CPU, "--type", "f32", *flags.split())["benchmarks"]
    (case_id,) = {row["case_id"] for row in rows}
    assert case_id == f"{flags.split()[1]}/f32/{case}/uniform/threads=1/cold"
    by_name = {row["variant"]: row for row in rows}
    assert by_name.keys() >= {"cpu_tuned", "cpu_exact", "cpu_read"}
    assert by_name["cpu_exact"]["ulp_error"] == 0
    assert by_name["cpu_tuned"]["checked_calls"] == 2
    assert by_name["cpu_tuned"]["terms_per_output"] == pytest.approx(mean)


@pytest.mark.parametrize("op", ["scatter", "segments --with-y", "spmv --matrix random"])
def test_hostile_data_cancels_within_each_output(op):
    flags = ["--op", *op.split(), "--size", 4096, "--type", "f64", "--condition", "1e30"]
    (row,) = results(*EXACT, *flags)["benchmarks"]
    assert 1e29 < row["condition"] < 1e31


def test_the_suite_has_every_kind_of_case():
    names = dotbench("--suite", "ragged", *EXACT, "--benchmark_list_tests").stdout.split()
    for part in [
        "scatter/f64/n=16777216/outputs=16777216/random/uniform",
        "scatter/f32/n=32768/shape=32768x768/outputs=32768/skewed",
        "segments/f32/n=16777216/outputs=4096/skewed",
        "spmv/f64/n=1048576/power-law",
        "outputs=65536/random/whole_range",
    ]:
        assert any(part in name for name in names), part


def test_a_result_long_enough_for_many_threads_is_judged_to_its_last_entry(tmp_path):
    body = """for (long i = 0; i < call.n; ++i) call.result[call.index[i]] += call.x[i];
              if (call.x[0] != int(call.x[0])) call.result[call.outputs - 1] += 1e-3f;"""
    kernel = write_kernel(tmp_path, body, '.op("scatter").cleared_result()')
    flags = ["--op", "scatter", "--size", 1000, "--outputs", 200_000, "--type", "f32"]
    found = results(*EXACT, *flags, "--kernel", kernel, status=1, env=environment(tmp_path))
    assert [row["variant"] for row in found["benchmarks"]] == ["cpu_exact"]
    assert [row["status"] for row in found["untimed"]] == ["wrong"]


def test_a_short_output_is_not_given_the_bound_of_a_long_one(tmp_path):
    body = """for (long i = 0; i < call.n; ++i) call.result[call.index[i]] += call.x[i];
              if (call.x[0] != int(call.x[0])) call.result[1] *= 1.0001f;"""
    kernel = write_kernel(tmp_path, body, '.op("scatter").cleared_result()')
    np.save(index := tmp_path / "index.npy", [0] * 20_000 + [1, 1])
    flags = ["--kernel", kernel, "--index", index, "--only", "*-rounding"]
    (row,) = check(tmp_path, *flags).failures
    assert "in entry 1" in row["reason"]


def test_a_cached_result_is_caught(tmp_path):
    body = """static float kept[64], first;
              if (call.x[0] != first) for (float& sum : kept) sum = 0;
              for (long i = 0; i < call.n && call.x[0] != first; ++i)
                kept[call.index[i]] += call.x[i];
              first = call.x[0];
              for (long j = 0; j < call.outputs; ++j) call.result[j] = kept[j];"""
    kernel = write_kernel(tmp_path, body, '.op("scatter")')
    flags = ["--op", "scatter", "--size", 1000, "--outputs", 64, "--type", "f32"]
    found = results(*EXACT, *flags, "--kernel", kernel, status=1, env=environment(tmp_path))
    assert [(row["variant"], row["status"]) for row in found["untimed"]] == [("mine", "wrong")]


def test_a_kernel_gets_rows_a_y_either_base_and_scratch_for_each_result(tmp_path):
    body = """double* sums = static_cast<double*>(call.scratch);
              for (long j = 0; j < call.outputs * call.n; ++j) sums[j] = 0;
              for (long r = 0; r < call.rows; ++r)
                for (long c = 0; c < call.n; ++c)
                  sums[(call.index[r] - call.base) * call.n + c] +=
                      double(call.x[r * call.ldx + c]) * call.y[r * call.ldy + c];
              for (long j = 0; j < call.outputs * call.n; ++j) call.result[j] = sums[j];"""
    options = '.op("scatter").row_wise().with_y().any_base().scratch_per_result(8).repeatable()'
    checked = check(tmp_path, "--kernel", write_kernel(tmp_path, body, options))
    assert checked.status == 0, checked.stdout + checked.stderr
    passed = {row["case"].removeprefix("scatter/f32/") for row in checked.having(status="pass")}
    assert passed >= {f"rows-y-{name}" for name in ("empty-outputs", "one-based", "width=33")}
    assert all(name.startswith("rows-y-") for name in passed)
    assert "passed: scatter with a y in f32: 1 to 2,053 whole rows" in checked.stdout


@pytest.mark.parametrize(
    ("fault", "case", "cause"),
    [
        ("lost_update", "scatter/f32/repeated", "a lost update"),
        ("off_by_one_base", "spmv/f32/one-based", "off-by-one base"),
        ("empty_segment", "segments/f32/empty-outputs", "without terms"),
    ],
)
def test_a_failure_is_named_and_its_command_repeats_it(tmp_path, fault, case, cause):
    kernel = ROOT / f"examples/gallery/{fault}.cpp"
    checked = check(tmp_path, "--kernel", kernel, "--variant", f"cpu_{fault}")
    (row,) = checked.failures
    assert (row["case"], cause in row["cause"]) == (case, True)
    command = checked.stdout.partition("repeat with")[2].splitlines()[0].split()
    assert check(tmp_path, *command[2:]).failures == [row]


@pytest.mark.slow
def test_the_battery_passes_the_built_in_variants(tmp_path):
    checked = check(tmp_path, *CPU, "--op", "scatter,segments,spmv", "--type", "f32")
    assert checked.status == 0, checked.stdout
    for op in ("scatter", "segments", "spmv"):
        for name in ("empty-outputs", "skewed", "one-based", "whole_range", "nan-last", "timed"):
            assert checked.having(variant="cpu_exact", case=f"{op}/f32/{name}", status="pass")


def test_case_files_hold_all_three(tmp_path):
    x = {"data": [1, 2, 4, 8]}
    cases = [
        {"op": "scatter", "x": x, "index": [3, 1, 3, 1], "base": 1, "expect": [10, 0, 5, 0]},
        {"op": "scatter", "x": x | {"shape": [2, 2]}, "index": [1, 1], "expect": [0, 0, 5, 10]},
        {"op": "segments", "x": x, "y": x, "starts": [0, 0, 3, 4], "expect": [0, 21, 64]},
        {"op": "spmv", "x": x, "y": {"data": [1, 10]}, "index": [0, 1, 1, 1], "starts": [0, 2, 4]}
        | {"expect": [21, 120]},
    ]
    cases = [case | {"name": str(i), "type": "f32", "binds": "all"} for i, case in enumerate(cases)]
    checked = check(tmp_path, *EXACT, "--cases", write_cases(tmp_path, cases))
    assert [row["status"] for row in checked.rows] == ["pass"] * 4, checked.stderr
    for change, cause in [
        ({"index": [3, 1, 5, 1]}, "entry 3 of the index is 5"),
        ({"index": [1]}, "`index` has 1 entries"),
        ({"op": "segments", "starts": [1, 4, 3, 5]}, "must ascend"),
    ]:
        checked = check(tmp_path, *EXACT, "--cases", write_cases(tmp_path, [cases[0] | change]))
        assert (checked.status, cause in checked.stderr) == (2, True), checked.stderr


def test_your_own_index_takes_your_values_or_generated_ones(tmp_path):
    rng = np.random.default_rng(1)
    x, index = rng.normal(size=500) * 2.0 ** rng.integers(-40, 40, 500), rng.integers(0, 9, 500)
    np.save(tmp_path / "x.npy", x)
    np.savetxt(tmp_path / "index.txt", index + 1, "%d")
    flags = [*EXACT, "--index", tmp_path / "index.txt", "--base", 1, "--outputs", 10]
    (row,) = results(*flags, "--x", tmp_path / "x.npy")["benchmarks"]
    assert exact_of(row) == [math.fsum(x[index == j]) for j in range(10)]
    (row,) = results(*flags, "--type", "f32", "--shape", "500x3")["benchmarks"]
    assert (row["op"], row["data"], row["params"]["files"]) == ("scatter", "uniform", "index.txt")


@pytest.mark.parametrize(
    ("text", "dense"),
    [
        ("real general\n% a note\n2 3 3\n2 3 .5\n1 1 1e1\n1 2 -2\n", [[10, -2, 0], [0, 0, 0.5]]),
        ("integer general\r\n3 2 3\r\n1 1 3\r\n3 2 1\r\n1 1 4\r\n", [[7, 0], [0, 0], [0, 1]]),
        ("real symmetric\n2 2 2\n1 1 1\n2 1 0.1\n", [[1, 0.1], [0.1, 0]]),
        ("real skew-symmetric\n2 2 1\n2 1 3\n", [[0, -3], [3, 0]]),
        ("pattern symmetric\n3 3 2\n2 1\n3 3\n", [[0, 1, 0], [1, 0, 0], [0, 0, 1]]),
    ],
)
def test_each_kind_of_matrix_file_is_read(tmp_path, text, dense):
    (tmp_path / "a.mtx").write_bytes((HEADER + text).encode())
    vector = [1, 10, 100][: len(dense[0])]
    np.save(tmp_path / "v.npy", np.array(vector, float))
    flags = [*EXACT, "--matrix", tmp_path / "a.mtx"]
    (row,) = results(*flags, "--x", tmp_path / "v.npy", "--base", 1)["benchmarks"]
    products = [sum(Fraction(a) * v for a, v in zip(line, vector, strict=True)) for line in dense]
    assert exact_of(row) == list(map(float, products))
    assert results(*flags)["benchmarks"][0]["n"] == len(dense)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("complex general\n1 1 1\n1 1 1 0\n", "says 'complex'"),
        ("real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "holds one triangle"),
        ("real symmetric\n2 3 1\n1 1 1\n", "not square"),
        ("real skew-symmetric\n2 2 1\n1 1 1\n", "zeros on its diagonal"),
        ("real general\n2 2 1\n1 3 1\n", "a.mtx:3: the column is '3'"),
        ("real general\n1 1 1\n1 1 1e300\n", "too large for f32"),
    ],
)
def test_a_matrix_that_cannot_be_used_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "a.mtx").write_text(HEADER + text)
    done = dotbench(*EXACT, "--matrix", tmp_path / "a.mtx", "--type", "f32")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--size 8 --outputs 4", "--outputs belongs to --op scatter and segments"),
        ("--op scatter --size 8 --lengths equal", "--lengths belongs to --op segments"),
        ("--op spmv --size 8 --with-y", "--with-y belongs"),
        ("--op segments --size 8 --index-order skewed", "--index-order belongs"),
        ("--op scatter --size 8 --outputs 0", "no output"),
        ("--op scatter --size 8 --outputs 2^32", "--index-bits 64"),
        ("--op scatter --size 8 --type c64", "no complex numbers"),
        ("--op spmv --matrix 5point", "5point: No such file"),
    ],
)
def test_a_flag_that_does_not_fit_is_refused(flags, cause):
    done = dotbench(*EXACT, *flags.split())
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("peer", "flags"),
    [
        ("numpy_bincount", [*CPU, "--op", "scatter"]),
        ("scipy_csr", [*CPU, "--op", "spmv"]),
        pytest.param("torch_index_add", ["--op", "scatter"], marks=pytest.mark.gpu),
        pytest.param("torch_index_add_deterministic", ["--op", "scatter"], marks=pytest.mark.gpu),
    ],
)
def test_a_python_peer_is_judged_and_timed(peer, flags):
    if not find_spec(module := peer.partition("_")[0]):
        pytest.skip(f"needs {module}")
    kernel = ["--kernel", ROOT / "examples/ragged_peers.py", "--variant", peer]
    rows = results(*flags, *kernel, "--size", 3000)["benchmarks"]
    assert [(row["type"], row["checked_calls"]) for row in rows] == [("f32", 2), ("f64", 2)]
