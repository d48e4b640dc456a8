"""Finds the variants that the user named, when measuring or when drawing. No plot drops those."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ._model import Run


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def named_variants(runs: Sequence[Run]) -> set[str]:
    """With the name of a parameter sweep, where that was given."""
    named = {name for run in runs for name in run.named}
    for file in (file for run in runs for file in run.files):
        command = file.fact("command")
        patterns = [name for names in _values(command, "--variant") for name in names.split(",")]
        for kept in _values(command, "--benchmark_filter"):
            patterns += [] if kept.startswith("-") else re.findall(r"\w+", kept)
        known = {name for row in file.rows for name in (row.variant.name, row.variant.swept_kernel)}
        named |= {name for name in known if any(matches(name, p.strip()) for p in patterns)}
    return named - {""}


def _values(command: str, flag: str) -> Iterator[str]:
    try:
        words = shlex.split(command)
    except ValueError:  # not as dotbench wrote it
        return
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name == flag:
            yield value if equals else following
