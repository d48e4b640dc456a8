import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from stand_in import is_running, wait_until


def test_leaves_results_and_a_report_in_a_new_folder_each_time(checkout):
    checkout.run()
    checkout.run()
    folders = list((checkout.root / "reports").iterdir())
    assert len(folders) == 2
    for folder in folders:
        assert {"results.json", "report.html"} <= {path.name for path in folder.iterdir()}
        assert not list(folder.glob(".*"))


def test_reads_paths_from_the_working_directory_and_passes_flags_on_unchanged(checkout):
    (checkout.cwd / "my dot.cu").touch()
    flags = ["--benchmark_filter=a|b *", "--stride", "-1", "--kernel", "my dot.cu", "--rounds", "2"]
    checkout.run("--out=my $run", *flags, "--build-dir", "my build")
    (call,) = checkout.calls("program")
    assert call["arguments"] == ["run", *flags, "--out", str(checkout.cwd / "my $run/results.json")]
    assert call["cwd"] == str(checkout.cwd)
    assert (checkout.cwd / "my build/dotbench").exists()
    assert not (checkout.root / "build").exists()


def test_draws_the_report_after_a_finding_and_still_fails(checkout):
    checkout.run("--out", "out", status=1, STAND_IN_STATUS_FIRST="1")
    assert (checkout.cwd / "out/report.html").exists()


def test_a_refused_call_draws_nothing_and_leaves_no_folder(checkout):
    assert "bad input" in checkout.run(status=2, STAND_IN_STATUS_FIRST="2")
    assert not checkout.calls("report")
    assert not list((checkout.root / "reports").iterdir())


@pytest.mark.parametrize(("program_status", "status"), [("0", 2), ("1", 1)])
def test_a_report_that_fails_is_neither_success_nor_hides_a_finding(
    checkout, program_status, status
):
    checkout.run(status=status, STAND_IN_STATUS_FIRST=program_status, STAND_IN_REPORT_STATUS="1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out"], "--out needs a value"),
        (["--out", "--suite", "quick"], "--out needs a value"),
        (["--out", "/dev/null/run"], "cannot write to the folder /dev/null/run"),
        (["--build-dir", "/dev/null/build"], "cannot write to the folder /dev/null/build"),
        (["--out", "same", "--build-dir", "same"], "the same folder"),
        (["--kernel", "absent.cu"], "no such file"),
        (["--out", "a", "--out=b"], "--out takes one value"),
        (["--rounds", "1", "--rounds", "2"], "--rounds takes one value"),
        (["--build-dir", "a", "--build-dir", "b"], "--build-dir takes one value"),
        (["--against", "HEAD", "--against", "HEAD~"], "--against takes one value"),
        (["--against", "HEAD", "--strict=false"], "--strict takes no value"),
        (["--strict"], "only with --against"),
        (["--against", "HEAD", "--rounds", "0"], "--rounds 0"),
        (["--against", "HEAD", "--threshold", "big"], "--threshold big"),
    ],
)
def test_bad_input_gets_one_message_before_any_build(checkout, arguments, cause):
    (message,) = checkout.run(*arguments, status=2).splitlines()
    assert cause in message
    assert not (checkout.root / "build").exists()


@pytest.mark.parametrize("name", ["report.md", "results.csv", "time.png"])
def test_a_users_file_in_the_way_is_refused_before_anything_is_written(checkout, name):
    (checkout.cwd / name).write_text("mine")
    (checkout.cwd / ".lock").write_text("mine")
    assert f"{name}, and dotbench did not make it" in checkout.run("--out", ".", status=2)
    assert {file.name: file.read_text() for file in checkout.cwd.iterdir()} == {
        name: "mine",
        ".lock": "mine",
    }


def test_its_own_report_is_replaced_and_other_files_stay(checkout):
    (checkout.cwd / "notes.md").write_text("mine")
    checkout.run("--out", ".")
    checkout.run("--out", ".")
    assert len(checkout.calls("report")) == 2
    assert (checkout.cwd / "notes.md").read_text() == "mine"


def test_a_build_that_fails_on_a_full_disk_says_so(checkout):
    with (checkout.root / "CMakeLists.txt").open("a") as project:
        project.write("message(FATAL_ERROR stop)\n")
    assert "could not configure" in checkout.run(status=2)
    checkout.add_tool("df", "echo Avail; echo 0")
    assert "the disk is full" in checkout.run(status=2)


def test_help_builds_nothing(checkout):
    assert "--against REV" in checkout.run("--help")
    assert not (checkout.root / "build").exists()


def test_setup_only_builds_and_runs_nothing(checkout):
    checkout.run("--setup-only")
    assert os.access(checkout.root / "build/dotbench", os.X_OK)
    assert os.access(checkout.root / "build/dotbench-report", os.X_OK)
    assert not checkout.log.exists()
    assert not (checkout.root / "reports").exists()


def test_a_failed_build_is_not_a_finding_and_does_not_run_the_earlier_program(checkout):
    checkout.run("--setup-only")
    assert "failed" in checkout.run(status=2, STAND_IN_BUILD_STEP="false")
    assert not checkout.calls("program")


def test_cmake_args_reach_cmake_with_their_quoting(checkout):
    checkout.run("--setup-only", CMAKE_ARGS="-DONE='a b' -DTWO=$HOME;x")
    cache = (checkout.root / "build/CMakeCache.txt").read_text()
    assert "ONE:UNINITIALIZED=a b\n" in cache
    assert "TWO:UNINITIALIZED=$HOME;x\n" in cache


