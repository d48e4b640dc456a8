import pytest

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


def sanitize(checkout, *arguments, **options):
    checkout.add_tool("compute-sanitizer", SANITIZER)
    return checkout.run(*arguments, script="scripts/sanitize.sh", **options)


def test_sanitize_runs_all_four_tools_with_the_filter_and_names_the_one_that_fails(checkout):
    output = sanitize(checkout, "--gtest_filter", "Exact*", status=1, FAULTY_TOOL="racecheck")
    assert "failed under: racecheck\n" in output
    calls = [line.split() for line in (checkout.cwd / "calls").read_text().splitlines()]
    assert [call[1] for call in calls] == ["memcheck", "racecheck", "initcheck", "synccheck"]
    assert all("--gtest_filter=Exact*" in call for call in calls)


def test_sanitize_runs_only_the_named_tools(checkout):
    assert "clean under: memcheck\n" in sanitize(checkout, "--tool=memcheck")
    assert "is none of" in sanitize(checkout, "--tool=leakcheck", status=2)


def test_sanitize_does_not_call_skipped_tests_clean(checkout):
    assert "no test ran" in sanitize(checkout, status=2, RESULT="skipped")
