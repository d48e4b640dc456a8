"""scripts/check_layers.py, on small made-up trees."""

import subprocess
import sys

import pytest
from setup_support import ROOT

LOWER = ["support", "model", "inputs", "judge", "devices", "variants", "engine"]
COMMANDS = ["run", "check", "explain", "reveal", "tune", "with"]
FOLDERS = [*LOWER, *COMMANDS, "cli"]


def check_layers(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()


def test_a_tree_that_depends_one_way_passes(tmp_path):
    files = {
        "bench/CMakeLists.txt": "",
        "bench/support/subprocess.hpp": "#include <fmt/format.h>\n#include <vector>\n",
        "bench/engine/worker.cpp": '#include "support/subprocess.hpp"\n// #include "cli/main.hpp"',
        "bench/variants/ours/tuned.cu": '#include "dotbench/gpu.cuh"\n#include "../table.hpp"\n',
        "bench/variants/table.hpp": "",
        "bench/operations/a.cpp": '#include "judge/rows/a.hpp"\nbool b = gives_rows;',
        "bench/run/a.cpp": "// It does not ask for gives_rows.",
        "kernels/include/dotbench/gpu.cuh": '#include "dotbench/core/view.hpp"\n',
    }
    assert check_layers(tmp_path, files) == (0, [])


def test_of_all_pairs_of_folders_just_those_that_point_up_or_across_fail(tmp_path):
    everything = "".join(f'#include "{folder}/a.hpp"\n' for folder in FOLDERS)
    status, lines = check_layers(tmp_path, {f"bench/{name}/a.hpp": everything for name in FOLDERS})
    assert status == 1
    assert set(lines) == {
        f"bench/{folder}/a.hpp:{line}: {folder}/ may not include {other}/a.hpp"
        for place, folder in enumerate(FOLDERS, start=1)
        for line, other in enumerate(FOLDERS, start=1)
        if line > place or (line < place and {folder, other} <= set(COMMANDS))
    }


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("bench/model/a.cpp", "  #  include <cli/flags.hpp>", "may not include cli/flags.hpp"),
        ("bench/model/deep/a.cuh", '#include "../../cli/flags.hpp"', "may not include cli/flags"),
        ("bench/model/a.cpp", '#include "model/../cli/flags.hpp"', "may not include cli/flags"),
        ("bench/judge/deep/a.cpp", '#include "support/subprocess.hpp"', "judge/ may not include"),
        ("bench/run/a.cpp", '#include "operations/bases.hpp"', "run/ may not include"),
        ("bench/engine/a.cpp", '#include "judge/rows/a.hpp"', "only operations/ may include"),
        ("bench/judge/a.cpp", '#include "judge/statistics/a.hpp"', "only operations/ may include"),
        ("bench/engine/a.cpp", "if (op.gives_rows) {}", "not for gives_rows"),
        ("bench/judge/a.cpp", "dynamic_cast<const Statistic*>(&op);", "not for Statistic"),
        ("bench/check/a.cpp", "if (job.problem->pattern) {}", "not for ->pattern"),
        ("bench/loose.hpp", "", "lies in none of the folders"),
        ("bench/runner/a.cpp", "", "lies in none of the folders"),
        ("kernels/include/a.hpp", '#include "support/text.hpp"', "kernels/ may not include"),
        ("kernels/a.cu", '#include "../bench/cli/flags.hpp"', "kernels/ may not include"),
    ],
)
def test_a_breach_is_named_with_its_file(tmp_path, file, text, words):
    status, (line,) = check_layers(tmp_path, {"bench/cli/flags.hpp": "", file: text})
    assert status == 1
    assert line.startswith(f"{file}:")
    assert words in line


@pytest.mark.parametrize(
    ("text", "knows"),
    [
        ("if (op == Op::nrm2) {}", True),
        ('const char* help = "// sum or nrm2";', True),
        ('if (c == \'"\' && name == "nrm2") {}', True),
        ("enum class Op { dot, nrm2 };", True),
        ("// Op::nrm2", False),
        ("Op::nrm2_other", False),
    ],
)
def test_a_sixth_file_may_not_know_of_an_operation(tmp_path, text, knows):
    files = {
        f"bench/{folder}/{i}.cpp": "Op::nrm2" for folder in ("run", "variants") for i in range(5)
    }
    status, lines = check_layers(tmp_path, {**files, "bench/cli/a.cpp": text})
    assert status == knows
    assert [line.split(",")[0] for line in lines] == ["6 files know of the operation nrm2"] * knows


def test_a_tree_without_bench_is_no_pass(tmp_path):
    assert check_layers(tmp_path, {}) == (2, [])
