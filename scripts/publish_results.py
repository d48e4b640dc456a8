"""The second half of publish.sh: turns recorded result files into reports/NAME.

Usage: publish_results.py RECORDED_DIR NAME SUITE..
"""

import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SIZE_LIMIT = 8_000_000
# Runs that flags describe. A machine may lack the frameworks or the profiler that they need.
EXTRA_RUNS = ("peers", "profile")
SUMMARY = "summary"

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The folders of a path that starts a word, a value or a compiler flag; in quotes they may hold
# spaces. "GB/s" and "case/variant" do not match.
FOLDERS = re.compile(r"""(?<=['"])/[^'"]*/|(?:(?<![^\s=:,;(])|(?<=-[IL]))/(?:[^\s'",;:/]+/)+""")
FREE_TEXT_KEYS = {"command", "executable", "flags", "reason"}


class Refusal(Exception):
    """The run cannot be published, for the reason given."""


def scrubbed(value: Any, host: str, key: str = "") -> Any:
    """A copy of a JSON value without the host's name, UUIDs and the folders of absolute paths."""
    if isinstance(value, dict):
        return {k: scrubbed(v, host, k) for k, v in value.items() if k != "host_name"}
    if isinstance(value, list):
        return [scrubbed(item, host, key) for item in value]
    if not isinstance(value, str):
        return value
    text = UUID.sub("UUID", FOLDERS.sub("", value))
    # Elsewhere, a host called "gpu" would take real values with it.
    if host and key in FREE_TEXT_KEYS:
        text = re.sub(rf"(?<![\w-]){re.escape(host)}(?!\w)", "HOST", text)
    return text


def find(folder: Path, suite: str) -> Path | None:
    paths = (folder / f"{suite}{ending}" for ending in (".json", ".json.gz"))
    return next(filter(Path.exists, paths), None)


def read_results(folder: Path, suite: str, name: str) -> Any:
    """The scrubbed results of one suite, which must be complete and from the named device."""
    if not (path := find(folder, suite)):
        raise Refusal(f"{folder} holds neither {suite}.json nor {suite}.json.gz")
    try:
        content = path.read_bytes()
        results = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
        context = results["context"]
        recorded_suite, device, partial = context["suite"], context["device"], context["partial"]
        findings = sum(row["status"] != "skipped" for row in results["untimed"])
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise Refusal(f"{path} is not a dotbench result file ({error})") from error

    if partial:
        raise Refusal(f"{path} is from a run that did not finish")
    if recorded_suite != ("custom" if suite in EXTRA_RUNS else suite):
        raise Refusal(f"{path} holds the suite {recorded_suite}")
    if name.replace("-", "") not in re.sub(r"\W", "", device.lower()):
        raise Refusal(f"{path} is from {device}, not {name}: choose another folder with --name")
    if suite == "profile" and not any("profile" in row for row in results["benchmarks"]):
        raise Refusal(
            f"{path} holds no counters. {context.get('profiler_problem', '')}".rstrip(". ")
        )
    if findings:
        print(f"dotbench: {path} has {findings} wrong, crashed or timed-out rows", file=sys.stderr)
    return scrubbed(results, context.get("host_name", ""))


def linked_plots(name: str) -> set[str]:
    """The PNG files under reports/NAME that the documentation links to, relative to that folder."""
    link = re.compile(rf"reports/{re.escape(name)}/([\w./-]+\.png)")
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    return {plot for page in pages for plot in link.findall(page.read_text(encoding="utf-8"))}


def render(results: list[Path], out: Path, *flags: str) -> None:
    command = [sys.executable, "-m", "dotbench_report", "render", *map(str, results), *flags]
    done = subprocess.run([*command, "--out", str(out)], stdout=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise Refusal(f"the plots of {out.name} could not be drawn")


def draw_plots(plots: set[str], suites: list[str], device: str, staged: Path, drawn: Path) -> None:
    """The summary of all suites with its plots, and those of single suites that are linked to."""
    files = {suite: staged / f"{suite}.json.gz" for suite in suites}
    # One label keeps them one run, though a suite was measured again at a later commit.
    flags = "--plot", SUMMARY, "--format", "png,md", "--label", device.replace(",", "")
    render(list(files.values()), drawn / SUMMARY, *flags)
    for suite in sorted({plot.split("/")[0] for plot in plots} & set(suites)):
        render([files[suite]], drawn / suite, "--format", "png")
    shutil.copytree(drawn / SUMMARY, staged / SUMMARY, ignore=shutil.ignore_patterns("*.html"))

    available = {str(path.relative_to(drawn)) for path in drawn.glob("*/*.png")}
    if missing := plots - available:
        raise Refusal(
            f"the documentation links to {', '.join(sorted(missing))}. A link names "
            f"RUN/PLOT.png, and these were drawn: {', '.join(sorted(available)) or 'none'}"
        )
    for plot in plots:
        (staged / plot).parent.mkdir(exist_ok=True)
        shutil.copyfile(drawn / plot, staged / plot)


def publish(recorded: Path, name: str, suites: list[str]) -> None:
    target = ROOT / "reports" / name
    for extra in EXTRA_RUNS:
        if find(recorded, extra):
            suites = [*suites, extra]
        else:
            print(f"dotbench: {recorded} holds no {extra}.json: going on without", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix=".publish-", dir=target.parent) as scratch:
        staged, replaced = Path(scratch, "staged"), Path(scratch, "replaced")
        staged.mkdir()
        for suite in suites:
            results = read_results(recorded, suite, name)
            text = json.dumps(results, separators=(",", ":"))
            (staged / f"{suite}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        device = results["context"]["device"]
        draw_plots(linked_plots(name), suites, device, staged, Path(scratch, "drawn"))

        size = sum(path.stat().st_size for path in staged.rglob("*") if path.is_file())
        if size >= SIZE_LIMIT:
            raise Refusal(f"the run takes {size / 1e6:.1f} MB; the limit is {SIZE_LIMIT / 1e6} MB")
        try:
            if target.exists():
                target.rename(replaced)
            staged.rename(target)
        finally:
            if replaced.exists() and not target.exists():
                replaced.rename(target)
    print(f"dotbench: published {target} ({size / 1e6:.1f} MB)", file=sys.stderr)


if __name__ == "__main__":
    try:
        publish(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    except (Refusal, OSError) as error:
        print(f"dotbench: nothing was published: {error}.", file=sys.stderr)
        sys.exit(2)
