"""The exact sums and norms of dotbench/cpu.hpp under other people's compiler flags."""

import math
import shutil
import struct

import pytest
from setup_support import ROOT, succeed

# The sum, asum and norm of each vector in sums_under_flags.cpp.
EXPECTED = [
    (1 + 2**-52, 1 + 2**-52, 1),
    (5, 2**81, math.sqrt(2) * 2**80),
    (1 + 2**-26 + 2**-52, 1 + 2**-26 + 2**-52, 1 + 2**-52),
    (-(2**-149), 7 * 2**-149, 5 * 2**-149),
]
# What each of its seven calls gives for a NaN, and for an infinity, in a short and a long vector,
# and then for a lone -0.
SPECIAL = ["7fc00000", "7f800000", "7ff8000000000000", "7ff0000000000000"] * 2 + ["0", "0"]


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-O2 -march=native -ffp-contract=fast"),
        ("g++", "-O2 -ffast-math"),
        ("clang++", "-O2 -march=native -ffp-contract=fast"),
        ("clang++", "-O2 -fassociative-math -fno-signed-zeros"),
        ("clang++", "-O2 -fno-honor-nans"),
        ("clang++", "-O2 -fno-signed-zeros"),
        ("clang++-19", "-O2 -ffast-math"),
        ("clang++-19", "-O2 -fno-honor-infinities"),
    ],
)
@pytest.mark.slow
def test_exact_sums_and_norms_are_right_under_any_flags(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    source, program = ROOT / "tests/setup/sums_under_flags.cpp", tmp_path / "program"
    succeed(
        compiler,
        "-std=c++17",
        *flags.split(),
        "-I",
        ROOT / "kernels/include",
        source,
        "-o",
        program,
    )
    assert succeed(program).split() == [
        struct.pack(">d", total).hex() for totals in EXPECTED for total in totals
    ] + [bits for bits in SPECIAL for _ in range(7)]
