"""A checkout with the real scripts around a stand-in program, so that their tests take moments."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from setup_support import ROOT, write_tool

STAND_IN_SOURCES = Path(__file__).with_name("stand_in_project")
STYLES = "plots/dotbench_report/built_in.json"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


class Checkout:
    """The scripts run from `cwd`, as a user who is not root, and can reach no package index."""

    def __init__(self, folder):
        self.root = folder / "a user's checkout"
        self.cwd = folder / "elsewhere"
        self.tools = folder / "tools"
        self.log = folder / "calls.jsonl"
        self.cwd.mkdir()
        shutil.copytree(STAND_IN_SOURCES, self.root)
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for name in ["run_bench.sh", "run_tests.sh", ".gitignore"]:
            shutil.copy(ROOT / name, self.root)
        shutil.copy(ROOT / STYLES, self.root / STYLES)
        self.require_python_packages([])
        self.set_edition("first")
        self.add_tool("id", "echo 1000")
        self.add_tool("apt-get", "exit 100")
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("CMAKE_", "PYTEST_"))},
            "PATH": f"{self.tools}:{os.environ['PATH']}",
            "PYTHON": sys.executable,
            "PIP_NO_INDEX": "1",
            "STAND_IN_LOG": str(self.log),
            "STAND_IN_REAL_PACKAGE": str(ROOT / "plots/dotbench_report"),
        }

    def require_python_packages(self, requirements):
        groups = 'python = []\ntest = []\nparallel = ["pytest-xdist>=3"]\n'
        (self.root / "pyproject.toml").write_text(f"dependencies = {requirements}\n{groups}")

    def set_edition(self, edition):
        """Changes the program's source: it logs this word when it runs."""
        source = (STAND_IN_SOURCES / "program.py").read_text().replace("@EDITION@", edition)
        (self.root / "program.py").write_text(f"#!{sys.executable}\n{source}")
        (self.root / "program.py").chmod(0o755)

    def add_tool(self, name, script):
        write_tool(self.tools, name, script)

    def start(self, *arguments, script="run_bench.sh", **env):
        return subprocess.Popen(
            [self.root / script, *arguments],
            cwd=self.cwd,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, status=0, **options):
        """Runs a script, expects that status, and returns what it printed."""
        process = self.start(*arguments, **options)
        output = process.communicate(timeout=300)[0]
        assert process.returncode == status, output
        return output

    def parts(self, build="build"):
        """What CMake was last asked to build."""
        cache = (self.root / build / "CMakeCache.txt").read_text()
        return set(re.search("^DOTBENCH_PARTS:.*=(.*)", cache, re.MULTILINE)[1].split(";"))

    def calls(self, who):
        """What the stand-in "program" or "report" was called with, oldest first."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [call for call in map(json.loads, lines) if call["who"] == who]
