"""examples/cg: its bits on any ranks and devices, and the files that it reads."""

import gzip
import lzma
import math
import os
import random
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[2] / "build/dotbench")).parent
CG = BUILD / "examples/cg"
# Open MPI asks for these in a small container. MPICH ignores them.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
HEADER = "%%MatrixMarket matrix coordinate real symmetric\n"
SMALL = HEADER + "3 3 5\n1 1 4\n2 1 -1.5\n2 2 5\n3 2 0.25\n3 3 6\n"

pytestmark = pytest.mark.skipif(not CG.is_file(), reason="the solver needs MPI")


def launch(command):
    return subprocess.run(
        command, env=os.environ | ENVIRONMENT, capture_output=True, text=True, timeout=120
    )


def run(*arguments, devices=("cpu",), last_rank=()):
    """One rank for each of `devices`. The last also gets the arguments in `last_rank`."""
    command = ["mpiexec"]
    for device in devices:
        command += ["-n", "1", CG, "--device", device, *map(str, arguments), ":"]
    command[-1:-1] = map(str, last_rank)
    return launch(command[:-1])


def solve(*arguments, devices=("cpu",)):
    done = run(*arguments, devices=devices)
    assert done.returncode == 0, done.stderr
    return dict(line.split() for line in done.stdout.splitlines())


def read_solution(path):
    return [float(line) for line in path.read_text().splitlines()[2:]]


def save(path, rows):
    """Both triangles, in a random order."""
    lines = [f"{i + 1} {j + 1} {a!r}\n" for i, row in enumerate(rows) for j, a in row.items()]
    random.Random(1).shuffle(lines)
    header = HEADER.replace("symmetric", "general")
    path.write_text(f"{header}{len(rows)} {len(rows)} {len(lines)}\n" + "".join(lines))
    return path


def poisson(side):
    def row(i, j):
        near = [(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)]
        inside = {a * side + b: -1.0 for a, b in near if 0 <= a < side and 0 <= b < side}
        return inside | {i * side + j: 4.0}

    return [row(i, j) for i in range(side) for j in range(side)]


def springs(size):
    """A random network, whose stiffnesses span three decades."""
    generator = random.Random(2)
    rows = [{i: generator.uniform(0.01, 1)} for i in range(size)]
    for i in range(1, size):
        for j in {generator.randrange(i), i - 1}:
            stiffness = 10 ** generator.uniform(0, 3)
            rows[i][j] = rows[j][i] = -stiffness
            rows[i][i] += stiffness
            rows[j][j] += stiffness
    return rows


def solve_in_fractions(rows, tolerance=1e-10):
    """The solver's arithmetic, with each fused multiply-add and each dot rounded once."""

    def fma(a, b, c):
        return float(Fraction(a) * Fraction(b) + Fraction(c))

    def dot(u, v):
        return float(sum(Fraction(a) * Fraction(b) for a, b in zip(u, v, strict=True)))

    def axpy(a, u, v):
        return [fma(a, b, c) for b, c in zip(u, v, strict=True)]

    def row_times(row, v):
        total = 0.0
        for j in sorted(row):
            total = fma(row[j], v[j], total)
        return total

    n = len(rows)
    x, r, p, rr, iterations = [0.0] * n, [1.0] * n, [1.0] * n, float(n), 0
    while rr > tolerance * tolerance * n:
        q = [row_times(row, p) for row in rows]
        alpha = rr / dot(p, q)
        x, r = axpy(alpha, p, x), axpy(-alpha, q, r)
        old, rr = rr, dot(r, r)
        p = axpy(rr / old, p, r)
        iterations += 1
    return iterations, x


@pytest.mark.parametrize("dots", ["exact_dot", "fused_exact"])
def test_exact_dots_give_the_bits_of_the_same_steps_in_fractions(tmp_path, dots):
    rows = springs(24)
    iterations, x = solve_in_fractions(rows)
    assert iterations > len(rows), "rounding should matter to this matrix"
    matrix = save(tmp_path / "a.mtx", rows)
    for ranks in [1, 3]:
        out = tmp_path / f"{ranks}.mtx"
        printed = solve(matrix, "--dots", dots, "--out", out, devices=["cpu"] * ranks)
        assert int(printed["iterations"]) == iterations
        assert read_solution(out) == x


@pytest.mark.parametrize("dots", ["dot", "fused"])
def test_plain_dots_solve_the_system_but_drift_with_the_ranks(tmp_path, dots):
    rows = springs(24)
    matrix = save(tmp_path / "a.mtx", rows)
    solutions = []
    for ranks in [1, 2]:
        solve(matrix, "--dots", dots, "--out", tmp_path / "x.mtx", devices=["cpu"] * ranks)
        x = read_solution(tmp_path / "x.mtx")
        assert [sum(a * x[j] for j, a in row.items()) for row in rows] == pytest.approx([1] * 24)
        solutions.append(x)
    assert solutions[0] != solutions[1]


