"""Tells the files that dotbench made from a user's own, which it must never replace."""

import hashlib
import re
from pathlib import Path

IMAGE_MAKER = "dotbench"  # in the metadata of a PNG or PDF file

_SEALED = (".md", ".html", ".svg")
_SEAL_START = b"<!-- Made by dotbench, which replaces it unless it was edited: "
_LARGEST = 2**30

# Files that cannot hold a seal are known by their form.
_FORMS = {
    ".csv": rb"\Arun,case_id,[^\n]*variant,device,role,repeatable,correctly_rounded,[^\n]*"
    rb"\b(reason|too_fast|host_clock|median_seed_\w+|profile_\w+)\n",
    ".json": rb'\A\{"dotbench_comparison_format": ',
    ".png": rb"tEXtSoftware\0" + IMAGE_MAKER.encode(),
    ".pdf": rb"/Creator \(" + IMAGE_MAKER.encode() + rb"\)",
}
# So are those of version 1.0, which had no seal.
_UNSEALED_FORMS = {
    ".md": rb"\A# Dot products on [^\n]*\n\n## Which variant to use\n"
    rb"(?s:.*)\n## Machine and command\n(\n|    .*\n|\|.*\|\n)*\Z"
    rb"|\A### (No regression found|Regression|Too little evidence to pass).*\n\n"
    rb"Comparing .* \(old\) with .*\n"
    rb"(\n|\|.*\|\n|(Same time|Undecided|The new run|Thin|Note).*\n)*\Z",
    ".html": rb'\A<!doctype html>\n(.*\n){6}<title>Dot products on (?s:.*)<section id="answer">',
    ".svg": rb"\A(?!(?s:.*)<dc:date>)(?s:.*)'DejaVu Sans', 'Verdana', 'Arial', sans-serif",
}
# Its pictures bear only matplotlib's name: 1,320 or 1,080 pixels wide at 120 dpi, or undated.
_UNMARKED_PICTURES = {
    ".png": rb"(?s)\A.{12}IHDR\0\0(\x05\x28|\x04\x38).{17}"
    rb"tEXtSoftware\0Matplotlib.{0,80}pHYs\0\0\x12t",
    ".pdf": rb"(?s)\A(?!.*/CreationDate).*/Creator \(Matplotlib",
}


def sealed(name: str, content: bytes) -> bytes:
    """With a closing comment that holds its checksum, where the file's format has comments."""
    return content + b"\n" + _seal(content) if name.endswith(_SEALED) else content


def made_by_dotbench(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST:
        return False
    content, ending = path.read_bytes(), path.suffix
    if ending in _SEALED:
        body, found, _ = content.rpartition(b"\n" + _SEAL_START)
        if found:
            return content == sealed(path.name, body)
        return bool(re.search(_UNSEALED_FORMS[ending], content))
    if ending in _FORMS and re.search(_FORMS[ending], content):
        return True
    if ending in _UNMARKED_PICTURES and re.search(_UNMARKED_PICTURES[ending], content):
        beside = path.with_suffix(".svg"), *map(path.with_name, ("report.md", "report.html"))
        return any(map(made_by_dotbench, beside))
    return False


def _seal(content: bytes) -> bytes:
    return _SEAL_START + hashlib.sha256(content).hexdigest()[:16].encode() + b" -->\n"
