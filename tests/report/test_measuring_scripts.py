import subprocess
import sys
from pathlib import Path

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


def test_a_goal_is_read_only_from_its_own_suite(tmp_path):
    path = save(tmp_path / "r.json", results(suite="accuracy"))
    measured, missing = script("figures.py", path, "--brief").stdout.split("Not measured")
    assert "|" not in measured
    assert "cuBLAS ÷ tuned, mean" in missing
