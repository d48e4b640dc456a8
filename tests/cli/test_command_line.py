"""The help, the commands that dotbench-report serves, and flags that must lose no value."""

import re
import shutil
import subprocess

import pytest
from run_support import BINARY, BRIEF, CPU, NO_GPU, dotbench, results

COMMANDS = ["run", "check", "explain", "reveal", "tune", "with", "list"]
SMALL = [*CPU, "--size", "8", "--type", "f32", "--variant", "cpu_tuned"]


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.txt").write_text("1 2 3 4 5 6\n")


def refusal(*words):
    done = dotbench(*words, env=NO_GPU)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def test_the_help_lists_every_command_after_the_examples():
    examples, _, commands = dotbench("--help").stdout.partition("Time, plot and compare:")
    assert "dotbench compare old.json new.json" in examples
    listed = re.findall(r"^  (\w+)  ", commands, re.MULTILINE)
    assert listed[:3] == ["run", "render", "compare"]
    assert sorted(listed) == sorted([*COMMANDS, "render", "compare", "history"])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_opens_with_an_example_and_the_common_flags(command):
    text = dotbench(command, "--help").stdout
    headings = re.findall(r"^(\S.*):$", text, re.MULTILINE)
    assert headings[:2] == ["Examples", "Common flags"][: 1 if command == "list" else 2]
    assert "options" not in [heading.lower() for heading in headings]
    assert max(map(len, text.splitlines())) <= 100
    flags = re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)
    assert len(flags) == len(set(flags))
    examples = " ".join(re.findall(r"^  dotbench .*", text, re.MULTILINE))
    assert set(re.findall(r"--\w[\w-]*", examples)) <= set(flags)


def install(folder, *, with_report):
    folder.mkdir()
    if with_report:
        report = folder / "dotbench-report"
        report.write_text(f"#!/bin/sh\nprintf '%s\\n' {folder.name} \"$@\"\nexit 3\n")
        report.chmod(0o755)
    return folder


@pytest.mark.parametrize("command", ["compare", "render", "history"])
def test_dotbench_report_gets_the_arguments_and_gives_the_status(tmp_path, command):
    beside, on_path = (install(tmp_path / name, with_report=True) for name in ("beside", "path"))
    words = [command, "a b", "", "--help", "--", "[a,b]"]
    program = shutil.copy(BINARY, beside)
    for found in (beside, on_path):
        done = subprocess.run([program, *words], env={"PATH": on_path}, capture_output=True)
        assert (done.returncode, done.stdout.decode().splitlines()) == (3, [found.name, *words])
        (found / "dotbench-report").unlink()
    done = subprocess.run([program, *words], env={"PATH": on_path}, capture_output=True, text=True)
    assert (done.returncode, "needs dotbench-report" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "flag", "first", "second"),
    [
        *(
            (command, *values.split())
            for command in ("run", "explain")
            for values in (
                "--axis 0 1",
                "--order row col",
                "--offset 1 2",
                "--n 2 3",
                "--x a b",
                "--decimal point comma",
                "--budget 1 2",
            )
        ),
        *((command, "--out", "a", "b") for command in COMMANDS[:5]),
        *((command, "--device", "0", "1") for command in COMMANDS[:5]),
        *((command, "--threads", "1", "2") for command in COMMANDS[:4]),
        *((command, "--type", "f32", "f64") for command in ("explain", "reveal")),
        ("explain", "--shape", "2x3", "3x2"),
        ("explain", "--launch", "1x32", "2x32"),
        ("reveal", "--size", "10", "20"),
        ("check", "--seed", "1", "2"),
        ("run", "--suite", "quick", "gate"),
        ("run", "--rounds", "1", "2"),
        ("run", "--benchmark_filter", "a", "b"),
        ("run", "--benchmark_min_time", "2x", "1s"),
        ("run", "--benchmark_list_tests", "true", "false"),
        ("run", "--benchmark_context", "who=me", "who=you"),
    ],
)
def test_a_second_value_is_refused(command, flag, first, second):
    assert flag in refusal(command, f"{flag}={first}", f"{flag}={second}")


def test_the_same_value_may_be_repeated_and_a_list_grows():
    rows = results(*SMALL, "--seed=2", "--seed", "2", "--size", "9")["benchmarks"]
    assert {(row["n"], row["params"]["seed"]) for row in rows} == {(8, 2), (9, 2)}


@pytest.mark.parametrize("command", ["run", "run --x x.txt", "explain x.txt"])
@pytest.mark.parametrize(
    "flags",
    ["--shape 2x3,3x2", "--order row,col", "--offset 1,2", "--slice 0:2 --slice 1:3", "--incy 2"],
)
def test_an_operation_without_y_refuses_the_value_for_y(command, flags):
    message = refusal(*command.split(), "--op", "sum", *flags.split())
    assert "has no use for" in message
    assert flags.split()[0] in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --stride 2 --incx 3 --incy 4", "--stride"),
        ("run --stride 2 --incx 3 --op sum", "--stride"),
        ("explain x.txt --launch 1x32,2x32", "one --launch"),
        ("explain x.txt --index-bits 64", "belong to --op gather"),
        ("check --cases x.txt --stride 2", "--stride"),
        ("check --out=", "--out"),
    ],
)
def test_a_value_that_would_have_no_effect_is_refused(line, cause):
    assert cause in refusal(*line.split())


def test_a_key_of_the_context_is_either_kept_or_refused():
    for key in results(*SMALL)["context"]:
        done = dotbench(*SMALL, *BRIEF, "--benchmark_format=json", f"--benchmark_context={key}=me")
        assert f'"{key}":"me"' in done.stdout or f"fills in '{key}' itself" in done.stderr


@pytest.mark.parametrize("line", ["check --cases", "explain x.txt --tree", "explain"])
def test_deeply_nested_json_is_refused_before_it_is_built(tmp_path, line):
    (tmp_path / "deep.json").write_text("[" * 10**6)
    assert "nested more than 64 deep" in refusal(*line.split(), "deep.json")


def test_a_full_disk_is_not_blamed_on_the_kernel(tmp_path):
    (tmp_path / "k.cpp").write_text("int unused;\n")
    flags = {"DOTBENCH_CXX_FLAGS": "-Wp,-MD,/dev/full", "XDG_CACHE_HOME": str(tmp_path)}
    done = dotbench("check", "--kernel", "k.cpp", env=NO_GPU | flags)
    assert (done.returncode, "the disk is full" in done.stderr) == (2, True), done.stderr
