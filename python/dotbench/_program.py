"""Runs the dotbench program that was built or installed with this package."""

import importlib.metadata
import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any


@cache
def program() -> Path:
    beside_the_build = Path(__file__).parents[2] / "dotbench"
    if beside_the_build.is_file():
        return beside_the_build
    for file in importlib.metadata.files("dotbench") or []:
        if file.name == "dotbench":
            return Path(str(file.locate()))
    raise RuntimeError("the dotbench program was not installed with this package")


def run(
    arguments: list[str],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    descriptors: Sequence[int] = (),
) -> tuple[str, dict[str, Any]]:
    """What a command prints, and the JSON that it writes there. Raises ValueError if it refuses."""
    done = subprocess.run(
        [program(), *arguments, "--out", folder / "out.json"],
        env=environment,
        pass_fds=descriptors,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode not in (0, 1):
        kind = ValueError if done.returncode == 2 else RuntimeError
        raise kind(done.stderr.strip() or f"dotbench ended with status {done.returncode}")
    # Such as what a kernel prints. A run's progress is of no use once it has ended.
    sys.stderr.write(re.sub(r"(?m)^round \d+ of \d+, input .*\n", "", done.stderr))
    return done.stdout.rstrip(), json.loads((folder / "out.json").read_bytes())
