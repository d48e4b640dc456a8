import os
import re
import shlex
import shutil
import subprocess

import pytest
from setup_support import BINARY, ROOT, copy_as_repository, git, run_consumer, succeed

INCLUDE = ROOT / "kernels/include"
FILES = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.*"))
C_HEADER, C_LIBRARY = "dotbench/dotbench.h", BINARY.with_name("libdotbench.so")
HEADERS = [name for name in FILES if not name.endswith(".inc")]

needs_fortran = pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
needs_pkg_config = pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")


@pytest.fixture
def find_library(tmp_path):
    """The CMake option that finds the library, which was installed alone and then moved."""
    succeed("cmake", "-S", ROOT, "-B", tmp_path / "build", "-DDOTBENCH_BUILD_BENCH=OFF")
    succeed("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    prefix = (tmp_path / "prefix").rename(tmp_path / "moved prefix")
    return f"-DCMAKE_PREFIX_PATH={prefix}"


def test_a_project_uses_the_installed_library(tmp_path, find_library):
    assert run_consumer("find_package", tmp_path / "app", find_library) == "6\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.optional_gpu
@pytest.mark.slow
def test_a_cuda_project_uses_the_installed_library(tmp_path, find_library):
    output = run_consumer("cuda", tmp_path / "app", find_library)
    if output == "no GPU\n":
        pytest.skip("it compiled and linked, but needs a GPU to run")
    assert output == "6\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize(
    ("languages", "source"), [("CUDA", ""), ("CXX;CUDA", ""), ("CXX;CUDA", ROOT)]
)
@pytest.mark.slow
def test_a_cpu_call_in_a_cu_file_has_its_threads(tmp_path, find_library, languages, source):
    options = [find_library, f"-DLANGUAGES={languages}", f"-DDOTBENCH_SOURCE={source}"]
    assert run_consumer("threads", tmp_path / "app", *options) == "500000 on 3 threads\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_fetch_content_builds_nothing_of_the_benchmark_and_leaves_the_build_type(tmp_path):
    source = copy_as_repository(tmp_path / "source")
    pin = [f"-DDOTBENCH_REPOSITORY={source}", f"-DDOTBENCH_TAG={git(source, 'rev-parse', 'HEAD')}"]
    app = tmp_path / "app"
    assert run_consumer("fetch_content", app, *pin) == "6\n"
    assert [path.name for path in app.glob("_deps/*-src")] == ["dotbench-src"]
    assert not (app / "_deps/dotbench-build/bench").exists()
    assert not (app / "_deps/dotbench-build/kernels/c").exists()
    assert "CMAKE_BUILD_TYPE:STRING=Release" not in (app / "CMakeCache.txt").read_text()


def test_the_installed_program_starts_and_has_its_headers(tmp_path):
    succeed("cmake", "--install", BINARY.parent, "--prefix", tmp_path)
    assert succeed(tmp_path / "bin/dotbench", "--version") == succeed(BINARY, "--version")
    assert all((tmp_path / "include" / name).exists() for name in FILES)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bin", "include", "lib", "share"]


@pytest.fixture
def prefix(tmp_path):
    """Where everything was moved to after it was installed."""
    succeed("cmake", "--install", BINARY.parent, "--prefix", tmp_path / "prefix")
    return (tmp_path / "prefix").rename(tmp_path / "moved prefix")


@pytest.mark.parametrize("language", ["c", pytest.param("fortran", marks=needs_fortran)])
def test_a_c_or_fortran_project_uses_the_installed_library(tmp_path, prefix, language):
    assert run_consumer(language, tmp_path / "app", f"-DCMAKE_PREFIX_PATH={prefix}") == "6\n"


def build_with_pkg_config(prefix, compiler, source, *flags):
    env = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}

    def ask(*question):
        return shlex.split(succeed("pkg-config", *question, "dotbench", env=env))

    module = ask("--variable=fortran_module") if compiler == "gfortran" else []
    sources = [*module, ROOT / "tests/setup/consumer" / source]
    search = f"-Wl,-rpath,{ask('--variable=libdir')[0]}"
    succeed(compiler, *flags, *sources, *ask("--cflags", "--libs"), search, cwd=prefix)
    return prefix / "a.out"


@needs_pkg_config
def test_pkg_config_builds_a_c_program(prefix):
    assert succeed(build_with_pkg_config(prefix, "cc", "c/main.c")) == "6\n"


@needs_pkg_config
@needs_fortran
@pytest.mark.parametrize("flag", ["-O2", "-fdefault-integer-8"])
def test_pkg_config_builds_a_fortran_program_that_a_failure_stops(prefix, flag):
    program = build_with_pkg_config(prefix, "gfortran", "fortran/main.f90", flag)
    assert succeed(program) == "6\n"
    failed = subprocess.run([program, "fail"], capture_output=True, text=True)
    assert (failed.returncode, "dotbench: x has " in failed.stderr) == (1, True)


def test_the_fortran_module_has_the_numbers_of_the_header():
    def numbers(path):
        return set(re.findall(r"DOTBENCH_\w+ = -?\d+", path.read_text()))

    module = numbers(ROOT / "kernels/fortran/dotbench.f90")
    assert len(module) > 20
    assert module <= numbers(INCLUDE / C_HEADER)


def test_the_c_library_exports_only_what_its_header_declares():
    declared = re.findall(r"^\w.* (dotbench_\w+)\(", (INCLUDE / C_HEADER).read_text(), re.MULTILINE)
    exported = succeed("nm", "--dynamic", "--defined-only", "--just-symbols", C_LIBRARY)
    private = [f"dotbench_detail_{name}" for name in ("blas", "cublas", "reduce")]
    assert sorted(exported.split()) == sorted([*declared, *private])


def test_the_c_library_needs_nothing_of_cuda_to_load():
    assert "libcu" not in succeed("ldd", C_LIBRARY)


def test_the_program_needs_no_driver_to_start():
    libraries = succeed("ldd", BINARY)
    assert "libcuda.so" not in libraries
    assert "libnvidia-ml" not in libraries


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.slow
def test_a_header_compiles_alone_twice_and_without_warnings(tmp_path, header):
    if header.endswith(".cuh"):
        if not shutil.which("nvcc"):
            pytest.skip("needs nvcc")
        source = tmp_path / "alone.cu"
        command = ["nvcc", "-c", "--Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
    else:
        source = tmp_path / "alone.cpp"
        command = [*os.environ.get("CXX", "c++").split(), "-fsyntax-only"]
        command += ["-Wall", "-Wextra", "-Werror"]
    if header == "dotbench/mpi.hpp":
        if not shutil.which("mpicxx"):
            pytest.skip("needs MPI")
        command = ["mpicxx", "-DOMPI_SKIP_MPICXX", "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
    source.write_text(f"#include <{header}>\n" * 2)
    succeed(*command, "-std=c++17", "-I", INCLUDE, source, cwd=tmp_path)
