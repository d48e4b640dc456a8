"""Fuzzes the file readers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.

DOTBENCH_FUZZ_RUNS sets the number of inputs for each reader, for a longer search.
"""

import io
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SANITIZE = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
TEXTS = [
    "x,y\n1.5,-2\n3e4,inf\n",
    "\ufeffTitle\r\n\r\n1,5;2D0\r\n-0,25;nan\r\n",
    '"","x"\n"1","0,5"\n',
    "# note\n0x1.8p3\t1.000488281250000001 // more\n",
    "x;y;note\n1;2,5;ok\n3;4;ok\n",
    "[(1,2) 3-4j]\n",
    "1,234.5\n\u22122\u00a0000\n",
    ",0\n0,1.5\n1,2\n",
    '"x"\n"1" 1.5\n',
    "array([[1. +2.j, -3.],\n [4., 5.]], dtype=complex64)",
    '{"x": [[1.5, "2"], [-0, null]]}',
    '[{"x": {"0": 1}}, {"x": [2]}]',
    "A = [1 2; 3 4];",
    "  [,1]\n[1,] 1\n  [,2]\n[1,] 2\n",
    "Columns 1 and 2\n1 2\nColumn 3\n3\n",
    "n\tx\ty\na\t1\t\nTotal\t1\t2\n",
]


def text_seeds():
    return [text.encode(encoding) for text in TEXTS for encoding in ("utf-8", "utf-16")]


def npy_seeds():
    for dtype in ("<f2", ">f4", "<f8", ">c8", "<c16", "i1", ">u2", "<i8"):
        file = io.BytesIO()
        np.save(file, np.arange(6).astype(dtype).reshape(2, 3).T)
        yield file.getvalue()


def safetensors_seeds():
    for dtype, size in [("BF16", 12), ("F32", 24), ("I8", 6)]:
        header = json.dumps({"x": {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, size]}})
        yield len(header).to_bytes(8, "little") + header.encode() + bytes(range(size))


@pytest.fixture(scope="module")
def fuzzer(tmp_path_factory):
    clang = shutil.which("clang++")
    if not clang:
        pytest.skip("needs clang++")
    folder = tmp_path_factory.mktemp("fuzzer")
    probe = '#include <fmt/core.h>\nextern "C" int LLVMFuzzerTestOneInput() { return 0; }'
    linked = subprocess.run(
        [clang, *SANITIZE, "-xc++", "-", "-lfmt", "-o", folder / "probe"],
        input=probe.encode(),
        capture_output=True,
    )
    if linked.returncode != 0:
        pytest.skip("needs clang's sanitizer libraries, and fmt installed for the system")

    def compile_one(source):
        target = folder / f"{source.stem}.o"
        flags = ["-std=c++17", "-gline-tables-only", "-D_GLIBCXX_ASSERTIONS", *SANITIZE]
        includes = [f"-I{ROOT / 'bench'}", f"-I{ROOT / 'kernels/include'}"]
        subprocess.run([clang, *flags, *includes, "-c", source, "-o", target], check=True)
        return target

    sources = [HERE / "reader_fuzzer.cpp", ROOT / "bench/support/bounded_json.cpp"]
    sources += (ROOT / "bench/inputs/files").glob("*.cpp")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, sources))
    subprocess.run([clang, *SANITIZE, *objects, "-lfmt", "-o", folder / "fuzzer"], check=True)
    return folder / "fuzzer"


@pytest.mark.xdist_group("fuzzer")  # It is built once.
@pytest.mark.parametrize("seeds", [text_seeds, npy_seeds, safetensors_seeds])
@pytest.mark.slow
def test_no_input_breaks_a_reader(fuzzer, seeds, tmp_path):
    for number, seed in enumerate(seeds()):
        for options in range(8):
            (tmp_path / f"{number}-{options}").write_bytes(bytes([options]) + seed)
    runs = os.environ.get("DOTBENCH_FUZZ_RUNS", "20000")
    limits = [f"-runs={runs}", "-max_len=512", "-malloc_limit_mb=64", "-timeout=20"]
    done = subprocess.run(
        [fuzzer, "-seed=1", *limits, tmp_path],
        cwd=tmp_path,
        # LeakSanitizer needs ptrace, which containers often forbid.
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert f"Done {runs} runs" in done.stderr
