"""Prints in any locale, and never lets a failed write look like a verdict."""

import contextlib
import os
import sys
from typing import TextIO

from ._model import InputError

_IN_ASCII = str.maketrans({"µ": "u", "→": "->", "÷": "/", "×": "x"})


def show(text: str) -> None:
    try:
        _print(text, sys.stdout)
    except OSError as error:
        raise InputError(f"standard output cannot be written: {error.strerror}.") from error


def say(text: str) -> None:
    """For standard error, whose failure there is nowhere left to report."""
    with contextlib.suppress(OSError):
        _print(text, sys.stderr)


def _print(text: str, stream: TextIO | None) -> None:
    if stream is None:
        raise OSError(0, "it is closed")
    encoding = stream.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_IN_ASCII)
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError:
        # Python would try the buffered text again on its way out, and exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