def test_shuffled_elements_change_no_bit_if_the_sums_are_exact(tmp_path):
    for problem in [("--membrane", 12), (save(tmp_path / "a.mtx", springs(24)),)]:
        first = solve(*problem, "--shuffle", 1)
        assert float(first["true_residual"]) < 1e-9
        assert solve(*problem, "--shuffle", 2, devices=["cpu"] * 3) == first
        plain = [solve(*problem, "--shuffle", seed, "--dots", "dot") for seed in (1, 2)]
        assert plain[0]["solution"] != plain[1]["solution"]


def test_assembling_a_file_solves_the_same_system(tmp_path):
    rows = springs(24)
    solve(save(tmp_path / "a.mtx", rows), "--shuffle", 1, "--out", tmp_path / "x.mtx")
    x = read_solution(tmp_path / "x.mtx")
    assert [sum(a * x[j] for j, a in row.items()) for row in rows] == pytest.approx([1] * 24)


@pytest.mark.gpu
def test_shuffled_elements_give_the_same_bits_on_the_gpu():
    on_cpu = solve("--membrane", 150)
    assert solve("--membrane", 150, "--shuffle", 1, devices=["gpu"]) == on_cpu
    assert solve("--membrane", 150, "--shuffle", 2, devices=["cpu", "gpu"]) == on_cpu


def test_the_grid_is_the_matrix_that_it_stands_for(tmp_path):
    assert solve("--poisson", 13) == solve(save(tmp_path / "a.mtx", poisson(13)))


def test_the_true_residual_is_that_of_x_and_not_of_the_recurrence(tmp_path):
    hilbert = [{j: 1 / (i + j + 1) for j in range(12)} for i in range(12)]
    out = tmp_path / "x.mtx"
    printed = solve(save(tmp_path / "a.mtx", hilbert), "--tolerance", 1e-14, "--out", out)
    x = list(map(Fraction, read_solution(out)))
    r = [1 - sum(Fraction(a) * x[j] for j, a in row.items()) for row in hilbert]
    assert float(printed["residual"]) <= 1e-14
    assert float(printed["true_residual"]) == pytest.approx(math.hypot(*r) / 12**0.5, rel=0.2)


@pytest.mark.parametrize(
    ("flag", "value", "named"),
    [
        ("--tolerance", 1e-3, "--tolerance"),
        ("--iterations", 2, "--iterations"),
        ("--dots", "dot", "--dots"),
        ("--poisson", 21, "the matrix"),
        ("--out", os.devnull, "--out"),
        ("--help", "-h", "--help"),
    ],
)
def test_ranks_with_different_flags_are_refused_and_do_not_hang(flag, value, named):
    done = run("--poisson", 20, devices=["cpu"] * 2, last_rank=[flag, value])
    assert (done.returncode, done.stdout) == (2, "")
    assert f"the ranks differ in {named}." in done.stderr


def test_ranks_that_read_different_matrices_are_refused(tmp_path):
    command = ["mpiexec"]
    for name, text in [("a.mtx", SMALL), ("b.mtx", SMALL.replace("3 3 6", "3 3 7"))]:
        (tmp_path / name).write_text(text)
        command += ["-n", "1", CG, tmp_path / name, ":"]
    done = launch(command[:-1])
    assert (done.returncode, done.stdout) == (2, "")
    assert "the ranks differ in the matrix" in done.stderr


def test_an_output_folder_that_is_missing_is_named_before_the_work(tmp_path):
    done = run("--poisson", 3, "--out", tmp_path / "missing/x.mtx")
    assert (done.returncode, done.stdout) == (2, "")
    assert "x.mtx: No such file" in done.stderr


def test_ranks_may_have_no_rows():
    assert solve("--poisson", 1, devices=["cpu"] * 3) == solve("--poisson", 1)


@pytest.mark.gpu
def test_exact_dots_give_the_same_bits_on_the_gpu_and_on_mixed_ranks(tmp_path):
    matrix = save(tmp_path / "a.mtx", springs(300))
    assert solve(matrix, devices=["gpu"]) == solve(matrix)
    assert solve(matrix, "--dots", "exact_dot", devices=["gpu", "cpu", "gpu"]) == solve(matrix)
    on_cpu = solve("--poisson", 300)
    assert solve("--poisson", 300, devices=["gpu"]) == on_cpu
    assert solve("--poisson", 300, "--dots", "exact_dot", devices=["gpu"]) == on_cpu
    assert solve("--poisson", 300, devices=["cpu", "gpu", "cpu"]) == on_cpu


