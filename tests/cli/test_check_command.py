"""`dotbench check`: the battery, shrinking, crashes and case files."""

import shlex
import subprocess

import pytest
from check_support import ROOT, check, environment, write_cases, write_kernel

DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
CASE = {
    "name": "small",
    "op": "dot",
    "type": "f32",
    "x": {"data": [1, 2, 3]},
    "y": {"data": [4, 5, 6]},
    "expect": [32],
    "binds": "all",
}


# The thorough battery takes minutes, so it is tested in parts that can run side by side.
PARTS = [("dot", types) for types in ["f32", "f64", "f16,bf16", "c64,c128"]]
PARTS += [(op, None) for op in ["dotc", "gather", "batched", "gemm", "iamax", "iamin", "sum"]]
PARTS += [(op, None) for op in ["asum", "nrm2", "mean", "var", "cosine", "sqdist"]]
PARTS += [(op, None) for op in ["scatter", "segments", "spmv"]]
TUNED = {"cpu": "cpu_tuned", "gpu": "tuned"}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.slow
def test_every_variant_is_checked_and_the_parts_have_every_operation(tmp_path, device):
    checked = check(tmp_path, "--device", device, "--size", "32")
    assert checked.status == 0, checked.stdout + checked.stderr
    variants = {row["variant"] for row in checked.rows}
    assert {row["variant"] for row in checked.having(status="pass")} == variants
    passed = {row["case"] for row in checked.having(variant=TUNED[device], status="pass")}
    assert {name.split("/")[0] for name in passed} == {op for op, _ in PARTS}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("op", "types"), PARTS)
@pytest.mark.slow
def test_every_variant_passes_every_length_and_misalignment(tmp_path, device, op, types):
    flags = ["--type", types] if types else []
    checked = check(tmp_path, "--device", device, "--thorough", "--op", op, *flags)
    assert checked.status == 0, checked.stdout + checked.stderr
    passed = {row["case"] for row in checked.having(variant=TUNED[device], status="pass")}
    assert {name.split("/")[0] for name in passed} == {op}
    if types == "f32":
        misaligned = {(x, y) for x in range(4) for y in range(4)} - {(0, 0)}
        assert {name for name in passed if name.startswith("dot/f32/offsets")} == {
            f"dot/f32/offsets={x},{y}" for x, y in misaligned | {(4, 4), (8, 8)}
        }


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("file", ["vectors", "rounding", "operations"])
def test_every_variant_passes_the_case_files(tmp_path, device, file):
    # On the CPU the 8 GiB case would take most of a small machine.
    limit = ["--max-memory", "2GiB"] if device == "cpu" else []
    path = ROOT / f"tests/cases/{file}.json"
    checked = check(tmp_path, "--device", device, "--cases", path, *limit)
    assert checked.status == 0, checked.stdout + checked.stderr
    untried = {r["case"] for r in checked.rows} - {r["case"] for r in checked.having(status="pass")}
    assert untried <= {"offset-past-int32"}
    assert all("needs 8" in row["reason"] for case in untried for row in checked.having(case=case))


def test_only_the_thorough_battery_tries_every_length(tmp_path):
    flags = ["--kernel", write_kernel(tmp_path, "if (call.n == 1777) sum += 1;")]
    assert check(tmp_path, *flags).status == 0
    assert [row["n"] for row in check(tmp_path, *flags, "--thorough").failures] == [1777]


@pytest.mark.parametrize(
    ("fault", "status", "smallest"),
    [
        ("if (call.n >= 700) sum += 1;", "wrong", 700),
        ("if (call.n >= 300001) sum += 1;", "wrong", 300001),
        ("if (call.n >= 700) __builtin_trap();", "crashed", 700),
        ("if (call.n >= 300001) __builtin_trap();", "crashed", 300001),
        ("if (call.n >= 12) sleep(30);", "timeout", 12),
        ("if (call.n >= 12) _exit(0);", "crashed", 12),
    ],
)
def test_a_failure_is_shrunk_and_costs_only_its_own_variant(tmp_path, fault, status, smallest):
    broken = write_kernel(tmp_path, fault, preamble="#include <unistd.h>")
    sound = write_kernel(tmp_path, "", name="sound")
    limit = ["--timeout", "1"] if status == "timeout" else []
    checked = check(tmp_path, "--kernel", broken, "--kernel", sound, *limit)
    assert checked.status == 1
    found = [(row["variant"], row["status"], row["n"]) for row in checked.failures]
    assert found == [("mine", status, smallest)]
    assert checked.having(variant="sound", case="dot/f32/long", status="pass")


def test_the_printed_command_repeats_the_failure(tmp_path):
    folder = tmp_path / "it's $HOME"
    folder.mkdir()
    kernel = write_kernel(folder, "if (call.incx < 0 && call.n > 2) sum += 1;", ".strided()")
    first = check(tmp_path, "--kernel", kernel, "--seed", "5")
    report = first.stdout.split("\n\n")[0]
    assert "strides=-1,1 at n = 3" in report
    assert all(word in report for word in ["expected", "returned", "likely cause"])
    command = shlex.split(report.split("repeat with")[1])
    again = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True)
    assert again.returncode == 1
    assert again.stdout.split("\n\n")[0] == report


