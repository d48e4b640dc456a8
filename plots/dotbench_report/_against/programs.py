"""Runs a build of dotbench for some rounds of some rows."""

import re
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from .. import _terminal
from .._model import InputError

_FILTER = "--benchmark_filter"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def time_rounds(
    program: Path, flags: Sequence[str], rounds: int, rows: Sequence[str], out: Path
) -> tuple[int, float]:
    """Writes `out` and a log beside it. Returns the program's status, 0 or 1, and its seconds."""
    command = [str(program.absolute()), "run", *(_only(rows, flags) if rows else flags)]
    log = out.with_suffix(".log")
    began = time.monotonic()
    status = _run([*command, "--rounds", str(rounds), "--out", str(out)], log)
    seconds = time.monotonic() - began
    if status not in (0, 1) or not out.exists():
        _terminal.say(log.read_text(errors="replace").rstrip())
        raise InputError(f"the {out.parent.name} build wrote no complete round (status {status}).")
    return status, seconds


def _only(rows: Sequence[str], flags: Sequence[str]) -> list[str]:
    """The flags with a filter for these rows, in place of any filter that they came through."""
    others = [
        flag
        for before, flag in zip(["", *flags], flags, strict=False)
        if _FILTER not in (before, flag.partition("=")[0])
    ]
    # re.escape would also escape characters that POSIX does not allow to be.
    names = (re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", row) for row in rows)
    return [*others, f"{_FILTER}=^({'|'.join(names)})$"]


def _run(command: list[str], log: Path) -> int:
    """Passes a signal to stop on to the program, and lets it save its rows first."""
    received: list[int] = []
    running: list[subprocess.Popen[bytes]] = []

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        for process in running:
            process.send_signal(number)

    handlers = {number: signal.signal(number, pass_on) for number in _STOP_SIGNALS}
    try:
        with log.open("wb") as output:
            running.append(subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT))
        if received:  # while it was being started
            running[0].send_signal(received[0])
        status = running[0].wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        raise SystemExit(128 + received[0])
    return status
