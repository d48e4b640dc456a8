"""One wheel, built from a git URL and installed, serves all these tests.

It is for the CPU, which builds soonest. DOTBENCH_TEST_WHEEL_CUDA=ON makes it a CUDA wheel, and the
tests then need a GPU. Nothing is downloaded: the new environment borrows this one's packages.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest
from setup_support import (
    ROOT,
    copy_as_repository,
    fetched_library_options,
    git,
    run_consumer,
    succeed,
)

CUDA = os.environ.get("DOTBENCH_TEST_WHEEL_CUDA", "OFF")
DEVICE = "gpu" if CUDA == "ON" else "cpu"
KERNEL, VARIANT = {"gpu": ("my_dot.cu", "my_dot"), "cpu": ("my_dot.cpp", "my_cpu_dot")}[DEVICE]
PIP_OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]

# Either mark keeps these tests in one process, which builds the wheel once.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("git"), reason="needs git"),
    pytest.mark.optional_gpu if CUDA == "ON" else pytest.mark.xdist_group("wheel"),
]


class Environment:
    """A new virtual environment, and an empty folder to work in."""

    def __init__(self, folder):
        self.prefix = folder / "venv"
        self.cwd = folder / "work"
        self.cwd.mkdir()
        venv.create(self.prefix, symlinks=True)
        borrowed = [path for path in sys.path if Path(path).name.endswith("-packages")]
        (packages,) = self.prefix.glob("lib/python*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(borrowed))

    def run(self, command, *arguments):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return succeed(self.prefix / "bin" / command, *arguments, cwd=self.cwd, env=env)

    def install(self, *arguments):
        self.run("python", "-m", "pip", "install", "--ignore-installed", *PIP_OFFLINE, *arguments)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = copy_as_repository(folder / "source")
    options = [f"-DDOTBENCH_CUDA={CUDA}", *fetched_library_options()]
    settings = [
        f"--config-settings=cmake.args={';'.join(options)}",
        "--config-settings=build-dir=build",
    ]
    build = ["wheel", *PIP_OFFLINE, *settings, "--wheel-dir", folder, f"git+{source.as_uri()}"]
    # pip clones into a new temporary folder. From its build/, ccache sees the same paths. It
    # also needs the same name for the compiler, where scikit-build-core would choose Python's.
    env = {"CXX": "c++"} | os.environ | {"CCACHE_BASEDIR": tempfile.gettempdir()}
    succeed(sys.executable, "-m", "pip", *build, env=env)

    environment = Environment(folder)
    environment.commit = git(source, "rev-parse", "--short=12", "HEAD")
    shutil.rmtree(source)
    environment.install(*folder.glob("*.whl"))
    return environment


def run_suite(installed, *flags):
    selection = ["--suite", "quick", "--device", DEVICE, "--size", "2^10,2^12", "--rounds", "1"]
    installed.run("dotbench", "run", *selection, *flags, "--out", "results.json")
    return json.loads((installed.cwd / "results.json").read_text())


def test_both_commands_state_the_version_of_the_wheel(installed):
    (wheel,) = installed.prefix.parent.glob("*.whl")
    version = wheel.name.split("-")[1]
    assert installed.run("dotbench", "--version").split()[:2] == ["dotbench", version]
    assert installed.run("dotbench-report", "--version").split() == ["dotbench-report", version]


def test_runs_a_suite_and_draws_its_report(installed):
    results = run_suite(installed)
    assert results["context"]["commit"] == installed.commit
    assert DEVICE in {row["device"] for row in results["benchmarks"]}
    installed.run("dotbench-report", "render", "results.json", "--out", "report")
    assert "tuned" in (installed.cwd / "report/report.html").read_text()
    assert list(installed.cwd.glob("report/*.png"))


def test_builds_and_times_a_users_kernel(installed):
    shutil.copy(ROOT / "examples" / KERNEL, installed.cwd)
    results = run_suite(installed, "--kernel", KERNEL)
    assert VARIANT in {row["variant"] for row in results["benchmarks"]}


def test_ranks_a_python_kernel_and_checks_a_result(installed):
    code = "import dotbench, numpy\ndotbench.kernel(name='mine')(numpy.dot)"
    (installed.cwd / "mine.py").write_text(code)
    installed.run("dotbench", "check", "--kernel", "mine.py", "--only", "*/lengths")
    code = "import dotbench; print(dotbench.explain([1.0, 2.0], [3.0, 4.0], got=11).verdict)"
    assert installed.run("python", "-c", code) == "exact\n"


def test_cmake_finds_the_library_in_the_environment(installed, tmp_path):
    search = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
    assert run_consumer("find_package", tmp_path, search) == "6\n"
    assert run_consumer("c", tmp_path / "c", search) == "6\n"


def test_with_serves_a_programs_blas(installed):
    sources = ROOT / "tests/drop_in"
    blas, caller = installed.cwd / "libblas.so", installed.cwd / "caller"
    succeed("cc", "-shared", "-fPIC", sources / "small_blas.c", "-o", blas)
    succeed("cc", sources / "blas_caller.c", blas, "-o", caller)
    assert installed.run("dotbench", "with", "--exact", "--", caller).startswith("6 6 6-6i 3\n")


def test_the_package_sums_an_array_and_has_its_type_hints(installed):
    code = "import dotbench, numpy; print(dotbench.exact_sum(numpy.array([1e30, 6, -1e30])))"
    assert installed.run("python", "-c", code) == "6.0\n"
    assert list(installed.prefix.glob("lib/*/site-packages/dotbench/py.typed"))


@pytest.mark.skipif(CUDA == "ON", reason="needs the wheel for the CPU")
def test_without_cuda_a_call_for_the_gpu_says_so(installed, tmp_path):
    run_consumer("c", tmp_path, f"-DCMAKE_PREFIX_PATH={installed.prefix}")
    done = subprocess.run([tmp_path / "consumer", "gpu"], capture_output=True, text=True)
    assert done.returncode == 2  # DOTBENCH_NO_CUDA
    assert "built without CUDA" in done.stderr


def test_the_report_command_installs_from_a_git_url_without_a_build(tmp_path):
    source = copy_as_repository(tmp_path / "source")
    environment = Environment(tmp_path)
    environment.install("--config-settings=wheel.cmake=false", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    assert "compare" in environment.run("dotbench-report", "--help")
    assert not (environment.prefix / "bin/dotbench").exists()
    code = "try: import dotbench\nexcept ImportError as error: print(error)"
    assert "no compiled module" in environment.run("python", "-c", code)
