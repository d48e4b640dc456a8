"""Code that was written for the release still compiles, and gives the same answers."""

import shutil
import subprocess

import pytest
from released_support import HERE, ROOT, dotbench, load

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
KERNEL_FILES = ["every_option.cpp", pytest.param("every_option.cu", marks=pytest.mark.gpu)]

# Both programs print these. Each can be worked out by hand from library_inputs.hpp.
ANSWERS = """\
dot 56
strided 22
backwards 28
view 45
f16 3
bf16 3
complex -5 10
dotc 11 -2
gather 13
batched 14 77
gemm 22 28 49 64
iamax 3
iamin 4
exact_dot 3
exact_dotc 11 -2
exact_gather 13
exact_batched 14 77
exact_partial 3
other shapes: LayoutError
outside the buffer: LayoutError
bad index: LayoutError
"""


def build(folder, *command):
    flags = ["-std=c++17", f"-I{ROOT / 'kernels/include'}", "-o", folder / "program"]
    subprocess.run([*command, *flags], check=True)
    return folder / "program"


@pytest.mark.slow
def test_every_call_of_the_cpu_library(tmp_path):
    program = build(tmp_path, "c++", HERE / "library_calls.cpp")
    assert subprocess.check_output([program], text=True, timeout=60) == ANSWERS


@pytest.fixture(scope="module")
def gpu_program(tmp_path_factory):
    # nvcc's default is its oldest architecture, with PTX that runs on any later one.
    return build(tmp_path_factory.mktemp("library"), "nvcc", HERE / "library_calls.cu")


@needs_nvcc
@pytest.mark.optional_gpu
@pytest.mark.slow
def test_the_gpu_library_compiles_and_throws_cuda_error_without_a_device(gpu_program):
    done = subprocess.run(
        [gpu_program], env={"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (1, "CudaError\n")


@needs_nvcc
@pytest.mark.gpu
@pytest.mark.slow
def test_every_call_of_the_gpu_library(gpu_program):
    assert subprocess.check_output([gpu_program], text=True, timeout=300) == ANSWERS


@pytest.mark.parametrize("file", KERNEL_FILES)
def test_a_kernel_file_with_every_option_passes_and_is_timed(tmp_path, file):
    names = {"cleared", "fixed_scratch", "Growing-scratch.2", "twice"}
    dotbench(tmp_path, "check", "--kernel", HERE / file, "--out", "checked.json")
    checked = load(tmp_path / "checked.json")["results"]
    assert {row["variant"] for row in checked if row["status"] == "pass"} == names

    flags = ["--variant", ",".join(names), "--size", "4,2000", "--stride", "1,-2", "--cache", "hot"]
    brief = ["--rounds", "1", "--benchmark_min_time=2x"]
    dotbench(tmp_path, "run", "--kernel", HERE / file, *flags, *brief, "--out", "run.json")
    rows = load(tmp_path / "run.json")["benchmarks"]
    assert {(row["variant"], row["type"], row["n"], row["incx"]) for row in rows} == {
        *(
            ("cleared", kind, n, inc)
            for kind in ["f32", "f64"]
            for n in [4, 2000]
            for inc in [1, -2]
        ),
        ("fixed_scratch", "f32", 2000, 1),
        ("Growing-scratch.2", "f64", 4, 1),
        ("twice", "f32", 4, 1),
    }
    assert {row["variant"] for row in rows if row["repeatable"]} == {"twice"}


@needs_nvcc
@pytest.mark.slow
def test_the_gpu_kernel_file_compiles_and_loads(tmp_path):
    flags = ["--kernel", HERE / "every_option.cu", "--variant", "no_such_variant"]
    assert "Growing-scratch.2" in dotbench(tmp_path, "check", *flags, statuses=[2]).stderr
