import os
import re
import shutil

import pytest
from setup_support import ROOT, fetched_library_options, succeed, write_tool


def choose_architectures(folder, nvidia_smi):
    """Asks a stand-in for CUDA 13's nvcc, on a machine whose nvidia-smi runs that script."""
    write_tool(folder, "nvidia-smi", nvidia_smi)
    nvcc = write_tool(folder, "nvcc", "printf 'sm_%s\\n' 75 80 86 90 100 110 103 120")
    script = folder / "choose.cmake"
    script.write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        f'include("{ROOT}/cmake/CudaArchitectures.cmake")\n'
        f'dotbench_choose_architectures("{nvcc}" chosen)\n'
        'message("${chosen}")\n'
    )
    env = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    *messages, chosen = succeed("cmake", "-P", script, env=env).splitlines()
    return messages, chosen


@pytest.mark.parametrize(
    ("nvidia_smi", "chosen"),
    [
        ("echo 9.0", "90"),
        ("printf '%s\\n' 10.0 8.6 10.0", "86;100"),
        ("echo 13.0", "120-virtual"),
        ("echo 'Driver/library version mismatch: 580.1'; exit 18", "75-virtual;90"),
        ("echo '[N/A]'", "75-virtual;90"),
    ],
)
def test_builds_for_every_visible_gpu_or_else_for_a_default(tmp_path, nvidia_smi, chosen):
    assert choose_architectures(tmp_path, nvidia_smi) == ([], chosen)


def test_a_card_that_the_toolkit_dropped_is_named_and_the_others_are_kept(tmp_path):
    (message,), chosen = choose_architectures(tmp_path, "printf '%s\\n' 7.0 8.0")
    assert "no longer supports the sm_70" in message
    assert chosen == "80"


def configure(build, *options, **env):
    command = ["cmake", "-S", ROOT, "-B", build, "-DDOTBENCH_BUILD_TESTS=OFF", *options]
    return succeed(*command, *fetched_library_options(), env=os.environ | env)


@pytest.mark.parametrize(
    ("nvcc", "cause"),
    [(None, "no CUDA toolkit was found"), ("echo release 11.8", "is from CUDA 11")],
)
def test_without_a_usable_toolkit_the_build_is_for_the_cpu_and_says_why(tmp_path, nvcc, cause):
    if nvcc:
        write_tool(tmp_path, "nvcc", nvcc)
    output = configure(tmp_path / "build", CUDACXX=str(tmp_path / "nvcc"))
    assert "building the CPU variants only" in output
    assert cause in output
    assert "DOTBENCH_HAS_CUDA" not in (tmp_path / "build/compile_commands.json").read_text()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.slow
def test_a_build_folder_follows_cudaarchs(tmp_path):
    for architecture in ["80", "86"]:
        configure(tmp_path, CUDAARCHS=architecture)
        commands = (tmp_path / "compile_commands.json").read_text()
        assert set(re.findall(r"arch=compute_(\d+)", commands)) == {architecture}
