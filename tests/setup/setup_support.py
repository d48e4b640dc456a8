"""What the tests of the scripts and of the installation share."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_everything(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "A commit")


def succeed(*command, **options):
    """Runs a command that must succeed, and returns what it printed."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def write_tool(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


def fetched_library_options():
    """CMake options that reuse what the build under test downloaded, so that no test needs to."""
    return [
        f"-DFETCHCONTENT_SOURCE_DIR_{source.name.removesuffix('-src').upper()}={source}"
        for source in BINARY.parent.glob("_deps/*-src")
    ]


def copy_as_repository(folder):
    """A git repository of the sources as they are now, with or without uncommitted work."""
    for name in ["bench", "cmake", "kernels", "plots", "python"]:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"]:
        shutil.copy(ROOT / name, folder)
    commit_everything(folder)
    return folder


def run_consumer(kind, build, *options):
    """Builds and runs a project under consumer/, which is denied the benchmark's dependencies."""
    packages = ["benchmark", "CLI11", "nlohmann_json", "fmt", "GTest", "CUDAToolkit"]
    denied = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]
    succeed("cmake", "-S", ROOT / "tests/setup/consumer" / kind, "-B", build, *denied, *options)
    succeed("cmake", "--build", build)
    return succeed(build / "consumer")
