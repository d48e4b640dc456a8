"""The exact calls and the searches keep subnormals under nvcc's fast math. This needs no GPU."""

import re
import shutil

import pytest
from setup_support import ROOT, succeed

ARCHITECTURES = succeed("nvcc", "--list-gpu-arch").split() if shutil.which("nvcc") else []


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow
def test_no_instruction_flushes_subnormals(tmp_path, architecture):
    ptx = tmp_path / "kernels.ptx"
    flags = ["-std=c++17", "--use_fast_math", f"-arch={architecture}", "-ptx", "-o", ptx]
    succeed(
        "nvcc", *flags, "-I", ROOT / "kernels/include", ROOT / "tests/setup/fast_math_kernels.cu"
    )

    _, *functions = re.split(r"\.(?:entry|func)\s+(?:\(.*?\)\s*)?", ptx.read_text())
    assert any("reduce_kernel" in function for function in functions)
    flushing = {
        (function.split("(")[0], instruction)
        for function in functions
        for instruction in re.findall(r"\S*\.ftz\S*", function)
    }
    # The one kernel that must flush shows that the flag and the search both work.
    assert flushing == {("flushes", "add.ftz.f32")}
