"""dotbench/cpu.hpp in other people's builds: under their flags, and under MPI."""

import math
import os
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
from check_support import INCLUDE, ROOT


def build(folder, compiler, source, flags):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program = folder / "program"
    command = [compiler, "-std=c++17", *flags.split(), f"-I{INCLUDE}", source, "-o", program]
    subprocess.run(command, check=True)
    return program


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-O0"),
        # As on a processor without AVX-512, and on one without AVX2 either.
        ("g++", "-O2 -D__builtin_cpu_supports(x)=(x[3]!='5'&&__builtin_cpu_supports(x))"),
        ("g++", "-O2 -D__builtin_cpu_supports(x)=0"),
        ("g++", "-O2 -march=native -ffp-contract=fast -fopenmp"),
        ("g++", "-O2 -ffast-math -fopenmp"),
        ("g++", "-O2 -fassociative-math -fno-signed-zeros -fno-trapping-math"),
        ("clang++", "-O2 -march=native -ffp-contract=fast"),
        ("clang++", "-O2 -ffast-math"),
        ("clang++", "-O2 -fassociative-math -fno-signed-zeros"),
        ("clang++", "-O2 -fno-honor-nans"),
    ],
)
@pytest.mark.slow
def test_exact_dot_is_right_under_any_flags_and_state(tmp_path, compiler, flags):
    program = build(tmp_path, compiler, ROOT / "tests/cli/exact_under_flags.cpp", flags)
    done = subprocess.run([program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.skipif(
    not {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()), reason="needs AVX2"
)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.slow
def test_no_loop_calls_the_c_library_for_each_term(tmp_path, compiler):
    flags = "-O2 -Wl,--wrap=fma,--wrap=fmaf"
    program = build(tmp_path, compiler, ROOT / "tests/cli/count_fma_calls.cpp", flags)
    assert subprocess.check_output([program], text=True) == ""


@pytest.mark.skipif(not shutil.which("mpiexec"), reason="needs mpiexec")
@pytest.mark.slow
def test_any_number_of_mpi_ranks_prints_the_same_bits(tmp_path):
    def element(i, step):
        return Fraction(math.ldexp((i * step % 2001 - 1000) / 7, i % 41))

    exact = float(sum(element(i, 7919) * element(i, 104729) for i in range(100003)))
    program = build(tmp_path, "mpicxx", ROOT / "examples/mpi_dot.cpp", "-O1")
    # Open MPI asks for these in a small container. MPICH ignores them.
    permissions = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    plain = set()
    for ranks in range(1, 5):
        command = ["mpiexec", "-n", str(ranks), program]
        output = subprocess.check_output(
            command, env=os.environ | permissions, text=True, timeout=120
        )
        printed = dict(line.split() for line in output.splitlines())
        assert float.fromhex(printed["exact"]) == exact
        plain.add(printed["plain"])
    assert len(plain) > 1, "the example's data should be able to tell the two apart"

    # Such a rank has no fast pass. The second flag keeps the example's data as they are.
    (folder := tmp_path / "fast_math").mkdir()
    flags = "-O1 -ffast-math -fno-reciprocal-math"
    other = build(folder, "mpicxx", ROOT / "examples/mpi_dot.cpp", flags)
    command = ["mpiexec", "-n", "1", other, ":", "-n", "2", program]
    output = subprocess.check_output(command, env=os.environ | permissions, text=True, timeout=120)
    assert float.fromhex(output.split()[1]) == exact
