"""`render`: the plots, the page, and the same report as Markdown and CSV."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2

from . import _answer, _files, _tables, _text
from ._charts import catalog
from ._charts.drawing import draw
from ._model import InputError, Result, Run
from ._pooling import labelled_runs
from ._reading import read_files
from ._sweeps import Study

IMAGE_FORMATS = ("png", "svg", "pdf")


def load(paths: Sequence[Path], labels: Sequence[str]) -> list[Run]:
    files = [file for path in paths for file in read_files(path)]
    for file in files:
        if file.plain:
            raise InputError(
                f"{file.path} is a plain Google Benchmark file, without dotbench's cases. "
                "`compare` and `history` can read it, but `render` cannot."
            )
    return labelled_runs(files, [_text.printable(label) for label in labels])


def select(
    runs: list[Run], flag: str, wanted: Sequence[str], name: Callable[[Result], str]
) -> list[Run]:
    """Keeps the wanted results. Their ratios to the floor and baseline stay as they were."""
    if not wanted:
        return runs
    known = sorted({name(result) for run in runs for result in run.results})
    if unknown := [item for item in wanted if item not in known]:
        raise InputError(
            f"{flag} {unknown[0]} matches no result. Choose from: {', '.join(known) or 'nothing'}."
        )
    return [replace(run, results=[r for r in run.results if name(r) in wanted]) for run in runs]


def render(runs: list[Run], out: Path, plots: Sequence[str], formats: Sequence[str]) -> Path:
    charts = catalog.charts(runs, plots or catalog.PLOTS)
    if plots and not charts:
        raise InputError(f"--plot {','.join(plots)} has nothing to show for these results.")
    files: dict[str, str | bytes] = {}
    saved = [ending for ending in IMAGE_FORMATS if ending in formats]
    embedded = {}
    for chart in charts:
        images = draw(chart, {*saved, "svg"})
        embedded[chart.name] = base64.b64encode(images["svg"]).decode()
        for ending in saved:
            files[f"{chart.name}.{ending}"] = images[ending]

    study = Study(runs)
    content: dict[str, object] = {
        "title": "Dot products on " + _text.listing(run.label for run in runs),
        "runs": runs,
        "answers": [_answer.answer(run) for run in runs],
        "advice_header": _answer.HEADER,
        "charts": charts,
        "embedded": embedded,
        "linked_format": next((ending for ending in saved if ending != "pdf"), None),
        "columns": _tables.columns(study),
        "marks": _tables.marks(study),
        "results": _tables.ranked(study),
        "untimed": _tables.untimed(runs),
        "machine": _tables.machine,
        "commands": _tables.commands,
    }
    if "csv" in formats:
        files["results.csv"] = _tables.as_csv(runs)
    if "md" in formats:
        files["report.md"] = _fill("report.md.j2", content)
    files["report.html"] = _fill("report.html.j2", content)
    _files.save(out, files, runs)
    return out / "report.html"


def _fill(template: str, content: dict[str, object]) -> str:
    """Each value is escaped for the template's language, unless it is marked as safe."""
    html = ".html" in template
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dotbench_report"),
        autoescape=html,
        finalize=None if html else _escape_markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(content)


def _escape_markdown(value: object) -> object:
    return value if hasattr(value, "__html__") else _text.markdown(str(value))
