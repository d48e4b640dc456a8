import importlib.util
import json
import shutil

import pytest
from setup_support import ROOT

SANITIZER = r"""
echo "$@" >>calls
echo "<testcase result=\"${RESULT:-completed}\"/>" >"${!#/--gtest_output=xml:/}"
[[ $2 != "${FAULTY_TOOL:-}" ]]
"""


@pytest.mark.parametrize(
    ("ctest_status", "pytest_passes", "status"), [("0", True, 0), ("1", True, 1), ("0", False, 1)]
)
def test_run_tests_runs_both_runners_and_fails_if_either_does(
    checkout, ctest_status, pytest_passes, status
):
    (checkout.root / "pytest.ini").write_text("[pytest]\ntestpaths = test_one.py\n")
    (checkout.root / "test_one.py").write_text(
        "import os\n"
        "def test_one():\n"
        f"    assert os.path.exists(os.environ['DOTBENCH_BINARY']) is {pytest_passes}\n"
    )
    output = checkout.run(script="run_tests.sh", status=status, STAND_IN_CTEST_STATUS=ctest_status)
    assert "out of 1" in output
    assert ("1 passed" if pytest_passes else "1 failed") in output


@pytest.mark.parametrize(("flags", "summary"), [([], "1 passed"), (["--all"], "2 passed")])
def test_only_all_runs_the_slow_tests(checkout, flags, summary):
    (checkout.root / "pytest.ini").write_text("[pytest]\ntestpaths = test_two.py\nmarkers = slow\n")
    (checkout.root / "test_two.py").write_text(
        "import pytest\ndef test_quick(): pass\n@pytest.mark.slow\ndef test_slow(): pass\n"
    )
    assert summary in checkout.run(*flags, script="run_tests.sh")


def test_all_compiles_the_cuda_code_without_a_gpu(checkout):
    checkout.add_tool("nvidia-smi", "false")
    checkout.run("--all", "--version", script="run_tests.sh")
    assert "gpu" in checkout.parts()


RECORDING_TESTS = """
import json, os, pathlib, pytest

@pytest.mark.parametrize("number", range(6))
@pytest.mark.parametrize("kind", ["plain", pytest.param("gpu", marks=pytest.mark.optional_gpu)])
def test_record(kind, number):
    seen = [os.environ.get("PYTEST_XDIST_WORKER"), os.environ["CUDA_VISIBLE_DEVICES"]]
    pathlib.Path(f"{kind}{number}.json").write_text(json.dumps(seen))
"""


def workers_and_gpus(checkout):
    """Runs made-up tests, and returns which process ran each kind and which GPUs it could see."""
    shutil.copy(ROOT / "tests/conftest.py", checkout.root)
    (checkout.root / "pytest.ini").write_text("[pytest]\ntestpaths = test_record.py\n")
    (checkout.root / "test_record.py").write_text(RECORDING_TESTS)
    checkout.run(script="run_tests.sh", CMAKE_BUILD_PARALLEL_LEVEL="2", CUDA_VISIBLE_DEVICES="3")
    return [
        {tuple(json.loads(file.read_text())) for file in checkout.root.glob(f"{kind}?.json")}
        for kind in ["plain", "gpu"]
    ]


@pytest.mark.skipif(not importlib.util.find_spec("xdist"), reason="needs pytest-xdist")
def test_side_by_side_only_one_process_sees_the_gpu(checkout):
    plain, gpu = workers_and_gpus(checkout)
    assert {visible for _, visible in plain} == {""}
    assert [visible for _, visible in gpu] == ["3"]
    assert {worker for worker, _ in plain | gpu} == {"gw0", "gw1"}


def test_without_xdist_the_tests_run_in_one_process_and_nothing_is_installed(checkout):
    project = checkout.root / "pyproject.toml"
    project.write_text(project.read_text().replace("pytest-xdist", "absent-package"))
    assert workers_and_gpus(checkout) == [{(None, "3")}, {(None, "3")}]
    assert not (checkout.root / ".venv").exists()


def test_the_tests_are_built_through_ccache_if_it_is_installed(checkout):
    checkout.add_tool("ccache", 'exec "$@"')
    step = f"echo $CMAKE_CXX_COMPILER_LAUNCHER $CMAKE_CUDA_COMPILER_LAUNCHER >'{checkout.cwd}/seen'"
    checkout.run("--setup-only", script="run_tests.sh", STAND_IN_BUILD_STEP=step)
    assert (checkout.cwd / "seen").read_text() == "ccache ccache\n"


def sanitize(checkout, *arguments, **options):
    checkout.add_tool("compute-sanitizer", SANITIZER)
    return checkout.run(*arguments, script="scripts/sanitize.sh", **options)


def sanitizer_calls(checkout):
    return [line.split() for line in (checkout.cwd / "calls").read_text().splitlines()]


def test_sanitize_runs_all_four_tools_with_the_filter_and_names_the_one_that_fails(checkout):
    output = sanitize(checkout, "--gtest_filter", "Exact*", status=1, FAULTY_TOOL="racecheck")
    assert "failed under: racecheck\n" in output
    calls = sanitizer_calls(checkout)
    assert [call[1] for call in calls] == ["memcheck", "racecheck", "initcheck", "synccheck"]
    assert all("--gtest_filter=Exact*-CudaTimer.*" in call for call in calls)


@pytest.mark.parametrize(
    ("flags", "pattern"),
    [([], "*-CudaTimer.*"), (["--gtest_filter=-*LongRun*"], "-*LongRun*:CudaTimer.*")],
)
def test_sanitize_leaves_out_the_timer_and_the_races_of_cusparse(checkout, flags, pattern):
    sanitize(checkout, *flags)
    calls = sanitizer_calls(checkout)
    assert all(f"--gtest_filter={pattern}" in call for call in calls)
    assert [call[1] for call in calls if "kernel_substring=cusparse" in call] == ["racecheck"]


def test_sanitize_runs_only_the_named_tools(checkout):
    assert "clean under: memcheck\n" in sanitize(checkout, "--tool=memcheck")
    assert "is none of" in sanitize(checkout, "--tool=leakcheck", status=2)


def test_sanitize_does_not_call_skipped_tests_clean(checkout):
    assert "no test ran" in sanitize(checkout, status=2, RESULT="skipped")
