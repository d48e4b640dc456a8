import re
import subprocess
import sys
from pathlib import Path

import pytest
from report_samples import CUBLAS, READ, SIZES, TUNED, case, results, save

ROOT = Path(__file__).parents[2]


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_figures_stand_beside_their_targets(tmp_path):
    tuned = CUBLAS.but(name="tuned", role="candidate")
    cases = [*map(case, SIZES), case(1000), *(case(n, type="f64") for n in SIZES[1:])]
    document = results(cases, [READ, CUBLAS, tuned], noise=0, slow={"tuned": 1 / 1.4})
    for row in document["benchmarks"]:
        if (row["n"], row["variant"]) == (1000, "tuned"):
            row["real_time"] = 9
    out = script("figures.py", save(tmp_path / "r.json", document)).stdout
    assert "(first goal) | f32 | 1.400× | ≥ 1.3× | yes |" in out
    assert "(tuning goal) | f32 | 1.400× | ≥ 1.5× | no |" in out
    assert "| 0.741× | ≤ 1.015× | unknown: read is too slow to be a floor |" in out
    assert "(first goal) | f64" not in out  # a size is missing, so there is no mean
    assert "0.5 µs | f32, of 11 | 1 | ≤ 0 | no |" in out
    assert "| 2¹⁰ | 4.00 | 8.00 |  | 5.72 |  |" in out
    assert "- exact ÷ cuBLAS, worst size" in out.split("Not measured")[1]


def test_the_memory_goal_counts_the_gaps_of_a_strided_input(tmp_path):
    document = results([case(2**24, incx=8, incy=8, layout="strided")], [TUNED])
    document["context"]["peak_host_bytes"] = 2 * 2**30
    out = script("figures.py", save(tmp_path / "r.json", document)).stdout
    assert "| 2.00 GiB | ≤ 3 GiB | yes |" in out


STAND_IN = """#!{python}
import json, sys
flags = dict(zip(sys.argv[2::2], sys.argv[3::2]))
assert flags["--suite"] == "gate" and flags["--threads"] == "1"
document = json.load(open(sys.argv[0] + ".json"))
first = 2 * int(flags["--out"][-8:-5])
kept = range(first, first + int(flags["--rounds"]))
document["benchmarks"] = [row for row in document["benchmarks"] if row["round"] in kept]
json.dump(document, open(flags["--out"], "w"))
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rates")
    for name, factor in (("same", 1), ("slow", 1.06)):
        cases = [case(2**16), case(2**22)]
        kernels = [READ, TUNED, TUNED.but(name="unchanged")]
        save(
            folder / f"{name}.json",
            results(cases, kernels, 40, 0.001, slow={"tuned": factor}),
        )
        (folder / name).write_text(STAND_IN.format(python=sys.executable))
        (folder / name).chmod(0o755)
    flags = ["--binary", folder / "same", "--slowed-binary", folder / "slow"]
    flags += ["--unchanged", 12, "--slowed", 6, "--rounds-per-run", 2, "--out", folder / "pool"]
    done = script("regression_rates.py", "record", *flags, "--", "--threads", 1)
    assert done.returncode == 0, done.stderr
    return folder / "pool"


def test_the_pools_are_recorded_interleaved(recording):
    files = sorted(recording.glob("*/*.json"), key=lambda path: path.name)
    assert "".join(path.parent.name[0] for path in files) == "usuusuusu"


def analyse(recording, *flags):
    return script("regression_rates.py", "analyse", recording, "--rounds", 6, *flags).stdout


def test_rates_and_the_measured_slowdown_are_reported(recording):
    out = analyse(recording, "--comparisons", 4, "--compare-py", "absent")
    assert "the comparisons overlap" in out and "absent is missing" in out
    assert "| dotbench-report | 0 of 4 |" in out
    assert "| dotbench-report | 4 of 4 | 4 of 4 |" in out
    measured = [float(text) for text in re.findall(r"/tuned \| (\S+)% \|", out)]
    assert measured == pytest.approx([6, 6], abs=0.2)


@pytest.mark.skipif(not Path("/usr/share/benchmark/compare.py").exists(), reason="needs compare.py")
def test_google_benchmarks_script_judges_the_same_files(recording):
    assert "past 3% | 1 of 1 | 1 of 1 |" in analyse(recording, "--comparisons", 1)


def test_a_goal_is_read_only_from_its_own_suite(tmp_path):
    path = save(tmp_path / "r.json", results(suite="accuracy"))
    measured, missing = script("figures.py", path, "--brief").stdout.split("Not measured")
    assert "|" not in measured
    assert "cuBLAS ÷ tuned, mean" in missing
