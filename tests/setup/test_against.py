import json
import shutil

import pytest
from setup_support import commit_everything, git
from stand_in import is_running, wait_until

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def edited(checkout):
    """A checkout whose last commit is the edition "old", with "new" as uncommitted work."""
    checkout.set_edition("old")
    commit_everything(checkout.root)
    checkout.set_edition("new")
    checkout.env["STAND_IN_ROWS"] = "steady"
    return checkout


def editions(checkout):
    return [call["edition"] for call in checkout.calls("program")]


def test_alternates_ten_single_rounds_a_side_and_compares_them(edited):
    edited.run(
        "--against", "HEAD", "--out", "out", "--size", "2^20", "--threshold", "5", "--strict"
    )
    assert editions(edited) == ["old", "new", "new", "old"] * 5
    for call in edited.calls("program"):
        assert call["arguments"][:5] == ["run", "--size", "2^20", "--rounds", "1"]

    out = edited.cwd / "out"
    for side in ["old", "new"]:
        rounds = list((out / side).glob("*.json"))
        assert len(rounds) == 10
        assert all(f'"{side}"' in path.read_text() for path in rounds)
    sides = [str(out / "old"), str(out / "new")]
    expected = ["compare", *sides, "--threshold=5", "--strict", "--out", str(out)]
    assert edited.calls("report")[-1]["arguments"] == expected
    assert not list(out.glob("partial-*"))


@pytest.mark.parametrize("own_filter", [["--benchmark_filter=dot"], ["--benchmark_filter", "dot"]])
def test_adds_rounds_for_the_undecided_rows_only(edited, own_filter):
    edited.run("--against", "HEAD", "--out", "out", *own_filter, STAND_IN_ROWS="steady noisy")
    added = [call["arguments"][:4] for call in edited.calls("program")[20:]]
    assert added[:4] == [["run", r"--benchmark_filter=^(dot/n=2\^4/noisy)$", "--rounds", "5"]] * 4
    assert editions(edited)[20:24] == ["old", "new", "new", "old"]
    for side in ["old", "new"]:
        for name, look, share in [("round-010", 1, 0.1), ("round-016", 2, 0.1 / 3)]:
            context = json.loads((edited.cwd / f"out/{side}/{name}.json").read_text())["context"]
            assert context["dotbench_look"] == look
            assert context["dotbench_alpha_share"] == pytest.approx(share)


@pytest.mark.parametrize(
    "flags", [["--rounds", "10"], ["--time-budget=0"], ["--ignore", "noisy"], ["--threshold=50%"]]
)
def test_adds_no_rounds_without_a_budget_or_an_undecided_row(edited, flags):
    edited.run("--against", "HEAD", *flags, STAND_IN_ROWS="steady noisy")
    assert len(editions(edited)) == 20


def test_a_time_budget_adds_to_the_rounds_that_were_asked_for(edited):
    edited.run("--against", "HEAD", "--rounds", "2", "--time-budget", "100")
    rounds = [int(call["arguments"][-3]) for call in edited.calls("program")]
    assert rounds == [1] * 8 + [2] * 4


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--time-budget", "60"], "only with --against"),
        (["--against", "HEAD", "--time-budget", "3m"], "not a number of seconds"),
    ],
)
def test_an_unusable_time_budget_is_refused(checkout, flags, words):
    assert words in checkout.run(*flags, status=2)


def test_names_the_log_of_a_wrong_round(edited):
    output = edited.run(
        "--against=HEAD", "--rounds=1", "--out=o", status=1, STAND_IN_STATUS_NEW="1"
    )
    log = edited.cwd / "o/new/round-001.log"
    assert f"see {log}" in output and log.exists()


def test_leaves_the_checkout_and_its_repository_untouched_even_inside_a_hook(edited):
    (edited.root / "staged.txt").touch()
    git(edited.root, "add", "staged.txt")
    (edited.root / "untracked.txt").touch()

    def contents():
        files = (path for path in edited.root.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if "__pycache__" not in path.parts}

    before = contents()
    hook = {"GIT_DIR": f"{edited.root}/.git", "GIT_INDEX_FILE": f"{edited.root}/.git/index"}
    edited.run("--against=HEAD", "--rounds=1", "--out=out", "--build-dir=build", **hook)
    assert editions(edited) == ["old", "new"]
    assert contents() == before


