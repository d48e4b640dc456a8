"""Finds JSON files and loads them, within limits that no real results come near."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from ._model import InputError

# A default run is 12 MB of JSON, with 50,000 lists and objects and 700,000 other values.
_MOST_BYTES = 2**29
_MOST_BYTES_IN_ALL = 2**32
_MOST_CONTAINERS = 5_000_000
_MOST_VALUES = 40_000_000
_MOST_FILES = 10_000
_GZIP_START = b"\x1f\x8b"
_CHUNK = 2**20


def json_files_below(folder: Path) -> list[Path]:
    found = (
        path
        for path in folder.rglob("*.json*")
        if path.name.endswith((".json", ".json.gz"))
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and (path.is_file() or not path.exists())  # a broken link is worth a message
    )
    paths = sorted(islice(found, _MOST_FILES + 1))
    if len(paths) > _MOST_FILES:
        raise InputError(
            f"{folder} holds over {_MOST_FILES:,} JSON files, which is the limit. "
            "Name a folder with fewer."
        )
    return paths


def check_total_size(paths: Iterable[Path]) -> None:
    total = 0
    for path in paths:
        total += min(_stated_size(path), _MOST_BYTES)
        if total > _MOST_BYTES_IN_ALL:
            raise InputError(
                f"the files up to {path} hold over {_MOST_BYTES_IN_ALL >> 30} GiB of JSON in all, "
                "which is the limit. Give fewer at a time."
            )


def _stated_size(path: Path) -> int:
    """A gzip file ends with its inflated size. A pipe's is unknown."""
    if not path.is_file():
        return 0
    with path.open("rb") as file:
        compressed = file.read(2) == _GZIP_START
        size = file.seek(0, io.SEEK_END)
        file.seek(max(0, size - 4))
        return int.from_bytes(file.read(), "little") if compressed else size


def read_json(path: Path) -> Any:
    content = _content(path)
    if not content or content.isspace():
        raise InputError(f"{path} is empty.")
    try:
        # Python also accepts the bare NaN and Infinity that Google Benchmark writes.
        return json.loads(content)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not JSON: byte {error.start} is not {error.encoding} text. "
            "If it is a result file, save it as UTF-8."
        ) from error
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        cut_short = text.startswith("{") and text.count("{") > text.count("}")
        cause = "is truncated: its JSON breaks off" if cut_short else f"is not JSON: {error.msg}"
        raise InputError(f"{path} {cause} at line {error.lineno}.") from error
    except RecursionError as error:
        raise InputError(f"{path} is not a result file: it is nested too deeply.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a result file: {error}.") from error


def _content(path: Path) -> bytearray:
    content, containers, values = bytearray(), 0, 0
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_START) else file
            while chunk := stream.read(_CHUNK):
                content += chunk
                # Parsed, each of these takes some thirty times its room in the text.
                containers += chunk.count(b"[") + chunk.count(b"{")
                values += chunk.count(b",")
                _check_size(path, len(content), containers, values)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a truncated or damaged gzip file: {error}.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    return content


def _check_size(path: Path, size: int, containers: int, values: int) -> None:
    for amount, most, limit in (
        (size, _MOST_BYTES, f"{_MOST_BYTES >> 20} MiB of JSON"),
        (containers, _MOST_CONTAINERS, f"{_MOST_CONTAINERS:,} lists and objects"),
        (values, _MOST_VALUES, f"{_MOST_VALUES:,} values"),
    ):
        if amount > most:
            raise InputError(
                f"{path} is too large: it holds over {limit}, the limit for a result file."
            )
