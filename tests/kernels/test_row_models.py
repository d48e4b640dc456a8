"""No honest softmax or RMS norm fails, and each faulty one does, in every type."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()
sys.path.insert(0, str(BINARY.parent / "python"))

import row_models  # noqa: E402

import dotbench  # noqa: E402

OPS = ["softmax", "rms_norm"]
NEEDS_BF16 = pytest.mark.skipif(not importlib.util.find_spec("ml_dtypes"), reason="needs ml_dtypes")
TYPES = ["f32", "f16", pytest.param("bf16", marks=NEEDS_BF16)]


def command(folder, name, type_name, *flags):
    out = folder / "out.json"
    flags = [*flags, "--kernel", row_models.__file__, "--type", type_name, "--threads", "1"]
    done = subprocess.run([BINARY, name, *flags, "--out", out], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(out.read_text())


def failures(folder, op, kind, type_name, *shapes):
    """The ways that `run` refuses to rank on any of the shapes, with its reason."""
    flags = ["--one-worker", "--rounds=1", "--benchmark_min_time=1x", "--op", op]
    flags += ["--variant", f"{kind}_{op}", *(f"--shape={shape}" for shape in shapes)]
    flags += ["--eps=1e-5"] * (op == "rms_norm")
    document = command(folder, "run", type_name, *flags)
    names = list((row_models.HONEST if kind == "honest" else row_models.FAULTY)[op])
    assert len(document["benchmarks"]) + len(document["untimed"]) == len(names) * len(shapes)
    assert {row["status"] for row in document["untimed"]} <= {"wrong"}
    return {names[row["kernel_params"]["way"]]: row["reason"] for row in document["untimed"]}


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize("op", OPS)
def test_every_honest_way_is_ranked(tmp_path, op, type_name):
    assert failures(tmp_path, op, "honest", type_name, "16x1", "3x7", "16x1000", "16x4099") == {}


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize("op", OPS)
def test_no_faulty_way_is_ranked(tmp_path, op, type_name):
    found = failures(tmp_path, op, "faulty", type_name, "16x7", "16x4099")
    assert found.keys() == row_models.FAULTY[op].keys()


@pytest.mark.slow
@pytest.mark.parametrize("op", OPS)
def test_check_names_each_fault(tmp_path, op):
    cases = [f"--only=*/{name}" for name in ["lengths", "other-eps"]]
    rows = command(tmp_path, "check", "f32", "--variant", f"faulty_{op}", *cases, "--size=37,4099")
    causes = [row["cause"] for row in rows["results"] if row["status"] == "wrong"]
    for (name, (_, words)), cause in zip(row_models.FAULTY[op].items(), causes, strict=True):
        assert re.search(words, cause), (name, cause)


@NEEDS_BF16
def test_narrow_lanes_that_lose_small_terms_are_named_narrow():
    def softmax(x):
        terms = np.exp(x.astype("f4") - x.astype("f4").max(1, keepdims=True))
        sums = np.zeros((len(x), 256), x.dtype)
        for start in range(0, x.shape[1], 256):
            block = terms[:, start : start + 256]
            sums[:, : block.shape[1]] = sums[:, : block.shape[1]] + block
        return (terms / sums.astype("f4").sum(1, keepdims=True)).astype(x.dtype)

    report = dotbench.check(softmax, op="softmax", types=["bf16"], max_length=513)
    (row,) = [row for row in report.failures if row["case"].endswith("/lengths")]
    assert "narrow accumulator" in row["cause"]


def test_an_online_softmax_gets_a_note_for_masked_rows(tmp_path):
    flags = ["--variant", "honest_softmax", "--only=*/masked", "--only=*/zeros"]
    rows = command(tmp_path, "check", "f32", *flags)["results"]
    names = list(row_models.HONEST["softmax"])
    noted = [names[int(row["variant"][-1])] for row in rows if "masked with" in row["reason"]]
    assert noted == ["online"]
    assert {row["status"] for row in rows} == {"pass", "skipped"}
