"""The shapes that `dotbench check` tries, what it says of them, and the limits that it finds."""

import re
import shlex
import subprocess

import pytest
from check_support import check, environment, write_kernel

# Each row's right `sum`, after which `fault` runs.
ROWS = """#include <dotbench/kernel.hpp>
void launch(const dotbench::KernelCall<float>& call) {{
  const long rows = call.rows, n = call.n;
  for (long row = 0; row < rows; ++row) {{
    const float* x = call.x + row * call.ldx;
    float sum = 0;
    for (long i = 0; i < n; ++i) sum += x[i];
    {fault}
    call.result[row] = sum;
  }}
}}
DOTBENCH_KERNEL("mine", launch).op("sum").row_wise(){options};
"""
BACKWARDS = "{ sum = 0; for (long i = n; i-- > 0;) sum += x[i]; }"


def row_kernel(folder, fault="", options=""):
    (folder / "mine.cpp").write_text(ROWS.format(fault=fault, options=options))
    return folder / "mine.cpp"


def python_kernel(folder, options, body):
    (folder / "mine.py").write_text(
        f"import numpy as np, dotbench\n@dotbench.kernel({options})\ndef mine(x): return {body}\n"
    )
    return folder / "mine.py"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("if (row >= 65535) continue;", "right for 65,535 rows of this length, and not for 65,536"),
        ("if (rows > 132 && n > 1024 && row >= rows / 2 * 2) continue;", "not for 133"),
        ("if (rows > 4096 && n >= 128) sum -= x[0];", "right for 4,096 rows"),
        ("if (n == 11008) sum -= x[0];", "only at some lengths (11,008)"),
        ("if (n > 65535) sum -= x[0];", "declare .max_length(65535)"),
        ("if (n > 512 && n < 1024 && n % 4 == 2) sum -= x[0];", "only at some lengths (514"),
    ],
)
def test_a_path_that_only_some_shapes_take_is_found(tmp_path, fault, words):
    (row,) = check(tmp_path, "--kernel", row_kernel(tmp_path, fault)).failures
    assert words in row["cause"]


@pytest.mark.parametrize(
    "switch", ["rows > 65535", "rows > 2048 && n > 512", "rows < 108 && n > 8192"]
)
def test_a_change_of_order_with_the_batch_is_found(tmp_path, switch):
    kernel = row_kernel(tmp_path, f"if ({switch}) {BACKWARDS}", ".batch_invariant()")
    (row,) = check(tmp_path, "--kernel", kernel, "--only", "*batch-sizes*").failures
    assert "do not depend on the batch" in row["reason"]


def test_a_pass_says_what_it_covered_and_what_it_did_not(tmp_path):
    checked = check(tmp_path, "--kernel", row_kernel(tmp_path))
    assert "passed: sum in f32: 1 to 70,001 rows, of 1 to 131,075 elements" in checked.stdout
    assert re.search(r"passed: misaligned starts and special values\n", checked.stdout)
    assert re.search(r"not tried: strides.*any batch, which it does not claim", checked.stdout)


def test_what_was_not_selected_is_not_called_covered_or_unclaimed(tmp_path):
    kernel = write_kernel(tmp_path, "", ".strided()")
    checked = check(tmp_path, "--kernel", kernel, "--only", "*/lengths", "--size", "5,9")
    assert re.findall("passed: (.*)", checked.stdout) == ["dot in f32: 5 to 9 elements"]
    assert "not tried: misaligned starts; strides; special values" in checked.stdout


def test_each_of_the_users_shapes_is_a_case(tmp_path):
    kernel = row_kernel(tmp_path, "if (rows == 12 && n == 777) sum += 1;")
    passed = check(tmp_path, "--kernel", kernel, "--shape", "5x777", "--shape", "12x776")
    assert passed.status == 0
    assert "5 to 12 rows, of 776 to 777 elements" in passed.stdout
    failed = check(tmp_path, "--kernel", kernel, "--shape", "5x777,3x4x777")
    assert [row["case"] for row in failed.failures] == ["sum/f32/shape=3x4x777-rows"]
    command = shlex.split(failed.stdout.split("repeat with")[1].splitlines()[0])
    assert subprocess.run(command, env=environment(tmp_path), capture_output=True).returncode == 1


