"""Starts the two commands as a user would."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
DATA = HERE / "data"
ROOT = HERE.parents[1]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()
DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]


def call(command, folder, statuses, **variables):
    env = os.environ | variables
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )
    assert done.returncode in statuses, done.stdout + done.stderr
    return done


def dotbench(folder, *words, statuses=(0,), **variables):
    return call([BINARY, *words], folder, statuses, XDG_CACHE_HOME=str(folder), **variables)


def report(folder, *words, statuses=(0,)):
    command = [sys.executable, "-m", "dotbench_report", *words]
    return call(command, folder, statuses, PYTHONPATH=str(ROOT / "plots"))


def load(path):
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
