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


def overriding(*arguments):
    """The words without those of BRIEF and CPU whose flag is given again later."""
    words = list(map(str, arguments))
    for usual in (BRIEF[:2], BRIEF[2:], CPU[:2], CPU[2:]):
        flag = usual[0].partition("=")[0]
        first, *later = [at for at, word in enumerate(words) if word.split("=")[0] == flag] or [0]
        if later and words[first : first + len(usual)] == usual:
            del words[first : first + len(usual)]
    return words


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
    done = dotbench("run", *overriding(*BRIEF, "--benchmark_format=json", *arguments), **options)
    assert done.returncode == status, done.stderr
    return strict_json(done.stdout)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
