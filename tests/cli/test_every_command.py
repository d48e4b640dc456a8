"""What the one engine and the one way of writing give to every command."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from check_support import check, environment, write_cases, write_kernel
from run_support import BINARY, BRIEF, CPU, NO_GPU, dotbench, results, strict_json, wait_until

SMALL = [*CPU, "--size", "1000", "--type", "f32"]
CASE = {"name": "a", "op": "iamax", "type": "f32", "x": {"data": [1, 2]}, "binds": "all"}
COMMANDS = {
    "run": ["run", *SMALL, *BRIEF],
    "check": ["check", *CPU, "--only", "dot/f32/lengths"],
    "explain": ["explain", "x.npy", *CPU],
}


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", environment(tmp_path)["XDG_CACHE_HOME"])
    np.save("x.npy", np.arange(8.0))
    write_cases(tmp_path, [CASE | {"expect": [2]}])


@pytest.mark.parametrize(
    ("command", "flags", "victim"),
    [
        ("run", "--kernel mine.cpp --out", "mine.cpp"),
        ("run", "--kernel mine.cpp --benchmark_out", "mine.hpp"),
        ("run", "--x x.npy --out", "x.npy"),
        ("check", "--kernel mine.cpp --out", "mine.cpp"),
        ("check", "--kernel mine.cpp --out", "mine.hpp"),
        ("check", "--cases cases.json --out", "cases.json"),
        ("explain", "x.npy --out", "x.npy"),
    ],
)
def test_no_output_overwrites_an_input_under_any_name(tmp_path, command, flags, victim):
    (tmp_path / "mine.hpp").write_text("// kept\n")
    write_kernel(tmp_path, "", preamble='#include "mine.hpp"')
    (tmp_path / "link").symlink_to(victim)
    before = (tmp_path / victim).read_bytes()
    for name in (victim, "link"):
        done = dotbench(command, *flags.split(), name)
        assert (done.returncode, "would overwrite" in done.stderr) == (2, True)
    assert (tmp_path / victim).read_bytes() == before


@pytest.mark.parametrize("fault", ["full disk", "closed pipe", "closed"])
@pytest.mark.parametrize("command", [*COMMANDS, "list", "--help"])
def test_a_failed_write_to_standard_output_gives_2_and_still_saves(tmp_path, command, fault):
    words = [*COMMANDS[command], "--out", "out.json"] if command in COMMANDS else [command]
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full, os.fdopen(writer) as pipe:
        done = subprocess.run(
            [BINARY, *words],
            stdout=full if fault == "full disk" else pipe,
            preexec_fn=(lambda: os.close(1)) if fault == "closed" else None,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert done.returncode == 2
    assert "cannot write to standard output" in done.stderr
    if command in COMMANDS:
        assert strict_json((tmp_path / "out.json").read_text())


@pytest.mark.parametrize("command", ["run", "check", "explain x.npy"])
@pytest.mark.parametrize("flags", ["--variant tuned", "--variant cpu_tuned,cublas", "--device gpu"])
def test_asking_for_a_gpu_that_is_missing_gives_2(command, flags):
    done = dotbench(*command.split(), *flags.split(), env=NO_GPU)
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs a usable GPU" in done.stderr or "has no CUDA" in done.stderr


def test_tune_needs_a_gpu_and_leaves_no_file_without_one(tmp_path):
    done = dotbench("tune", "--out", "table.inc", env=NO_GPU)
    assert done.returncode == 2
    assert "needs a usable GPU" in done.stderr or "has no CUDA" in done.stderr
    assert not (tmp_path / "table.inc").exists()


def test_the_limit_on_terms_holds_everywhere(tmp_path):
    endless = ["--incx", "0", "--incy", "0", "--n", "1e12"]
    operand = {"data": [1], "shape": [10**12], "strides": [0]}
    case = CASE | {"op": "dot", "x": operand, "y": operand, "expect": [1e12]}
    for words in (
        ["explain", "x.npy", *endless],
        ["run", "--x", "x.npy", *endless],
        ["run", *CPU, *endless],
        ["check", "--cases", write_cases(tmp_path, [case])],
        ["check", *CPU, "--only", "dot/f32/strides=0,0", "--stride", "0", "--size", "1e12"],
    ):
        done = dotbench(*words)
        assert done.returncode == 2
        assert "stops at 2^34" in done.stdout + done.stderr


@pytest.mark.parametrize("position", ["inf", "nan", -1, 1.5, 1e30])
def test_an_expected_position_is_a_whole_number(tmp_path, position):
    checked = check(tmp_path, "--cases", write_cases(tmp_path, [CASE | {"expect": [position]}]))
    assert (checked.status, "a position is a whole number" in checked.stderr) == (2, True)


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("body", ["throw 1", "__builtin_trap()", "sleep(600)", "_exit(0)"])
def test_a_file_that_fails_as_it_is_loaded_is_refused(tmp_path, command, body):
    preamble = f"#include <unistd.h>\nstatic int start = [] {{ {body}; return 0; }}();"
    kernel = write_kernel(tmp_path, "", preamble=preamble)
    done = dotbench(*COMMANDS[command], "--kernel", kernel, "--timeout", "1")
    assert (done.returncode, "cannot be loaded" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        ("_exit(0);", "", "exited with status 0"),
        ('throw std::runtime_error("my words");', "", "my words"),
        ("", ".scratch_for([](std::int64_t) -> std::size_t { _exit(3); })", "exited with status 3"),
    ],
)
def test_all_of_a_users_code_runs_in_a_worker(tmp_path, body, options, reason):
    kernel = write_kernel(
        tmp_path, body, options, preamble="#include <unistd.h>\n#include <stdexcept>"
    )
    document = results(*SMALL, "--kernel", kernel, "--variant", "cpu_tuned", status=1)
    assert [(row["status"], row["reason"]) for row in document["untimed"]] == [("crashed", reason)]
    assert [row["variant"] for row in document["benchmarks"]] == ["cpu_tuned"]


def test_what_a_kernel_prints_stays_out_of_the_json(tmp_path):
    preamble = '#include <cstdio>\nstatic int start = std::puts("loaded");'
    kernel = write_kernel(tmp_path, 'std::puts("called");', preamble=preamble)
    done = dotbench(*SMALL, *BRIEF, "--kernel", kernel, "--benchmark_format=json")
    assert strict_json(done.stdout)["benchmarks"]
    assert {"loaded", "called"} <= set(done.stderr.split())


def test_google_benchmarks_variables_steer_nothing(tmp_path):
    variables = {"DRY_RUN": "true", "FILTER": "zebra", "OUT": "stray.json", "FORMAT": "nonsense"}
    steered = os.environ | {f"BENCHMARK_{name}": value for name, value in variables.items()}
    flags = [
        "--benchmark_filter=-kahan",
        "--benchmark_repetitions=3",
        "--variant=cpu_tuned,cpu_kahan",
    ]
    rows = results(*SMALL, *flags, env=steered)["benchmarks"]
    assert [(row["variant"], row["iterations"]) for row in rows] == [("cpu_tuned", 2)] * 3
    assert not (tmp_path / "stray.json").exists()


def test_repetitions_of_a_given_time_all_have_as_many_samples():
    flags = ["--variant=cpu_tuned", "--benchmark_repetitions=3", "--benchmark_min_time=0.01s"]
    (count,) = {row["iterations"] for row in results(*SMALL, *flags)["benchmarks"]}
    assert count > 2


def interrupt_once_saved(path):
    with subprocess.Popen([BINARY, *SMALL, "--rounds", "10000", "--out", "out.json"]) as run:
        try:
            wait_until(path.exists)
        finally:
            run.terminate()


def test_a_partial_file_outlasts_an_interrupted_rerun_but_not_a_complete_one(tmp_path):
    interrupt_once_saved(tmp_path / "out.json")
    first = (tmp_path / "out.json").read_text()
    interrupt_once_saved(tmp_path / "out.partial.json")
    assert (tmp_path / "out.json").read_text() == first
    (tmp_path / "out.partial-notes.json").write_text(json.dumps({"mine": True}))

    assert dotbench(*SMALL, *BRIEF, "--out", "out.json").returncode == 0
    assert {path.name for path in tmp_path.glob("out*")} == {"out.json", "out.partial-notes.json"}