@pytest.mark.parametrize(
    ("fault", "options", "case", "words"),
    [
        ("call.result[1] = 0;", "", "lengths", "more than the one result"),
        ("if (call.n > 0) return;", "", "lengths", "never written"),
        ("if ((long)call.y % 16) sum += 1;", "", "offsets=0,1", "aligned"),
        ("sum += *(float*)call.scratch;", ".scratch(4)", "lengths", "scratch"),
        (
            "static int k; if (sum != (long)sum && k++ % 2) sum *= 1.0000002F;",
            ".repeatable()",
            "repeats",
            "repeat",
        ),
    ],
)
def test_the_battery_names_the_cause(tmp_path, fault, options, case, words):
    kernel = write_kernel(tmp_path, fault, options)
    (row,) = check(tmp_path, "--kernel", kernel, "--only", f"*/{case}").failures
    assert words in row["cause"]


def test_a_slow_variant_leaves_out_long_vectors_and_says_so(tmp_path):
    checked = check(tmp_path, "--variant", "cpu_kahan", "--only", "*f32/long", "--budget", "1e-6")
    assert checked.status == 0
    assert "left out of dot/f32/long: n = 1048579" in checked.stdout


def test_a_crash_costs_only_its_own_case_of_a_file(tmp_path):
    kernel = write_kernel(tmp_path, "if (call.n == 1) __builtin_trap();")
    one = CASE | {"name": "one", "x": {"data": [2]}, "y": {"data": [3]}, "expect": [6]}
    checked = check(
        tmp_path, "--kernel", kernel, "--cases", write_cases(tmp_path, [CASE, one, CASE])
    )
    assert [row["status"] for row in checked.rows] == ["pass", "crashed", "pass"]
    assert checked.rows[0]["value"] == ["0x1p+5"]


def test_the_file_judges_and_a_wrong_answer_in_it_is_pointed_out(tmp_path):
    path = write_cases(tmp_path, [CASE | {"expect": ["0x1.000002p+5"]}])
    checked = check(tmp_path, "--device", "cpu", "--cases", path)
    assert checked.status == 1
    assert not checked.having(status="pass")
    assert all("finds to be 32" in row["cause"] for row in checked.failures)


def test_an_exact_case_holds_the_others_to_their_bounds_only(tmp_path):
    case = CASE | {"x": {"data": [2**30, 1, -(2**30)]}, "y": {"data": [1, 1, 1]}, "expect": [1]}
    for binds, status in [("exact", "pass"), ("all", "wrong")]:
        path = write_cases(tmp_path, [case | {"binds": binds}])
        checked = check(tmp_path, "--variant", "cpu_sequential,cpu_exact", "--cases", path)
        assert [row["status"] for row in checked.rows] == [status, "pass"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"op": "cross"}, "cross"),
        ({"x": {"data": [1, 2]}}, "dimension 0"),
        ({"x": {"data": [1, 2, 3], "shape": [3], "strides": [2]}}, "past the end"),
        ({"x": {"data": [1, 2, 3], "stride": [1]}}, "unknown key `stride`"),
        ({"x": {"data": [1, "2x", 3]}}, '"2x"'),
        ({"x": {"data": [1, 2, 3], "offset": 0.5}}, "`offset`: expected an integer"),
        ({"x": {"data": {"count": 3, "set": {"3": 1}}}}, "`set`"),
        ({"x": {"data": {"count": 2**52}}}, "`count`"),
        ({"type": "c64"}, "half a complex number"),
        ({"op": "gather", "index": [0, 1, 3]}, "index"),
        ({"expect": [1, 2]}, "`expect` has 2"),
        ({"binds": "some"}, "`binds`"),
    ],
)
def test_a_bad_case_is_named_with_its_fault(tmp_path, change, words):
    checked = check(tmp_path, "--cases", write_cases(tmp_path, [CASE, CASE | change]))
    assert checked.status == 2
    assert "cases.json: case 2 (small)" in checked.stderr
    assert words in checked.stderr


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"cases": []}', '{"cases": [3]}', '{"cases": [', "[" * 10**5 + "]" * 10**5],
    ids=["empty", "list", "no cases", "number", "truncated", "deep"],
)
def test_a_file_that_holds_no_cases_is_refused(tmp_path, text):
    (tmp_path / "odd.json").write_text(text)
    checked = check(tmp_path, "--cases", "odd.json")
    assert (checked.status, checked.stderr.count("odd.json")) == (2, 1)


@pytest.mark.parametrize(
    "flags",
    [
        ["--variant", "fastest"],
        ["--variant", "cpu_read"],
        ["--variant", "cpu_wide", "--type", "f64"],
        ["--only", "absent"],
        ["--cases", "absent.json"],
        ["--cache", "hot"],
        ["--device", "cpu", "--sanitize"],
        ["--device", "99"],
        ["--out", "absent/out.json"],
    ],
)
def test_a_call_that_checks_nothing_is_no_pass(tmp_path, flags):
    checked = check(tmp_path, *flags)
    assert checked.status == 2
    assert checked.stderr.startswith("dotbench: ")
