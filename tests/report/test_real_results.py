"""The other tests make their result files up. This one holds the reader to the real writer."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

BINARY = Path(os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[2] / "build/dotbench"))


@pytest.mark.skipif(not BINARY.exists(), reason="needs the dotbench binary")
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
