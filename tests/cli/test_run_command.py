"""What `dotbench run` selects, records and refuses."""

import math
import re
import shlex
import statistics
from fractions import Fraction

import numpy as np
import pytest
from run_support import BRIEF, CPU, NO_GPU, dotbench, results, strict_json

SMALL = [*CPU, "--size", "1000", "--type", "f32"]


def test_version_help_and_list():
    assert dotbench("--version").stdout.startswith("dotbench 1.")
    assert "--suite" in dotbench("run", "--help").stdout
    listing = dotbench("list")
    assert listing.returncode == 0
    for name in ("cpu_exact", "accuracy", "gate", "Devices"):
        assert name in listing.stdout


def test_the_context_names_the_kernels_that_openblas_runs():
    document = results(*SMALL)
    if all(row["variant"] != "openblas" for row in document["benchmarks"]):
        assert "cpu_blas" not in document["context"]
    else:
        assert re.fullmatch(r"OpenBLAS \d+\.\d+\S* \(\w+\)", document["context"]["cpu_blas"])


def test_each_row_is_consistent_with_itself():
    document = results(*SMALL, "--rounds", "2", "--benchmark_repetitions=2")
    assert document["context"]["dotbench_format"] == 1
    assert document["context"]["partial"] is False
    assert document["context"]["num_cpus"] >= 1
    rows = [row for row in document["benchmarks"] if row["variant"] == "cpu_sequential"]
    assert [row["round"] for row in rows] == [0, 0, 1, 1]
    for row in rows:
        assert row["name"] == row["case_id"] + "/cpu_sequential"
        assert row["real_time"] == pytest.approx(statistics.median(row["samples_us"]), abs=1e-5)
        assert (row["n"], row["bytes"], row["layout"]) == (1000, 8000, "contiguous")
        value, exact = float.fromhex(row["value"][0]), float.fromhex(row["exact"][0])
        assert row["rel_error"] == pytest.approx(abs(value / exact - 1))
        assert abs(value - exact) <= row["bound"]
    floor = next(row for row in document["benchmarks"] if row["role"] == "floor")
    assert (floor["value"], floor["rel_error"]) == ([], None)


def test_the_table_ranks_all_but_the_floor():
    # Hot, since on a busy machine a cold row can outrun its floor, and is then not ranked.
    flags = ["--variant", "cpu_read,cpu_kahan,cpu_tuned", "--cache", "hot"]
    lines = dotbench(*SMALL, *BRIEF, *flags).stdout.splitlines()
    rows = [line.split() for line in lines if "cpu_" in line]
    ranked = [row for row in rows if row[0] != "cpu_read"]
    assert len(rows) == 3
    assert [row[0] for row in ranked] == ["1", "2"]
    assert float(ranked[0][2]) <= float(ranked[1][2])


def test_the_reference_agrees_with_fractions(tmp_path):
    random = np.random.default_rng(5)
    x = random.standard_normal(20_000) * 2.0 ** random.integers(-300, 300, 20_000)
    y = random.standard_normal(20_000)
    x, y = np.concatenate([x, [1 / 3], x]), np.concatenate([y, [1 / 7], -y])
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y)
    products = [Fraction(a) * Fraction(b) for a, b in zip(x, y, strict=True)]
    document = results(*CPU, "--x", "x.npy", "--y", "y.npy", cwd=tmp_path)
    row = next(row for row in document["benchmarks"] if row["variant"] == "cpu_kahan")
    assert float.fromhex(row["exact"][0]) == float(sum(products))
    assert row["condition"] == pytest.approx(float(2 * sum(map(abs, products)) / sum(products)))
    assert row["structure_only"]
    assert row["data"] == "file"


def test_the_seed_alone_decides_the_data():
    def exact(*flags):
        return results(*SMALL, "--variant", "cpu_exact", *flags)["benchmarks"][0]["exact"]

    assert exact() == exact("--stride", "-3") != exact("--seed", "2")


def rerun_flags(params):
    flags = []
    for key, value in params.items():
        if key == "slice":
            flags += [f"--slice={part}" for part in value.split(";")]
        elif key == "n" and "shape" not in params:
            flags.append(f"--size={value}")
        elif key == "batch" and params["op"] == "batched" and "shape" not in params:
            flags.append(f"--batch={value}")
        elif key not in ("n", "batch", "layout"):
            flags.append(f"--{key.removeprefix('target_').replace('_', '-')}={value}")
    return flags


@pytest.mark.parametrize("suite", ["quick", "classic", "ops", "accuracy"])
def test_every_small_case_passes_and_can_be_rerun_alone_from_its_params(suite):
    document = results("--suite", suite, *CPU, "--max-memory", "1M")
    assert {row["status"] for row in document["untimed"]} == {"skipped"}
    rows = [row for row in document["benchmarks"] if row["variant"] == "cpu_exact"]
    assert rows
    for row in rows:
        again = results(*CPU, "--variant", "cpu_exact", *rerun_flags(row["params"]))
        assert [(r["name"], r["value"]) for r in again["benchmarks"]] == [
            (row["name"], row["value"])
        ]


@pytest.mark.parametrize("op", ["dot", "dotc", "gather", "batched", "iamax", "iamin", "gemm"])
def test_each_operation_runs_in_each_type_and_on_nothing(op):
    document = results(
        *CPU,
        "--op",
        op,
        "--type",
        "f32,f64,f16,bf16,c64,c128",
        "--size",
        "0,1,37",
        *(["--batch", "3"] if op == "batched" else []),
    )
    assert len([row for row in document["benchmarks"] if row["variant"] == "cpu_tuned"]) == 18


