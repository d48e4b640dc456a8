"""The judge fails no correct kernel, and the script that shows this can tell if it does."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()


def call(folder, *command):
    env = os.environ | {"XDG_CACHE_HOME": str(folder)}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)


def rates(folder, binary, *flags):
    script = [sys.executable, ROOT / "studies/gallery_rates.py", "--part", "correct"]
    return call(folder, *script, "--binary", binary, *flags)


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.slow
def test_no_method_fails_in_run_or_check(tmp_path, device):
    done = rates(tmp_path, BINARY, "--device", device, "--variant", "all", "--check", "--runs", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" 0 false failures") == 2
    methods, types, sizes, data = 12, 2, 2, 3
    assert f" {methods * types * sizes * data} rows" in done.stdout


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.slow
def test_the_gpu_kernels_compile_and_load_without_a_gpu(tmp_path):
    done = call(tmp_path, BINARY, "check", "--kernel", HERE / "correct.cu", "--variant", "absent")
    assert "correct_any_method" in done.stderr.partition("Choose from ")[2], done.stderr
    assert "warning" not in done.stderr


TIMED = {"benchmarks": [{"name": "a/b", "checked_calls": 20}], "untimed": [{"status": "skipped"}]}
WRONG = {"benchmarks": [], "untimed": [{"name": "a/b", "status": "wrong", "reason": "why"}]}
SKIPPED = {"benchmarks": [], "untimed": [{"status": "skipped"}]}


@pytest.mark.parametrize(
    ("second", "status", "words"),
    [
        (TIMED, 0, "3 rows (60 timed calls judged), 0 false failures"),
        (WRONG, 1, "seed 2: a/b: wrong: why\n  3 rows (40 timed calls judged), 1 false failures"),
        (SKIPPED, 1, "1 runs judged nothing"),
    ],
)
def test_the_script_counts_what_each_seed_gave(tmp_path, second, status, words):
    files = {"1": json.dumps(TIMED), "2": json.dumps(second), "3": json.dumps(TIMED)}
    stand_in = tmp_path / "stand_in"
    stand_in.write_text(f"""#!{sys.executable}
import pathlib, sys
seed, out = (sys.argv[sys.argv.index(flag) + 1] for flag in ["--seed", "--out"])
pathlib.Path(out).write_text({files!r}[seed])
""")
    stand_in.chmod(0o755)
    done = rates(tmp_path, stand_in, "--runs", "3", "--jobs", "2")
    assert done.returncode == status, done.stderr
    assert words in done.stdout
