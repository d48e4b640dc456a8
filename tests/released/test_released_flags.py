"""Every flag that the release documents is still accepted. Other tests say what each one does."""

import shlex
import shutil

import pytest
from released_support import DATA, HERE, dotbench, report

RUN = "run --device cpu --threads 1 --variant cpu_tuned --rounds 1 --benchmark_min_time=2x"
CHECK = "check --device cpu --threads 1 --variant cpu_tuned"
EXPLAIN = "explain --device cpu --threads 1 --variant cpu_tuned"
# `run` and `explain` share these.
LAYOUTS = [
    "--n 2 --incx 2 --incy -1 --offset 1,2 --decimal point",
    "--shape 2x3,3x2 --order row,col --slice 0:2,0:2 --slice :2,::1",
    "--op gather --index index.txt --index-bits 64 --base 1",
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "x.txt").write_text("1 2 3 4 5 6\n")
    (tmp_path / "index.txt").write_text("6 5 4 3 2 1\n")
    (tmp_path / "runs").mkdir()
    for name in ["old.json.gz", "new.json.gz"]:
        shutil.copy(DATA / name, tmp_path / "runs")
    for file in [DATA / "cases.json", DATA / "h100.json.gz", HERE / "every_option.cpp"]:
        shutil.copy(file, tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "--version",
        "list",
        *(f"{command} --help" for command in ["run", "check", "explain", "list", "tune"]),
        f"{RUN.removeprefix('run')} --suite quick --size 2^10 --all-rows --out out.json",
        f"{RUN} --size 10,1e2,2^7 --type f32,f64,f16,bf16,c64,c128 --cache hot",
        f"{RUN} --size 8 --op dot,dotc,gather,batched,iamax,iamin,gemm --type c64",
        f"{RUN} --size 8 --op batched --batch 2,3",
        f"{RUN} --size 8 --stride 2,-1,0 --cache cold,hot --result-on device --seed 7",
        f"{RUN} --size 8 --incx 2 --incy -3 --offset 1 --launch 4x64 --variant cpu_blocked",
        f"{RUN} --size 64 --data uniform,positive,wide_range,whole_range --cache hot",
        f"{RUN} --size 64 --data ill_conditioned --condition 1e4,1e8 --cache hot",
        f"{RUN} --size 8 --op gather --index-bits 32 --index-order ascending,random --base 0",
        f"{RUN} --size 8 --budget 1.5 --timeout 30 --max-memory 8GiB --kernel every_option.cpp",
        f"{RUN} --size 8 --benchmark_filter=f32 --benchmark_list_tests",
        f"{RUN} --size 8 --benchmark_repetitions=2",
        f"{RUN.replace('=2x', '=0.01s')} --size 8 --benchmark_filter=-f32"
        " --benchmark_format=json --benchmark_context=who=me",
        f"{RUN} --size 8 --benchmark_out=out.json --benchmark_format=console",
        *(f"{RUN} --x x.txt --y x.txt {layout}" for layout in LAYOUTS),
        f"{CHECK} --op dot --type f32 --size 5,2^6 --stride 2 --data positive --seed 7",
        f"{CHECK} --only 'dot/f32/offsets*' --thorough --timeout 30 --budget 1 --max-memory 512M",
        f"{CHECK} --only dot/f32/lengths --variant cpu_blocked --launch 4x64 --result-on device",
        f"{CHECK} --cases cases.json --kernel every_option.cpp --out out.json",
        f"{EXPLAIN} x.txt --op dot --type f32 --got 91 --got 0x1.6cp6 --launch 300x256",
        f"{EXPLAIN} --x x.txt --y x.txt --budget 1 --decimal comma --out out.json",
        *(f"{EXPLAIN} x.txt x.txt {layout}" for layout in LAYOUTS),
    ],
)
def test_dotbench_accepts(folder, line):
    assert dotbench(folder, *shlex.split(line)).stdout


@pytest.mark.parametrize(
    "line",
    [
        "run --device gpu --size 8 --result-on host",
        "run --device 0 --size 8",
        "run --device GPU-1234 --size 8",
        "check --device gpu --variant tuned --sanitize",
        "tune --device 0 --out table.inc",
    ],
)
def test_a_call_for_the_gpu_lacks_nothing_but_one(tmp_path, line):
    done = dotbench(tmp_path, *line.split(), statuses=[2], CUDA_VISIBLE_DEVICES="")
    listed = dotbench(tmp_path, "list", CUDA_VISIBLE_DEVICES="").stdout
    why = listed.split("No usable GPU: ")[1].splitlines()[0]
    assert why in done.stderr or "needs compute-sanitizer" in done.stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--version", 0),
        (
            "render h100.json.gz --out out --variant tuned,cublas --type f64 --label A"
            " --format png,svg,pdf,csv,md --plot time,bandwidth,speedup,stride,crossover"
            " --plot operations,error,error_time,condition,bounds,repeats,launches",
            0,
        ),
        (
            "compare runs/old.json.gz runs/new.json.gz --threshold 5 --strict --ignore 'f64*'"
            " --allow-different-devices --out out",
            1,
        ),
        (
            "history runs --variant slowed --type f32 --case dot --threshold 5 --out out"
            " --format svg",
            0,
        ),
    ],
)
def test_dotbench_report_accepts(folder, line, status):
    done = report(folder, *shlex.split(line), statuses=[status])
    assert done.stdout
    assert "Traceback" not in done.stderr
