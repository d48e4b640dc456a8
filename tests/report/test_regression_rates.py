import re
import subprocess
import sys
from pathlib import Path

import pytest
from report_samples import READ, TUNED, case, results, save

ROOT = Path(__file__).parents[2]
COMPARE_PY = Path("/usr/share/benchmark/compare.py")
STAND_IN = """#!{python}
import json, sys, time
words = [word for word in sys.argv[2:] if not word.startswith("--benchmark_filter=")]
flags = dict(zip(words[::2], words[1::2]))
assert flags["--suite"] == "gate" and flags["--threads"] == "1"
document = json.load(open(sys.argv[0] + ".json"))
first = 2 * int(flags["--out"][-8:-5])
kept = range(first, first + int(flags["--rounds"]))
document["benchmarks"] = [row for row in document["benchmarks"] if row["round"] in kept]
json.dump(document, open(flags["--out"], "w"))
time.sleep(0.1)
"""


def script(name, *arguments):
    command = [sys.executable, ROOT / "studies" / name, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rates")
    for name, factor in (("same", 1), ("slow", 1.06)):
        cases = [case(2**16), case(2**22)]
        kernels = [READ, TUNED, TUNED.but(name="unchanged")]
        save(folder / f"{name}.json", results(cases, kernels, 40, 0.001, slow={"tuned": factor}))
        (folder / name).write_text(STAND_IN.format(python=sys.executable))
        (folder / name).chmod(0o755)
    return ["--binary", folder / "same", "--slowed-binary", folder / "slow"]


def record(*flags):
    done = script(
        "regression_rates.py", "record", *flags, "--rounds-per-run=2", "--", "--threads", 1
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def recording(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    record(*programs, "--runs", 9, "--out", folder)
    return folder


def test_the_pools_are_recorded_interleaved(recording):
    files = sorted(recording.glob("[us]*/*.json"), key=lambda path: path.name)
    assert "".join(path.parent.name[0] for path in files) == "usuusuusu"


def test_a_recording_ends_at_its_time_limit(programs, tmp_path):
    record(*programs, "--seconds", 1, "--out", tmp_path)
    # Each run takes over 0.1 s.
    assert 3 <= len(list(tmp_path.glob("*/*.json"))) < 10


def test_recording_needs_no_python_package(programs, tmp_path):
    flags = [*programs, "--runs", "1", "--out", tmp_path, "--", "--threads", "1"]
    command = [sys.executable, "-I", "-S", ROOT / "studies/regression_rates.py", "record", *flags]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 0


def analyse(recording, *flags):
    return script("regression_rates.py", "analyse", recording, "--threshold", 3, *flags).stdout


def test_rates_and_the_measured_slowdown_are_reported(recording):
    out = analyse(recording, "--comparisons", 4)
    assert "from 12 unchanged and 6 slowed rounds, so the comparisons overlap" in out
    assert "| Rows undecided, mean (worst) | 0.0% (0.0%) |" in out
    assert "| False alarms | 0 of 4 |" in out
    assert "| Slowdown caught at n ≥ 2²⁰ | 4 of 4 |" in out
    measured = [float(text) for text in re.findall(r"/tuned \| (\S+)% \|", out)]
    assert measured == pytest.approx([6], abs=0.2)


def test_the_replay_adds_rounds_as_far_as_its_budget_goes(recording):
    flags = "--comparisons", 2, "--rounds", 2
    assert "| 100.0% (100.0%) |" in analyse(recording, *flags, "--time-budget", 0)
    assert "| 0.0% (0.0%) |" in analyse(recording, *flags)


@pytest.mark.skipif(not COMPARE_PY.exists(), reason="needs compare.py")
def test_google_benchmarks_script_judges_the_same_rounds(recording):
    out = analyse(recording, "--comparisons", 1, "--compare-py", COMPARE_PY)
    assert "| compare.py: false alarms | 0 of 1 |" in out
    assert "| compare.py: slowdown caught | 1 of 1 |" in out


def test_stored_runs_are_compared_as_they_are_and_slowed(tmp_path):
    kernels = [READ, TUNED, TUNED.but(name="mine")]
    paths = [save(tmp_path / f"{i}.json", results(kernels=kernels, seed=i)) for i in range(2)]
    out = script("regression_rates.py", "runs", *paths, "--comparisons", 3).stdout
    assert "| No change: status 1 | 0 of 2 | 0 of 3 | 0 of 3 |" in out
    assert "| Slowed alone: tuned | 2 of 2 | 3 of 3 | 3 of 3 |" in out
    assert "| All slowed at once: mine | 2 of 2 | 3 of 3 | 3 of 3 |" in out
    assert script("regression_rates.py", "runs", paths[0]).returncode == 2
