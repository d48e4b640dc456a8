"""What a row of `run` says of its judging, and that no kernel can change another's row."""

import numpy as np
import pytest
from check_support import check, environment, write_kernel
from run_support import BRIEF, CPU, dotbench, results

SMALL = [*CPU, "--size", "1000", "--type", "f32"]
TF32 = """
#include <cmath>
float cut(float value) {
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  return std::ldexp(std::rint(std::ldexp(fraction, 11)), exponent - 11);
}"""
IN_TF32 = "sum = 0; for (long i = 0; i < call.n; ++i) sum += cut(call.x[i]) * cut(call.y[i]);"


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_every_timed_call_of_every_round_is_judged(device):
    flags = ["--size", "5000", "--data", "uniform,whole_range", "--cache", "cold,hot"]
    rows = results("--device", device, *flags, "--rounds", "2", "--benchmark_min_time=5x")
    counts = {(row["role"] == "floor", row["checked_calls"]) for row in rows["benchmarks"]}
    assert counts == {(False, 5), (True, 0)}


def test_a_users_file_with_nan_and_infinity_fails_no_correct_kernel(tmp_path):
    x = np.linspace(-1, 1, 40, dtype=np.float32)
    x[3], x[9] = np.inf, np.uint32(0xFFA00001).view(np.float32)
    np.save(tmp_path / "x.npy", x)
    flags = ["--x", tmp_path / "x.npy", "--kernel", write_kernel(tmp_path, "")]
    document = results(*CPU, *flags, "--benchmark_min_time=50x", env=environment(tmp_path))
    assert "mine" in {row["variant"] for row in document["benchmarks"]}


def test_a_kernel_that_is_wrong_only_in_a_later_round_keeps_no_time(tmp_path):
    # The first process leaves a file, and later ones find it.
    preamble = f"""#include <fstream>
      bool is_later() {{
        const bool found = std::ifstream("{tmp_path}/seen").good();
        std::ofstream("{tmp_path}/seen");
        return found;
      }}"""
    body = "static const bool later = is_later(); if (later) sum = 0;"
    flags = ["--kernel", write_kernel(tmp_path, body, preamble=preamble), "--variant", "mine"]
    document = results(*SMALL, *flags, "--rounds", "2", status=1, env=environment(tmp_path))
    assert document["benchmarks"] == []
    assert [row["status"] for row in document["untimed"]] == ["wrong"]


def test_declared_precision_passes_is_marked_and_gets_no_rank(tmp_path):
    kernel = write_kernel(tmp_path, IN_TF32, ".input_bits(11)", preamble=TF32)
    checked = check(tmp_path, "--kernel", kernel)
    assert (checked.status, "mine (11 bits)" in checked.stdout) == (0, True), checked.stdout
    flags = [*SMALL, "--kernel", kernel, "--variant", "cpu_tuned"]
    rows = results(*flags, env=environment(tmp_path))["benchmarks"]
    marks = {
        row["variant"]: (row["lower_precision"], row.get("input_bits"), row.get("accumulator_bits"))
        for row in rows
    }
    assert marks == {"cpu_tuned": (False, None, None), "mine": (True, 11, 24)}
    assert "   !  mine (11 bits)" in dotbench(*flags, *BRIEF, env=environment(tmp_path)).stdout


def test_too_few_declared_bits_are_refused(tmp_path):
    checked = check(tmp_path, "--kernel", write_kernel(tmp_path, "", ".accumulator_bits(0)"))
    assert (checked.status, "The least is 4" in checked.stderr) == (2, True)


def test_the_star_marks_only_a_result_with_no_correct_digit():
    def starred(*flags):
        table = dotbench(*CPU, *BRIEF, "--type", "f32", "--size", "2^18", *flags).stdout
        return {line.split()[1] for line in table.splitlines() if line.endswith(" *")}

    assert starred() == set()
    cancelling = starred("--condition", "1e20")
    assert "cpu_sequential" in cancelling
    assert "cpu_exact" not in cancelling


def test_fast_math_in_one_file_leaves_subnormals_to_every_other_variant(tmp_path):
    np.save(tmp_path / "x.npy", np.full(100, 2.0**-70, np.float32))
    flags = ["--x", tmp_path / "x.npy", "--kernel", write_kernel(tmp_path, "")]
    fast_math = environment(tmp_path, DOTBENCH_CXX_FLAGS="-ffast-math")
    rows = results(*CPU, *flags, env=fast_math)["benchmarks"]
    assert {float.fromhex(row["value"][0]) for row in rows if row["value"]} == {100 * 2.0**-140}


def test_a_write_far_past_the_scratch_costs_no_other_variant_its_row(tmp_path):
    body = "std::memset(call.scratch, 1, 1 << 28);"
    wild = write_kernel(tmp_path, body, ".scratch(8)", name="wild", preamble="#include <cstring>")
    flags = ["--kernel", wild, "--kernel", write_kernel(tmp_path, "")]
    document = results(*SMALL, *flags, "--rounds", "2", status=1, env=environment(tmp_path))
    assert [row["variant"] for row in document["untimed"]] == ["wild"]
    assert {"mine", "cpu_exact"} <= {row["variant"] for row in document["benchmarks"]}