def test_a_second_comparison_builds_its_own_commit_and_replaces_all_earlier_rounds(edited):
    edited.run("--against", "HEAD", "--rounds", "2", "--out", "out")
    commit_everything(edited.root)
    edited.set_edition("newest")
    commit_everything(edited.root)
    edited.run("--against", "HEAD~", "--rounds", "1", "--out", "out")
    assert editions(edited)[4:] == ["new", "newest"]
    assert len(list(edited.cwd.glob("out/*/*.json"))) == 2


def test_both_builds_get_the_options_of_the_build_folder(edited):
    edited.run("--setup-only", CMAKE_ARGS="-DCMAKE_CXX_FLAGS=-O1")
    edited.run("--setup-only", "--against", "HEAD")
    cache = (edited.root / "build/against/build/CMakeCache.txt").read_text()
    assert "CMAKE_CXX_FLAGS:UNINITIALIZED=-O1\n" in cache


@pytest.mark.parametrize(
    ("env", "status"),
    [
        ({"STAND_IN_REPORT_STATUS": "1"}, 1),
        ({"STAND_IN_REPORT_STATUS": "3"}, 3),
        ({"STAND_IN_STATUS_NEW": "1"}, 1),
        ({"STAND_IN_STATUS_OLD": "1"}, 0),
    ],
)
def test_status_is_the_verdict_unless_the_new_build_is_wrong(edited, env, status):
    edited.run("--against", "HEAD", "--rounds", "1", status=status, **env)


def test_a_refused_round_ends_the_comparison_with_its_message(edited):
    assert "bad input" in edited.run("--against", "HEAD", status=2, STAND_IN_STATUS_OLD="2")
    assert editions(edited) == ["old"]
    assert not edited.calls("report")


def test_an_interrupted_comparison_keeps_the_complete_one_before_it(edited):
    arguments = ["--against", "HEAD", "--rounds", "1", "--out", "out"]
    edited.run(*arguments)
    complete = (edited.cwd / "out/old/round-001.json").read_text()
    process = edited.start(*arguments, STAND_IN_WAIT_FOR="never")
    wait_until(lambda: len(editions(edited)) == 3)
    process.terminate()
    process.communicate(timeout=60)
    assert (edited.cwd / "out/old/round-001.json").read_text() == complete
    assert list(edited.cwd.glob("out/partial-*/old/round-001.json"))
    assert not is_running(edited.calls("program")[-1]["pid"])


def test_an_unknown_revision_is_refused_before_any_build(edited):
    assert "names no commit" in edited.run("--against", "nowhere", status=2)
    assert not (edited.root / "build").exists()


def test_sources_without_a_repository_are_refused(checkout):
    assert "needs a git checkout" in checkout.run("--against", "HEAD", status=2)


@pytest.mark.parametrize("flags", [["--x", "results.csv"], ["--against=HEAD", "--y=link.csv"]])
def test_the_report_may_not_overwrite_an_input_of_the_run(edited, flags):
    (edited.cwd / "results.csv").write_text("1, 2, 3")
    (edited.cwd / "link.csv").symlink_to("results.csv")
    assert "would overwrite the input" in edited.run(*flags, "--out", ".", status=2)
    assert not edited.calls("program")


@pytest.mark.parametrize("name", ["old/round-1.json", "new/round-robin.log", "comparison.md"])
def test_a_users_file_is_not_taken_for_an_earlier_comparison(edited, name):
    (edited.cwd / name).parent.mkdir(exist_ok=True)
    (edited.cwd / name).write_text("mine")
    assert name in edited.run("--against", "HEAD", "--out", ".", status=2)
    assert (edited.cwd / name).read_text() == "mine"
    assert not edited.calls("program")