def test_a_shape_that_the_kernel_refuses_is_named_and_not_replaced(tmp_path):
    kernel = row_kernel(tmp_path, options=".length_multiple(4)")
    checked = check(tmp_path, "--kernel", kernel, "--shape", "2x8,2x7")
    assert "not tried: --shape 2x7: takes lengths that are multiples of 4" in checked.stdout
    assert check(tmp_path, "--kernel", kernel, "--shape", "2x7").status == 2


def test_a_kernel_of_vectors_gets_all_of_a_shape(tmp_path):
    kernel = write_kernel(tmp_path, "if (call.n == 1777 * 3) sum += 1;")
    assert [
        row["n"] for row in check(tmp_path, "--kernel", kernel, "--shape", "3x1777").failures
    ] == [5331]


def test_a_shape_can_be_reduced_along_another_axis(tmp_path):
    checked = check(tmp_path, "--variant", "cpu_tuned", "--shape", "9x5", "--axis", "0")
    assert "5 rows, of 9 elements" in checked.stdout


@pytest.mark.parametrize(
    "flags",
    [
        ["--shape", "2^20x2^20"],
        ["--shape", "3x"],
        ["--shape", "3x4", "--axis", "2"],
        ["--axis", "0"],
    ],
)
def test_a_shape_that_cannot_be_checked_is_refused(tmp_path, flags):
    checked = check(tmp_path, *flags)
    assert checked.status == 2
    assert "--shape" in checked.stderr


@pytest.mark.parametrize(
    ("write", "fault", "declaration"),
    [
        (row_kernel, "if (n >= 4 && (long)x % 16) __builtin_trap();", ".aligned(16)"),
        (write_kernel, "if (call.n >= 8 && (long)call.y % 32) __builtin_trap();", ".aligned(32)"),
        (write_kernel, "if (call.n % 64) sum += call.x[call.n];", ".length_multiple(64)"),
        (write_kernel, "if (call.n != 4096) return;", ".min_length(4096).max_length(4096)"),
        (
            write_kernel,
            "sum = 0; for (int i = 0; i < 50000; ++i) sum += call.x[i] * call.y[i];",
            ".min_length(50000).max_length(50000)",
        ),
    ],
)
def test_the_declaration_that_a_hint_names_makes_the_kernel_pass(
    tmp_path, write, fault, declaration
):
    (row,) = check(tmp_path, "--kernel", write(tmp_path, fault)).failures
    assert row["cause"].endswith(f"declare {declaration}")
    assert ("misaligned vector load" in row["cause"]) == ("aligned" in declaration)
    assert check(tmp_path, "--kernel", write(tmp_path, fault, declaration)).status == 0


def test_a_read_past_the_end_is_not_taken_for_one_length(tmp_path):
    kernel = write_kernel(
        tmp_path, "if (call.n < 1024) sum += call.x[call.n];", ".max_length(1024)"
    )
    (row,) = check(tmp_path, "--kernel", kernel).failures
    assert "reads past an end" in row["cause"]


def test_a_hint_for_python_is_in_python(tmp_path):
    kernel = python_kernel(tmp_path, "op='sum'", "x.reshape(16, 16).sum()")
    (row,) = check(tmp_path, "--kernel", kernel).failures
    assert row["cause"].endswith("declare min_length=256, max_length=256")


@pytest.mark.parametrize(
    ("options", "body", "status"),
    [
        ("op='sum', row_wise=True", "x.sum(1)[None]", 0),
        ("op='sum', row_wise=True", "x.sum(1, keepdims=True).squeeze()", 0),
        ("op='sum'", "x[None].sum(keepdims=True)", 0),
        ("op='sum', row_wise=True", "x.sum(1, keepdims=True).repeat(2, 1)", 1),
    ],
)
def test_dimensions_of_one_in_a_result_do_not_matter(tmp_path, options, body, status):
    flags = ["--kernel", python_kernel(tmp_path, options, body), "--shape", "1x5,3x5"]
    assert check(tmp_path, *flags).status == status