@pytest.mark.gpu
@pytest.mark.parametrize("dots", ["cublas", "dot", "fused", "atomics"])
def test_plain_dots_on_the_gpu_solve_the_system(tmp_path, dots):
    solve("--poisson", 90, "--dots", dots, "--out", tmp_path / "x.mtx", devices=["gpu"])
    x = read_solution(tmp_path / "x.mtx")
    products = [sum(a * x[j] for j, a in row.items()) for row in poisson(90)]
    assert products == pytest.approx([1] * len(x))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        SMALL.replace("\n", "\r\r\n"),
        SMALL.upper().replace(" ", " \t").rstrip(),
        SMALL.replace("\n", "\n\n% é\n  "),
        HEADER + "3 3 5\n3 3 +6.\n2 3 .25\n1 2 -0.15D+01\n2 2 5e0\n1.0 1.0 4\n",
    ],
)
def test_other_spellings_of_a_file_give_the_same_result(tmp_path, text):
    (tmp_path / "clean.mtx").write_text(SMALL)
    (tmp_path / "other.mtx").write_bytes(text.encode())
    assert solve(tmp_path / "other.mtx") == solve(tmp_path / "clean.mtx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (gzip.compress(SMALL.encode(), mtime=0), "compressed"),
        (SMALL.encode("utf-16"), "UTF-16"),
        (SMALL.replace("\n", "\r"), "carriage return"),
        pytest.param(HEADER[:-1] + "\r1 1 4" * 20_000, "carriage return", id="long with CR"),
        ("% Made by a finite element code\r\n" + SMALL, ":1: '% Made by a finite element code"),
        pytest.param(lzma.compress(SMALL.encode()), "unpack it first", id="xz"),
        (SMALL.removeprefix(HEADER), ":1: '3 3 5' is not a header"),
        (SMALL.replace("coordinate", "array"), "says 'array'"),
        (SMALL.replace("real", "pattern"), "says 'pattern'"),
        (SMALL.replace("symmetric", "skew-symmetric"), "says 'skew-symmetric'"),
        (SMALL.replace("symmetric", "general"), ":4: the matrix is not symmetric"),
        (SMALL.replace("3 3 5", "3 4 5"), ":2: the matrix is not square"),
        (SMALL.replace("3 3 5", "3 3 6"), "ends after 5 of the 6"),
        (SMALL.replace("3 3 5", "3 3 4"), ":7: the file has more than the 4"),
        (SMALL.replace("3 3 5", "3 3 99999999999"), "from 0 to 1000000000"),
        (SMALL.replace("3 3 5", "999999999 999999999 999999999"), "ends after 5"),
        (SMALL.replace("1 1 4", "0 0 4"), ":3: the row is '0'"),
        (SMALL.replace("-1.5", "-1,5"), ":4: '-1,5' is not a finite number"),
        (SMALL.replace("-1.5", "nan"), "'nan' is not a finite number"),
        (SMALL.replace("-1.5", "1e999"), "'1e999' is not a finite number"),
        (SMALL.replace("-1.5", "\x1b[2J"), "'?[2j' is not"),
        (SMALL.replace("-1.5", "1 0"), ":4: expected three numbers"),
        (SMALL.replace("3 2 0.25", "1 2 -1.5"), ":6: entry (1, 2) was already given on line 4"),
        (SMALL.replace("2 2 5", "3 1 5"), "entry (2, 2) is missing"),
        (SMALL.replace("-1.5", "-50"), "iteration 1 broke down"),
        pytest.param(HEADER + "%" * 70_000, ":2: the line has more than", id="long line"),
    ],
)
def test_a_file_that_cannot_be_solved_is_refused_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "a.mtx"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    done = run(path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either --poisson"),
        (["--poisson", 3, "--membrane", 3], "either --poisson"),
        (["--poisson", 3, "--shuffle", 1], "no elements for --shuffle"),
        (["--poisson", "1.5"], "--poisson takes a whole number"),
        (["--poisson", 3, "--tolerance", "nan"], "--tolerance takes a number"),
        (["--poisson", 3, "--dots", "cublas"], "need --device gpu"),
        (["--poisson", 3, "--out", "/dev/full"], "No space left"),
        (["--poisson", 3, "--out="], "--out takes a file's name"),
        (["--poisson", 3, "--devise", "gpu"], "at '--devise'"),
        (["-side", 3], "at '-side'"),
        (["missing.mtx"], "missing.mtx: No such file"),
    ],
)
def test_a_mistake_is_named_once_and_ends_every_rank(arguments, cause):
    done = run(*arguments, devices=["cpu"] * 2)
    assert done.returncode == 2
    assert done.stderr.count(cause) == 1


@pytest.mark.parametrize("flag", ["--poisson=3", "--help"])
def test_output_that_cannot_be_written_gives_2(flag):
    done = launch(["sh", "-c", '"$@" >/dev/full', "sh", CG, flag])
    assert (done.returncode, "cannot write the output" in done.stderr) == (2, True)


def test_the_header_that_scipy_writes_for_unsigned_integers_is_read(tmp_path):
    (path := tmp_path / "a.mtx").write_text(
        HEADER.replace("real", "unsigned-integer") + "1 1 1\n1 1 4\n"
    )
    assert solve(path) == solve("--poisson", 1)


def test_the_matrix_is_never_overwritten(tmp_path):
    (path := tmp_path / "a.mtx").write_text(SMALL)
    assert run(path, "--out", path).returncode == 2
    assert path.read_text() == SMALL


def test_running_out_of_iterations_is_reported():
    done = run("--poisson", 20, "--iterations", 5)
    assert done.returncode == 1
    assert done.stdout.startswith("iterations 5\n")
