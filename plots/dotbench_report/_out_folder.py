"""Lets run_bench.sh refuse a folder before it times anything, if its report could not go there.

Usage: python -m dotbench_report._out_folder DIR [--against]
"""

import sys
from pathlib import Path

from . import _files, _terminal
from ._charts import catalog
from ._model import InputError


def _is_a_round(path: Path) -> bool:
    """A round's log is known by the result file beside it."""
    results = path.with_suffix(".json")
    return results.is_file() and b'"dotbench_format"' in results.read_bytes()


def check(out: Path, *, against: bool) -> None:
    pictures = [name for name, plot in catalog.PLOTS.items() if plot.in_summary]
    names = ["report.html", "report.md", "results.csv"]
    if against:
        pictures.append("comparison")
        names += ["comparison.md", "comparison.json"]
        names += (
            str(path.relative_to(out))
            for pattern in ("old/round-*", "new/round-*")
            for path in sorted(out.glob(pattern))
            if path.suffix in (".json", ".log") and not _is_a_round(path)
        )
    names += (f"{name}.{ending}" for name in pictures for ending in ("png", "svg"))
    _files.check_replaceable(out, names, [])


if __name__ == "__main__":
    try:
        check(Path(sys.argv[1]), against="--against" in sys.argv[2:])
    except (InputError, OSError) as error:
        _terminal.say(f"dotbench: {error}")
        sys.exit(2)