def test_a_slice_of_a_generated_vector():
    assert {row["n"] for row in results(*SMALL, "--slice", "10:50:2")["benchmarks"]} == {20}


def test_the_accuracy_suite_reaches_its_conditions_and_studies_repeats():
    document = results(
        "--suite",
        "accuracy",
        *CPU,
        "--size",
        "2^14",
        "--data",
        "ill_conditioned",
        "--variant",
        "cpu_blocked,cpu_exact",
    )
    assert len(document["benchmarks"]) == 2 * 21
    for row in document["benchmarks"]:
        assert abs(math.log10(row["condition"] / row["params"]["target_condition"])) < 0.1
        assert (row["repeat_runs"], row["repeat_distinct"]) == (100, 1)
        assert (row["ulp_error"] == 0) or not row["correctly_rounded"]
    assert max(row.get("launch_distinct", 0) for row in document["benchmarks"]) > 1


def test_without_a_gpu_the_cpu_runs_and_the_file_says_why():
    document = results("--suite", "gate", "--benchmark_filter=n=1024/", env=NO_GPU)
    assert document["context"]["gpu_unavailable"].startswith("The GPU variants did not run")
    assert {row["device"] for row in document["benchmarks"]} == {"cpu"}
    assert all(row["featured"] or row["role"] != "candidate" for row in document["benchmarks"])


def test_google_benchmarks_flags(tmp_path):
    out = tmp_path / "it's here.json"
    flags = [*SMALL, "--benchmark_filter=kahan$", "--benchmark_context=who=me"]
    assert dotbench(*flags, *BRIEF, f"--benchmark_out={out}").returncode == 0
    document = strict_json(out.read_text())
    names = [row["name"] for row in document["benchmarks"]]
    assert names == ["dot/f32/n=1000/uniform/threads=1/cold/cpu_kahan"]
    assert dotbench(*flags, "--benchmark_list_tests=true").stdout.split() == names
    assert document["context"]["who"] == "me"
    assert shlex.split(document["context"]["command"])[-1] == f"--benchmark_out={out.name}"


def test_a_case_over_the_memory_limit_is_skipped_with_the_reason():
    document = results(*SMALL, "--size", "2^20", "--max-memory", "1M")
    assert {row["n"] for row in document["benchmarks"]} == {1000}
    assert {row["reason"] for row in document["untimed"]} == {
        "needs 8 MiB, and --max-memory is 1 MiB"
    }


def test_a_suite_spares_the_hosts_memory():
    document = results(*CPU, "--benchmark_filter=(n=1024|incx=32)/.*cpu_read")
    assert {row["incx"] for row in document["untimed"]} == {32}
    assert all("at most 3 GiB" in row["reason"] for row in document["untimed"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("walk", "no command 'walk'"),
        ("--nonsense", "--nonsense"),
        ("--suite slow", "no suite 'slow'"),
        ("--variant best", "no variant 'best'"),
        ("--type f8", "no type 'f8'"),
        ("--device tpu", "no device 'tpu'"),
        ("--device gpu", "needs a usable GPU"),
        ("--device gpu --variant cpu_tuned", "needs --device cpu"),
        ("--size 12k", "'12k' is not a size"),
        ("--size 1,,2", "'' is not a size"),
        ("--size 2^62", "2^56"),
        ("--size 2^40", "TiB"),
        ("--size 2^33 --type c128 --stride 64", "free"),
        ("--size 2^30 --stride 2^40", "2^56"),
        ("--op gemm --size 2^28", "2^63"),
        ("--op gemm --shape 2x3,2x3", "dimension 1"),
        ("--op gemm --stride 2", "--slice"),
        ("--op iamax --data ill_conditioned", "only in dot"),
        ("--op gather --suite quick", "no gather case"),
        ("--type f32 --condition 1e60", "1e+50"),
        ("--size 8 --batch 2", "--op batched"),
        ("--rounds 0", "--rounds"),
        ("--budget nan", "--budget"),
        ("--launch 300", "300x256"),
        ("--max-memory 1K", "nothing to time"),
        ("--size 2^20 --budget 1e-9", "nothing to time"),
        ("--variant cpu_kahan --op iamax", "nothing to time"),
        ("--benchmark_filter=zebra", "nothing to time"),
        ("--benchmark_filter=(", "regular expression"),
        ("--out missing/results.json", "No such file"),
        ("--out .", "Is a directory"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(tmp_path, flags, cause):
    out = [] if flags.split()[0] in ("walk", "--out") else ["--out", "results.json"]
    done = dotbench(*out, *flags.split(), cwd=tmp_path, env=NO_GPU)
    assert done.returncode == 2
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert cause in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.gpu
def test_gpu_and_cpu_variants_get_the_same_data():
    data = "uniform,positive,wide_range,ill_conditioned,whole_range"
    document = results(
        "--variant",
        "exact,cpu_exact",
        "--size",
        "100003",
        "--data",
        data,
        "--type",
        "f32,f64,f16,bf16,c64,c128",
    )
    gpu, cpu = (
        {row["case_id"]: row["value"] for row in document["benchmarks"] if row["device"] == device}
        for device in ("gpu", "cpu")
    )
    assert len(gpu) == 30
    assert gpu == cpu
