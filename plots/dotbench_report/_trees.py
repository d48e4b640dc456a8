"""`render` for the files of `dotbench reveal`: a picture of each order."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from . import _files, _text
from ._charts.drawing import FigureOptions, images_of
from ._charts.order import Order, Stage, figure_of
from ._model import InputError
from ._paths import PathShortener
from ._reading import TREE_KEY

_FORMAT = 1
_MOST_STAGES = 64  # each one that is not a remainder adds at least half to the terms


def is_tree(document: Any) -> bool:
    return isinstance(document, dict) and TREE_KEY in document


def render_tree(
    path: Path, document: Any, out: Path, formats: Sequence[str], options: FigureOptions
) -> list[Path]:
    if document[TREE_KEY] != _FORMAT:
        raise InputError(f"{path} has another format than this version reads. Update dotbench.")
    files: dict[str, bytes] = {}
    for kernel in filter(None, (document, document.get("other"))):
        order = _order_of(path, kernel)
        name = _text.slug(
            f"order-{kernel['variant']}-{kernel['op']}-{kernel['type']}-{kernel['n']}"
        )
        for ending, image in images_of(
            partial(figure_of, order, options), formats, options
        ).items():
            files[f"{name}.{ending}"] = image
    _files.save(out, files, [], [path])
    return [out / name for name in files]


def _order_of(path: Path, kernel: Any) -> Order:
    try:
        title = "{variant}: {op} of {n:,} {type} terms, on {device}".format_map(kernel)
        stages = [
            Stage(s["kind"], int(s["count"]), int(s["terms"])) for s in kernel.get("stages", [])
        ]
        summary = str(kernel["summary"])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is a damaged tree file: {error!r}.") from error
    least = {"in_order": 2, "pairwise": 2, "remainder": 1}
    if len(stages) > _MOST_STAGES or any(
        s.count < least.get(str(s.kind), s.count + 1) for s in stages
    ):
        raise InputError(f"{path} is a damaged tree file: its `stages` make no sense.")
    shorten = PathShortener()
    return Order(shorten(_text.printable(title)), shorten(_text.printable(summary)), stages)
