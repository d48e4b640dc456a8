"""`render`: the plots, the page, and the same report as Markdown and CSV."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2

from . import _answer, _files, _limits, _page, _tables, _terminal, _text
from ._charts import catalog
from ._charts.drawing import FigureOptions, draw
from ._model import InputError, Result, ResultFile, Run
from ._naming import matches
from ._pooling import labelled_runs
from ._sweeps import Study

IMAGE_FORMATS = ("png", "svg", "pdf")
_TEXTS = {"html": "report.html", "md": "report.md", "csv": "results.csv"}


def image_formats(formats: Sequence[str]) -> list[str]:
    return [ending for ending in IMAGE_FORMATS if ending in formats]


def runs_of(files: Sequence[ResultFile], labels: Sequence[str]) -> list[Run]:
    for file in files:
        if file.plain:
            raise InputError(
                f"{file.path} is a plain Google Benchmark file, without dotbench's cases. "
                "`compare` and `history` can read it, but `render` cannot."
            )
    return labelled_runs(files, [_text.printable(label) for label in labels])


def select(runs: list[Run], types: Sequence[str], variants: Sequence[str]) -> list[Run]:
    """Keeps the wanted results. Their ratios to the floor and baseline stay as they were."""
    if types:
        runs, _ = _having(runs, "--type", types, lambda r: {r.case.type})
    if variants:
        runs, named = _having(
            runs, "--variant", variants, lambda r: {r.variant.name, r.variant.swept_kernel}
        )
        runs = [replace(run, named=frozenset(named)) for run in runs]
    return runs


def _having(
    runs: list[Run], flag: str, wanted: Sequence[str], names: Callable[[Result], set[str]]
) -> tuple[list[Run], set[str]]:
    """The runs with only the results that have a wanted name, and those names."""
    known = sorted({name for run in runs for r in run.results for name in names(r) if name})
    chosen: set[str] = set()
    for item in wanted:
        if not (found := {name for name in known if matches(name, item)}):
            choices = ", ".join(known) or "nothing"
            raise InputError(f"{flag} {item} matches no result. Choose from: {choices}.")
        chosen |= found
    kept = [replace(run, results=[r for r in run.results if names(r) & chosen]) for run in runs]
    return kept, chosen


def render(
    runs: list[Run], out: Path, plots: Sequence[str], formats: Sequence[str], options: FigureOptions
) -> Path:
    sections = catalog.sections(runs, plots or catalog.PLOTS)
    drawn = {catalog.SUMMARY, *(section.name for section in sections)}
    if empty := [name for name in plots if name not in drawn]:
        message = f"--plot {','.join(empty)} has nothing to show for these results."
        if len(empty) == len(plots):
            raise InputError(message)
        _terminal.say(message)
    library = _page.plotting_library()
    saved = image_formats(formats)
    needed = {*saved} if library else {*saved, "svg"}
    charts = {chart.name: chart for section in sections for chart in section.saved if needed}
    texts = [name for ending, name in _TEXTS.items() if ending in (*formats, "html")]
    images_named = (f"{name}.{ending}" for name in charts for ending in saved)
    _files.check_replaceable(out, [*texts, *images_named], runs)  # before the wait for drawing
    files: dict[str, str | bytes] = {}
    pictures = {}
    for name in _terminal.in_progress(list(charts), "Drawing"):
        images = draw(charts[name], needed, options)
        files |= {f"{name}.{ending}": images[ending] for ending in saved}
        if not library:
            pictures[name] = base64.b64encode(images["svg"]).decode()

    study = Study(runs)
    content: dict[str, object] = {
        "title": "Dot products on " + _text.listing(run.label for run in runs),
        "runs": runs,
        "summary": catalog.SUMMARY in plots,
        "answers": [_answer.answer(run) for run in runs],
        "sections": sections,
        "library": library,
        "page_data": _page.data(study, sections if library else []),
        "pictures": pictures,
        "linked_format": next((ending for ending in saved if ending != "pdf"), None),
        "limits": _limits.tables(study),
        "why_no_counters": _limits.why_no_counters(study),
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
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template(template).render(content)


def _escape_markdown(value: object) -> object:
    return value if hasattr(value, "__html__") else _text.markdown(str(value))
