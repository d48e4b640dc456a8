import json
import os
import sys

import pytest
from setup_support import BINARY, ROOT, succeed


@pytest.mark.optional_gpu
def test_run_bench_leaves_results_plots_and_a_page(tmp_path):
    selection = ["--suite", "quick", "--size", "2^10,2^12", "--type", "f32", "--rounds", "1"]
    command = [ROOT / "run_bench.sh", "--build-dir", BINARY.parent, "--out", "out", *selection]
    output = succeed(*command, cwd=tmp_path, env=os.environ | {"PYTHON": sys.executable})

    out = tmp_path / "out"
    context = json.loads((out / "results.json").read_text())["context"]
    assert not context["partial"]
    assert {".html", ".png", ".svg"} <= {path.suffix for path in out.iterdir()}
    if context["device_kind"] == "cpu":
        assert "The GPU variants did not run" in output
        assert "The GPU variants did not run" in (out / "report.html").read_text()
