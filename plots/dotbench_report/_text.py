"""Numbers as people read them, and foreign names made safe for each kind of output."""

import math
import re
from collections.abc import Iterable, Sequence

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")
# An underscore inside a word is plain text in Markdown, and most variants' names have one.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|$~#!@]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Without line breaks, terminal escapes, or anything else that XML and UTF-8 refuse."""
    return _UNPRINTABLE.sub(" ", text)


def markdown(text: str) -> str:
    escaped = _MARKDOWN_SYNTAX.sub(lambda match: "\\" + match[0], printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(markdown, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:80]


def power(base: int, exponent: int) -> str:
    return str(base) + str(exponent).translate(_SUPERSCRIPTS)


def size(n: int) -> str:
    return power(2, n.bit_length() - 1) if n >= 1024 and n.bit_count() == 1 else f"{n:,}"


def rows_by_width(rows: int, width: int) -> str:
    return f"{rows:,} × {width:,}"


def size_range(sizes: Iterable[int]) -> str:
    ordered = sorted(set(sizes))
    return " to ".join(map(size, sorted({ordered[0], ordered[-1]})))


def number(value: float | None) -> str:
    """Three significant digits, with an exponent only for the very small and very large."""
    if value is None:
        return ""
    if value == 0:
        return "0"
    if not 1e-3 <= abs(value) < 1e6:
        return f"{value:.1e}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def duration(microseconds: float) -> str:
    for unit, scale in (("s", 1e6), ("ms", 1e3), ("µs", 1.0)):
        if microseconds >= scale:
            return f"{number(microseconds / scale)} {unit}"
    return f"{number(microseconds * 1e3)} ns"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
