"""Starts `dotbench run` and reads what it leaves."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve())
# One round of few samples: these tests look at everything but the times.
BRIEF = ["--rounds", "1", "--benchmark_min_time=2x"]
CPU = ["--device", "cpu", "--threads", "1"]
NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


def dotbench(*arguments, **options):
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def results(*arguments, status=0, **options):
    done = dotbench("run", *BRIEF, "--benchmark_format=json", *arguments, **options)
    assert done.returncode == status, done.stderr
    return strict_json(done.stdout)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
