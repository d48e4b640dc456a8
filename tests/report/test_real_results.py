"""The other tests make their result files up. This one holds the reader to the real writer."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from dotbench_report._built_in import LADDERS, VARIANTS
from dotbench_report._chooser import contests
from dotbench_report._compare.budget import OVER_BUDGET
from dotbench_report._naming import named_variants
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file
from dotbench_report._recommending import SPEED
from dotbench_report._sweeps import Study

BINARY = Path(os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[2] / "build/dotbench"))


pytestmark = pytest.mark.skipif(not BINARY.exists(), reason="needs the dotbench binary")


def test_the_report_knows_every_built_in_variant_and_where_its_code_is():
    listed = subprocess.run([BINARY, "list"], capture_output=True, text=True, check=True).stdout
    built = re.findall(r"^  (\w+) +[cg]pu +(?:candidate|baseline|floor)", listed, re.MULTILINE)
    assert "cpu_tuned" in built and {*built, *LADDERS["gpu"], *LADDERS["cpu"]} <= VARIANTS.keys()
    for name, known in VARIANTS.items():
        paths = re.findall(r"\w+/[\w/]+\.\w+", " ".join(known.code.values()))
        paths += [f"kernels/include/dotbench/gpu/classic/{name}.cuh"] * known.textbook
        assert all((Path(__file__).parents[2] / path).exists() for path in paths)


def test_the_comparison_can_read_why_a_row_was_over_budget():
    flags = ["--device", "cpu", "--variant", "cpu_kahan", "--size", "2^16", "--budget", "1e-9"]
    done = subprocess.run([BINARY, *flags], capture_output=True, text=True, check=False)
    forecast, budget = map(float, OVER_BUDGET.search(done.stderr).groups())
    assert forecast > budget == 1e-9


def test_the_programs_table_and_the_report_have_the_same_winner(tmp_path):
    path = tmp_path / "results.json"
    flags = ["--device", "cpu", "--type", "f32,f64", "--size", "2^10,2^14", "--cache", "hot"]
    flags += ["--variant", "cpu_read,cpu_sequential", "--variant=cpu_[tke]*", "--rounds", "3"]
    printed = subprocess.run(
        [BINARY, "run", *flags, "--out", path], capture_output=True, text=True, check=True
    ).stdout
    run = pool([read_file(path)])
    assert named_variants([run]) == {result.variant.name for result in run.results}

    picked = []
    for contest in contests(Study([run]), run):
        for n in (2**10, 2**14):
            choice = [choice for choice in contest.choices(SPEED) if choice.start <= n][-1]
            picked.append(contest.variants[choice.places[0]][0].variant.name)
    assert re.findall(r"^ +1  (\w+) ", printed, re.MULTILINE) == picked and len(picked) == 4


def test_a_real_run_is_drawn_and_compared(cli, tmp_path):
    path = tmp_path / "results.json"
    flags = ["--device", "cpu", "--type", "f32", "--size", "2^10,2^12,2^14", "--cache", "hot"]
    command = [BINARY, "run", *flags, "--rounds", "2", "--out", path]
    subprocess.run(command, capture_output=True, check=True)

    assert cli("render", path, "--out", tmp_path, "--plot", "time,error").status == 0
    assert {plot.name for plot in tmp_path.glob("*.png")} == {"time-hot.png", "error.png"}
    assert "cpu_exact is always correctly rounded" in (tmp_path / "report.html").read_text()
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    timed = {f"{row['case_id']}/{row['variant']}" for row in rows if row["rounds"] == "2"}
    assert timed == {row["name"] for row in json.loads(path.read_text())["benchmarks"]}

    outcome = cli("compare", path, path)
    assert (outcome.status, "Too few rounds" in outcome.out) == (3, True)
