"""Keeps of each path only what tells it from the others, since people pass reports around."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

# A path starts a word, a value or a compiler's flag, so "GB/s" and "case/variant" are none.
_START = (
    r"""(?:(?<![^\s=:,;(\[<@'"`])|(?<=-[ILB])|(?<=-isystem))/(?=[^\s,])(?<!http:/)(?<!https:/)"""
    r"(?!(?<=</)\w+>)"  # nor is a closing tag
)
_BARE = re.compile(_START + r"""[^\s,;:'"`()\[\]<>]*""")
_WITH_SPACES = re.compile(_START + r"(?:[^,:\s]|\s(?![/-])|[,:](?=[^/]*[^/\s,:]/))*")
_QUOTED = re.compile(r"""(?<![^\s=(])(?:'((?:[^']|'\\'')*)'(?!\\)|"([^"]*)")""")
# Its value is a pattern for rows' names, which may well start with a slash.
_FILTER = re.compile(r"(--benchmark_filter[= ]\S+)")


def short_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Of files on this machine."""
    whole = {path: os.path.normpath(path.absolute()) for path in paths}
    short = _shortest_endings(whole.values())
    return {path: short[text] for path, text in whole.items()}


class PathShortener:
    """For the texts of one file. Its command shows where a path with spaces ends."""

    def __init__(self, command: str = "") -> None:
        self._known = set(_paths_in(command))

    def __call__(self, text: str) -> str:
        if "/" not in text:
            return text
        short = _shortest_endings(self._known | set(_paths_in(text)))
        if not short:
            return text
        longest_first = sorted(short, key=len, reverse=True)
        pattern = f"{_FILTER.pattern}|(?={_START})(?:{'|'.join(map(re.escape, longest_first))})"
        return re.sub(pattern, lambda match: match[1] or short[match[0]], text)


def _paths_in(text: str) -> list[str]:
    text = _FILTER.sub("", text)
    quoted = (single or double for single, double in _QUOTED.findall(text))
    found = [path for part in quoted for path in _WITH_SPACES.findall(part)]
    return [path for path in found + _BARE.findall(_QUOTED.sub(" ", text)) if path.strip("/")]


def _shortest_endings(paths: Iterable[str]) -> dict[str, str]:
    left = {path: PurePosixPath(path).parts[1:] for path in paths}
    short, length = {}, 0
    while left:
        length += 1
        uses = Counter(parts[-length:] for parts in set(left.values()))
        for path, parts in list(left.items()):
            if uses[parts[-length:]] == 1 or length >= len(parts):
                short[path] = "/".join(left.pop(path)[-length:])
    return short
