"""Writes output so that it replaces only dotbench's own files, and a full disk loses nothing."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import _text
from ._model import InputError, Run
from ._ownership import made_by_dotbench, sealed


def save(
    directory: Path,
    contents: Mapping[str, str | bytes],
    sources: Iterable[Run],
    other_inputs: Iterable[Path] = (),
) -> None:
    """Writes all the files by name, or none of them."""
    check_replaceable(directory, contents, sources, other_inputs)
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the folder {directory} cannot be made: {error.strerror}.") from error
    _write_all({directory / name: sealed(name, _encoded(text)) for name, text in contents.items()})


def check_replaceable(
    directory: Path, names: Iterable[str], sources: Iterable[Run], other_inputs: Iterable[Path] = ()
) -> None:
    """Refuses if a name is taken by an input, or by a file that dotbench did not make."""
    # `new/..` names a place even before the folder `new` is made.
    folder = Path(os.path.realpath(directory))
    taken = [name for name in names if os.path.lexists(folder / name)]
    for path in (*(file.path for run in sources for file in run.files), *other_inputs):
        for name in taken:
            if path.exists() and (folder / name).exists() and path.samefile(folder / name):
                raise InputError(
                    f"writing {directory / name} would overwrite the input {path}. "
                    "Name another folder with --out."
                )
    if foreign := [str(directory / name) for name in taken if not made_by_dotbench(folder / name)]:
        it = "them" if foreign[1:] else "it"
        raise InputError(
            f"this would overwrite {_text.listing(foreign)}, and dotbench did not make {it}, or "
            f"someone has edited {it} since. Nothing was written. Move {it}, or name another "
            "folder with --out."
        )


def write(path: Path, content: str | bytes) -> None:
    """For a file that this process has just had made."""
    _write_all({path: _encoded(content)})


def _encoded(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def _write_all(contents: Mapping[Path, bytes]) -> None:
    """No file takes its name until the disk has room for all."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in contents}
    try:
        for path, draft in drafts.items():
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
