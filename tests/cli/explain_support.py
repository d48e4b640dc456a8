"""What the tests of `dotbench explain` share."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()
DATA = Path(__file__).parent / "data"


class Explain:
    def __init__(self, folder):
        self.folder = folder

    def save(self, data, name):
        if isinstance(data, Path):
            return data
        path = self.folder / name
        if isinstance(data, str):
            path = path.with_suffix(".txt")
            path.write_text(data)
        elif isinstance(data, bytes):
            path = path.with_suffix(".bin")
            path.write_bytes(data)
        else:
            path = path.with_suffix(".npy")
            np.save(path, data)
        return path

    def call(self, arrays, flags="", got=None, index=None):
        words = [self.save(array, name) for array, name in zip(arrays, "xy", strict=False)]
        words += shlex.split(flags)
        if "--device" not in flags:
            words += ["--device", "cpu"]
        if index is not None:
            words += ["--index", self.save(index, "index")]
        if got is not None:
            is_text = isinstance(got, str | Path)
            text = got if is_text else ",".join(map(str, np.ravel(got).tolist()))
            words.append(f"--got={text}")
        command = [BINARY, "explain", *words, "--out", self.folder / "out.json"]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    def __call__(self, *arrays, flags="", got=None, index=None):
        done = self.call(arrays, flags, got, index)
        assert done.returncode in (0, 1), done.stderr
        found = json.loads((self.folder / "out.json").read_text())
        assert done.returncode == (found.get("verdict") in ("mistake", "unexplained")), done.stdout
        return found

    def refusal(self, *arrays, flags="", got=None, index=None):
        done = self.call(arrays, flags, got, index)
        assert done.returncode == 2, done.stdout
        assert done.stderr.count("\n") == 1
        return done.stderr


def exact_of(found):
    return [float.fromhex(value) if isinstance(value, str) else value for value in found["exact"]]


def uniform(shape, low=0.0, dtype=np.float32):
    return np.random.default_rng(7).uniform(low, 1, (2, *np.atleast_1d(shape))).astype(dtype)


def in_one_loop(products):
    return np.cumsum(products, dtype=products.dtype)[-1]
