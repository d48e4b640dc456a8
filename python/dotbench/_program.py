"""Runs the dotbench program that was built or installed with this package."""

import importlib.metadata
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    printed = folder / "printed.txt"
    with (
        printed.open("wb") as output,
        subprocess.Popen(
            [program(), *arguments, "--out", folder / "out.json"],
            env=environment,
            pass_fds=descriptors,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            messages = "".join(_held_back(process.stderr or []))
        except BaseException:
            process.kill()
            raise
    if process.returncode not in (0, 1):
        kind = ValueError if process.returncode == 2 else RuntimeError
        raise kind(messages.strip() or f"dotbench ended with status {process.returncode}")
    sys.stderr.write(messages)  # Such as what a kernel prints.
    text = printed.read_text(encoding="utf-8", errors="replace")
    return text.rstrip(), json.loads((folder / "out.json").read_bytes())


def _held_back(messages: Iterable[str]) -> Iterator[str]:
    """A wait for the GPU is told at once, and a run's progress is of no use at its end."""
    for line in messages:
        if line.startswith("dotbench: waiting "):
            sys.stderr.write(line)
        elif not re.match(r"round \d+ of \d+, input ", line):
            yield line
