"""Writes output so that it never replaces an input, and a full disk never leaves half a file."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._model import InputError, Run


def save(
    directory: Path,
    contents: Mapping[str, str | bytes],
    sources: Iterable[Run],
    other_inputs: Iterable[Path] = (),
) -> None:
    """Writes files by name, or none of them if one would replace a file of the `sources`."""
    # `new/..` names a place even before the folder `new` is made.
    folder = Path(os.path.realpath(directory))
    taken = [name for name in contents if (folder / name).exists()]
    for path in (*(file.path for run in sources for file in run.files), *other_inputs):
        for name in taken:
            if path.exists() and path.samefile(folder / name):
                raise InputError(
                    f"writing {directory / name} would overwrite the input {path}. "
                    "Name another folder with --out."
                )
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the folder {directory} cannot be made: {error.strerror}.") from error
    for name, content in contents.items():
        write(directory / name, content)


def write(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
