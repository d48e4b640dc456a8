"""Each kernel is compiled in one module, and a checkout builds a module at its first use."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from setup_support import BINARY, ROOT, copy_as_repository, fetched_library_options, succeed

# The skeletons of the GPU's kernels, and the CPU's with the library's accumulators.
KERNEL = re.compile(r"reduce(_rows|_columns)?_kernel<|host::(reduce|merge_chunks)<dotbench::detail")


def kernels_in(*files):
    symbols = succeed("nm", "--demangle", "--defined-only", *files).splitlines()
    return [symbol for symbol in symbols if KERNEL.search(symbol)]


def test_the_program_and_the_c_library_leave_their_kernels_to_the_modules():
    build = BINARY.parent
    assert kernels_in(build / "kernels/modules/libdotbench_modules.a")
    assert (
        kernels_in(build / "bench/libdotbench_bench.a", *build.glob("kernels/c/**/*_steps*.o"))
        == []
    )


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_checkout_builds_each_part_at_its_first_use(tmp_path):
    source = copy_as_repository(tmp_path / "source")
    shutil.copytree(ROOT / "scripts", source / "scripts")
    shutil.copy(ROOT / "run_bench.sh", source)
    build, out = source / "build", tmp_path / "results.json"
    options = [os.environ.get("CMAKE_ARGS", ""), "-DDOTBENCH_CUDA=OFF", *fetched_library_options()]
    env = os.environ | {
        "CCACHE_BASEDIR": str(source),
        "CMAKE_ARGS": " ".join(options),
        "PYTHON": sys.executable,
    }
    brief = ["--variant", "cpu_exact", "--size", "1000", "--rounds", "1"]

    def modules():
        return {path.name.split(".")[0] for path in build.glob("kernels/modules/**/cpu_*_[fbc]*.o")}

    def run(*flags):
        output = succeed(build / "dotbench", *brief, *flags, "--out", out, env=env)
        assert json.loads(out.read_text())["benchmarks"]
        return output

    succeed(source / "run_bench.sh", *brief, env=env)
    dots = modules()
    assert dots == {"cpu_products_f32", "cpu_products_f64"}
    assert "compiling" not in run("--op", "gather")
    install = ["cmake", "--install", build, "--prefix", tmp_path / "prefix"]
    assert "--setup-only" in subprocess.run(install, capture_output=True, text=True).stderr

    assert "compiling" in run("--op", "nrm2", "--type", "f16")
    assert modules() == dots | {"cpu_elements_f16"}
    assert "compiling" not in run("--op", "sum", "--type", "f16")

    # New kernels must not be timed under the old program's name.
    (source / "README.md").write_text("edited")
    assert "starts over" in run("--op", "sum", "--type", "f64")
    assert json.loads(out.read_text())["context"]["commit"].endswith("-dirty")

    assert "compiling" in succeed(build / "dotbench", "with", "--", "true", env=env)
    succeed(*install)
