"""Users' kernels of other types and operations, with needs, and with sweeps."""

import json

import pytest
from check_support import ROOT, check, environment, write_kernel
from run_support import BRIEF, CPU, dotbench

CLAIMS = ["--kernel", ROOT / "tests/kernels/claims.cpp"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("claims")


def passed(checked):
    assert checked.status == 0, checked.stdout + checked.stderr
    return {row["case"] for row in checked.having(status="pass")}


def test_one_name_takes_several_types_and_operations(folder):
    cases = passed(check(folder, *CLAIMS, "--variant", "everything"))
    kinds = {case.rsplit("/", 1)[0] for case in cases}
    assert kinds == {"dot/f16", "dot/bf16", "batched/f32", "sum/f32", "asum/f32", "nrm2/f32"}
    assert {"batched/f32/by-columns", "asum/f32/axis=0-timed", "nrm2/f32/long-timed"} <= cases
    assert "asum/f32/lengths" not in cases


@pytest.mark.parametrize(
    ("options", "body", "case"),
    [
        ("op='sum', row_wise=True", "x.sum(1) * np.float32(len(x) > 1)", "axis=1-rows=1"),
        (
            "op='sum', row_wise=True",
            "x.sum(1) * (np.arange(len(x)) < 2048).astype('f4')",
            "axis=1-rows=2053",
        ),
        ("op='sum', row_wise=True", "np.nansum(x, 1)", "axis=1-nan-first"),
        ("op='nrm2', row_wise=True", "np.sqrt((x * x).sum(1))", "axis=1-huge"),
        ("shared_y=True", "np.nansum(x * y, 1)", "shared-y-nan-first"),
        ("shared_y=True", "x.ravel('K').reshape(x.shape) @ y", "shared-y-by-columns"),
        ("row_wise=True", "(x * y).sum(1) + x.ctypes.data % 16 * np.float32(1)", "offset=1"),
        ("aligned=16", "x @ y + np.float32(x.ctypes.data % 32)", "offsets=4,4"),
    ],
)
def test_rows_and_aligned_vectors_get_the_edge_cases_too(tmp_path, options, body, case):
    file = tmp_path / "mine.py"
    arguments = "x" if "op=" in options else "x, y"
    file.write_text(
        f"import numpy as np, dotbench\n@dotbench.kernel({options})\n"
        f"def mine({arguments}): return {body}\n"
    )
    wrong = check(tmp_path, "--kernel", file).having(status="wrong")
    assert [row["case"].split("/")[-1] for row in wrong] == [case]


@pytest.mark.parametrize(("bytes_", "is_enough"), [("rows * (n + 1)", True), ("n + 1", False)])
def test_scratch_for_rows_gives_just_the_bytes_that_it_asks_for(tmp_path, bytes_, is_enough):
    file = tmp_path / "mine.cpp"
    file.write_text(f"""#include <dotbench/kernel.hpp>
void launch(const dotbench::KernelCall<float>& call) {{
  std::memset(call.scratch, 0, call.rows * (call.n + 1));
  for (long row = 0; row < call.rows; ++row) {{
    call.result[row] = 0;
    for (long i = 0; i < call.n; ++i) call.result[row] += call.x[row * call.ldx + i];
  }}
}}
DOTBENCH_KERNEL("mine", launch).op("sum").row_wise().scratch_for_rows(
    [](std::int64_t n, std::int64_t rows) -> std::size_t {{ return {bytes_}; }});
""")
    checked = check(tmp_path, "--kernel", file, "--only", "*/axis=1-many")
    (row,) = [row for row in checked.rows if row["status"] != "skipped"]
    assert row["status"] == ("pass" if is_enough else "wrong")
    assert ("outside its scratch" in row["reason"]) != is_enough


def test_a_norm_that_does_not_say_it_is_unscaled_must_not_overflow(folder):
    checked = check(folder, *CLAIMS, "--variant", "claims_to_scale", "--only", "*/huge")
    assert checked.status == 1
    assert "squares leave the range" in checked.stdout


@pytest.mark.parametrize(
    ("name", "tried", "spared"),
    [
        ("times_vector", "batched/f32/shared-y-timed", "batched/f32/rows=3"),
        ("in_packs", "dot/f32/long-timed", "dot/f32/offsets=1,1"),
        ("counts", "dot/f32/repeats", "sum/f32/lengths"),
    ],
)
def test_a_kernel_gets_what_it_needs_and_is_still_tried(folder, name, tried, spared):
    cases = passed(check(folder, *CLAIMS, "--variant", name))
    assert tried in cases
    assert spared not in cases


def test_only_a_kernel_that_claims_it_is_held_to_the_same_bits_in_any_batch(folder):
    checked = check(folder, *CLAIMS, "--variant", "*splits*", "--op", "sum", "--type", "f32")
    rows = checked.having(case="sum/f32/batch-sizes")
    statuses = {row["variant"]: row["status"] for row in rows}
    assert statuses == {"splits": "skipped", "splits_secretly": "wrong", "never_splits": "pass"}
    assert "in one of 600" in checked.stdout


@pytest.mark.parametrize("pattern", ["swept", "swe*"])
def test_a_sweep_shows_its_fastest_and_every_failure(folder, pattern):
    flags = [*CPU, *BRIEF, *CLAIMS, "--size", 100, "--type", "f32", "--out", folder / "r.json"]
    done = dotbench("run", *flags, "--variant", pattern, env=environment(folder))
    assert done.returncode == 1, done.stderr
    document = json.loads((folder / "r.json").read_text())
    rows = sorted(document["benchmarks"], key=lambda row: row["real_time"])
    assert sorted(tuple(row["kernel_params"].values()) for row in rows) == [(1, 4), (1, 30), (2, 4)]
    shown = [row["variant"] for row in rows if row["variant"] + " " in done.stdout]
    assert [row["real_time"] for row in rows if row["variant"] in shown] == [rows[0]["real_time"]]
    assert [row["variant"] for row in document["untimed"]] == ["swept.a=2.b=30"]
    assert "swept.a=2.b=30" in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('.op("gemm")', "Choose from dot, sum, asum, nrm2, mean"),
        (".aligned(24)", "Use a power of two up to 256"),
        (".length_multiple(0)", "Use 1 to 2^24"),
        ('.op("sum").shared_y()', "sum has no y"),
        ('.sweep("a,b", {1})', "names a parameter 'a,b'"),
        ('.sweep("a", {1, 1})', "declares mine.a=1 twice"),
        ("".join(f'.sweep("p{i}", {{1, 2}})' for i in range(9)), "more than 256 combinations"),
    ],
)
def test_a_claim_that_makes_no_sense_is_refused(tmp_path, options, message):
    checked = check(tmp_path, "--kernel", write_kernel(tmp_path, "", options))
    assert checked.status == 2
    assert message in checked.stderr


def test_an_unknown_parameter_is_named(tmp_path):
    checked = check(tmp_path, "--kernel", write_kernel(tmp_path, 'sum += call.param("block");'))
    assert 'no sweep("block"' in checked.stdout


@pytest.mark.gpu
def test_the_row_sums_of_the_manual_pass_with_each_parameter(tmp_path):
    checked = check(tmp_path, "--kernel", ROOT / "examples/my_row_sums.cu")
    assert "sum/f16/axis=1-timed" in passed(checked)
    assert len({row["variant"] for row in checked.having(status="pass")}) == 3