def test_a_moved_checkout_still_builds(checkout):
    checkout.run("--setup-only")
    checkout.root = Path(shutil.move(checkout.root, checkout.root.with_name("moved")))
    checkout.run()


def test_leaves_the_build_folder_of_another_project_alone(checkout):
    cache = "CMAKE_HOME_DIRECTORY:INTERNAL=/other\nCMAKE_PROJECT_NAME:STATIC=other\n"
    (checkout.cwd / "CMakeCache.txt").write_text(cache)
    assert "another project" in checkout.run("--build-dir", ".", status=2)
    assert (checkout.cwd / "CMakeCache.txt").read_text() == cache


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_program_which_gets_time_to_save(checkout, number):
    process = checkout.start("--out", "out", STAND_IN_WAIT_FOR="never")
    wait_until(lambda: checkout.calls("program"))
    process.send_signal(number)
    assert process.wait(timeout=60) == -number
    assert json.loads((checkout.cwd / "out/results.json").read_text()) == {"partial": True}
    assert not list((checkout.root / "build").glob(".run-*"))
    process.communicate()


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_a_kill_leaves_no_program_and_no_lock_behind(checkout):
    process = checkout.start("--out", "out", STAND_IN_WAIT_FOR="never")
    wait_until(lambda: checkout.calls("program"))
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not is_running(checkout.calls("program")[0]["pid"]))
    checkout.run("--out", "out")


def test_a_signal_stops_the_build(checkout):
    pid_file = checkout.cwd / "pid"
    process = checkout.start(STAND_IN_BUILD_STEP=f"echo $$ >'{pid_file}'; exec sleep 300")
    wait_until(lambda: pid_file.exists() and pid_file.read_text())
    process.terminate()
    process.communicate(timeout=60)
    wait_until(lambda: not is_running(int(pid_file.read_text())))


def test_runs_started_together_build_in_turn_and_keep_their_own_files(checkout):
    only_one_at_a_time = "mkdir busy && sleep 0.3 && rmdir busy"
    processes = [checkout.start(STAND_IN_BUILD_STEP=only_one_at_a_time) for _ in range(3)]
    for process in processes:
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
    assert len(list(checkout.root.glob("reports/*/report.html"))) == 3


def test_a_rebuild_does_not_change_the_program_of_a_run_under_way(checkout):
    slow = checkout.start(STAND_IN_WAIT_FOR="gate")
    wait_until(lambda: checkout.calls("program"))
    checkout.set_edition("second")
    checkout.run()
    first, second = checkout.calls("program")
    held_source = Path(first["path"]).read_text()
    (checkout.cwd / "gate").touch()
    slow.communicate(timeout=60)
    assert second["edition"] == "second"
    assert '"first"' in held_source


def test_runs_into_one_folder_take_turns(checkout):
    first = checkout.start("--out", "out", STAND_IN_WAIT_FOR="gate")
    wait_until(lambda: checkout.calls("program"))
    second = checkout.start("--out", "out")
    said = second.stdout.readline()
    (checkout.cwd / "gate").touch()
    for process in [first, second]:
        process.communicate(timeout=60)
        assert process.returncode == 0
    assert "waiting for another run" in said


def test_the_python_package_is_built_at_its_first_use_and_only_then(checkout):
    module = checkout.root / "build/python/dotbench.py"
    checkout.run()
    assert not module.exists()
    for _ in range(2):
        code = "import dotbench; print(dotbench.__file__)"
        assert str(module) in checkout.run("-c", code, script="build/dotbench-python")
    assert module.read_text() == "\n"  # Each build adds a line.


CPU_DOTS = {"cpu/dot/f32", "cpu/dot/f64"}
GPU_DOTS = {"gpu/dot/f32", "gpu/dot/f64"}
lacks_gpu_files = pytest.mark.skipif(
    any(Path("/dev", name).exists() for name in ["nvidia0", "nvmap"]), reason="needs no GPU"
)


@pytest.mark.parametrize(
    ("nvidia_smi", "parts"),
    [("true", CPU_DOTS | GPU_DOTS), pytest.param("false", CPU_DOTS, marks=lacks_gpu_files)],
)
def test_a_run_builds_the_dots_of_the_devices_that_there_are(checkout, nvidia_smi, parts):
    checkout.add_tool("nvidia-smi", nvidia_smi)
    checkout.run()
    assert checkout.parts() == parts


def test_setup_only_builds_everything_and_a_later_run_keeps_it(checkout):
    checkout.add_tool("nvidia-smi", "false")
    checkout.run("--setup-only")
    checkout.run()
    assert checkout.parts() >= {"cpu", "gpu", "with", "python"}


def test_a_first_use_adds_its_part_for_the_cards_that_the_run_chose(checkout):
    checkout.run(CUDAARCHS="80;86")
    before = checkout.parts()
    step = f"echo \"$CUDAARCHS\" >'{checkout.cwd}/cards'"
    checkout.run("cpu/sum/f16", script="build/dotbench-build", STAND_IN_BUILD_STEP=step)
    assert checkout.parts() == before | {"cpu/sum/f16"}
    assert (checkout.cwd / "cards").read_text() == "80;86\n"
    assert "no part" in checkout.run("a;b", script="build/dotbench-build", status=2)
