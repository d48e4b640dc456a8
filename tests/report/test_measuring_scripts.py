"""scripts/figures.py, which writes the manual's tables."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from report_samples import CUBLAS, EXACT, READ, SIZES, case, results, save

ROOT = Path(__file__).parents[2]


def figures(*arguments, root=ROOT):
    command = [sys.executable, root / "scripts/figures.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def checkout(tmp_path):
    """A copy of the manual, for the script to rewrite."""
    for folder in ("docs", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for folder in ("plots", "reports"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    shutil.copy(ROOT / "README.md", tmp_path)
    return tmp_path


def test_a_mean_needs_every_length_and_ignores_the_others(tmp_path):
    tuned = CUBLAS.but(name="tuned", role="candidate")
    cases = [*map(case, SIZES), case(1000), *(case(n, type="f64") for n in SIZES[1:])]
    document = results(cases, [READ, CUBLAS, tuned], noise=0, slow={"tuned": 1 / 1.4})
    for row in document["benchmarks"]:
        if (row["n"], row["variant"]) == (1000, "tuned"):
            row["real_time"] = 9
    out = figures(save(tmp_path / "r.json", document)).stdout
    assert "2¹⁰ to 2²⁰ elements | 1.40× | not measured |" in out
    assert "| 2¹⁰ | 4.0 | 8.0 | not measured | 5.7 |" in out
    assert "| `dot` | 20 | 1 | 12.5% (1.00 µs) | `cublas` | `op=dot/type=f32/n=1000/" in out


def test_every_operation_that_tuned_loses_in_any_suite_is_listed_the_worst_first(tmp_path):
    tuned = CUBLAS.but(name="tuned", role="candidate")
    paths = []
    for suite, op, factor in (("default", "dot", 0.9), ("matrix", "sum", 1.04), ("x", "new", 1.2)):
        kernels, slow = [READ, CUBLAS, tuned], {"tuned": factor}
        document = results([case(1024, op=op)], kernels, noise=0, slow=slow, suite=suite)
        paths.append(save(tmp_path / f"{suite}.json", document))
    table = figures(*paths).stdout.split("## losses\n\n")[1].split("\n\n")[0]
    rows = [row.split(" (")[0] for row in table.splitlines()[2:]]
    assert rows == ["| `new` | 1 | 1 | 20.0%", "| `sum` | 1 | 1 | 4.0%"]


def test_the_headline_gives_the_fallback_at_its_worst_length(tmp_path):
    cases = [case(n, data="whole_range") for n in (2**14, 2**24)]
    document = results(cases, [CUBLAS, EXACT], noise=0, suite="accuracy")
    for row in document["benchmarks"]:
        slowdown = {2**14: 3.9, 2**24: 2.4}[row["n"]]
        row |= {"real_time": 10 * slowdown if row["variant"] == "exact" else 10, "path": "fallback"}
    out = figures(save(tmp_path / "r.json", document), "--brief").stdout
    assert "| 3.90× at 2¹⁴ | not measured |" in out
    assert "2¹⁰ to 2²⁸ | not measured |" in out  # read only from the suite `default`


def test_the_manual_holds_the_figures_of_the_stored_run(checkout):
    readme = checkout / "README.md"
    current = readme.read_text()
    readme.write_text(current.replace("× |", "0× |"))
    done = figures("--update", root=checkout)
    assert done.stdout == "rewrote README.md\n", f"run scripts/figures.py --update {done.stderr}"
    assert readme.read_text() == current, "run scripts/figures.py --update"


def test_a_run_with_gaps_changes_no_page(checkout):
    done = figures("--update", save(checkout / "r.json", results()), root=checkout)
    assert done.returncode == 2
    assert "lack rows for the tables headline" in done.stderr
    assert (checkout / "README.md").read_text() == (ROOT / "README.md").read_text()


def test_two_files_of_one_suite_are_refused(tmp_path):
    done = figures(*(save(tmp_path / name, results()) for name in ("a.json", "b.json")))
    assert done.returncode == 2
    assert "both hold the suite default" in done.stderr


def test_runs_of_custom_cases_are_passed_over(tmp_path):
    paths = [save(tmp_path / name, results(suite="custom")) for name in ("a.json", "b.json")]
    done = figures(*paths, save(tmp_path / "r.json", results()))
    assert done.returncode == 0
    assert "custom" not in done.stdout
