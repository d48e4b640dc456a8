import csv
import html
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report_samples import (
    HOSTILE,
    SHOWN,
    TUNED,
    case,
    changed,
    fail,
    hostile_results,
    plain,
    results,
    save,
)

import dotbench_report
from dotbench_report.cli import main


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    path = save(out / "results.json", hostile_results(noise=0))
    assert main(["render", str(path), "--out", str(out), "--plot", "time,speedup"]) == 0
    return out


def test_the_default_formats_are_written(report):
    plots = {f"{name}.{ending}" for name in ("time", "speedup") for ending in ("png", "svg")}
    expected = {"results.json", "report.html", "report.md", "results.csv", *plots}
    assert {path.name for path in report.iterdir()} == expected


def test_without_bokeh_the_page_has_pictures_and_says_why(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    path = save(tmp_path / "r.json", hostile_results(rounds=1))
    flags = "--plot", "time,speedup", "--format", "csv"
    assert cli("render", path, "--out", tmp_path, *flags).status == 0
    page = (tmp_path / "report.html").read_text()
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert sum(link.startswith("data:image/svg") for link in links) == 2
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "pip install bokeh" in page and 'id="chooser"' in page
    assert "<script>document" not in page and SHOWN in html.unescape(page)


def test_the_published_summary_is_a_few_plots_with_progress_and_under_4_mb(cli, tmp_path):
    published = Path(__file__).parents[2] / "reports/h100"
    # As when it is published, one label pools the suites, whatever their commits.
    flags = "--plot", "summary", "--format", "svg,md", "--label", "H100"
    outcome = cli("render", published, "--out", tmp_path, *flags)
    plots = {path.name for path in tmp_path.glob("*.svg")}
    assert outcome.status == 0 and 10 <= len(plots) <= 16
    assert plots >= {"all_time.svg", "all_stride.svg", "all_error.svg"}
    assert f"Drawing 1 of {len(plots)}: all_time" in outcome.err
    assert (tmp_path / "report.html").stat().st_size < 4e6
    markdown = (tmp_path / "report.md").read_text()
    assert set(re.findall(r"\]\((.*)\)", markdown)) == plots
    assert markdown.count("| Most accurate |") == 1 and len(markdown) < 40_000
    opening = markdown[: markdown.index("](all_time.svg)")]
    assert "In f32, tuned is fastest" in opening and "Warning" not in opening


@pytest.mark.parametrize("width", ["3.4", "3.4in", "86.36mm", "8.636cm"])
def test_a_figures_width_font_size_and_title_can_be_set(cli, tmp_path, width):
    path = save(tmp_path / "r.json", results(rounds=1))
    flags = "--plot", "speedup", "--format", "svg", "--width", width, "--font-size", "7"
    assert cli("render", path, "--out", tmp_path, *flags, "--title", "").status == 0
    picture = ElementTree.parse(tmp_path / "speedup.svg").getroot()
    assert picture.get("width") == "244.8pt"
    texts = picture.findall(".//{*}text")
    assert all(re.search(r"\b7px", text.get("style")) for text in texts)
    assert not any("Speed-up" in text.text for text in texts)


def test_names_stay_text_in_plots(report):
    labels = {text.text for text in ElementTree.parse(report / "time.svg").findall(".//{*}text")}
    assert {SHOWN, "_mine"} <= labels


def test_names_stay_text_in_markdown(report):
    blocks = (report / "report.md").read_text().split("\n\n")
    assert not any("<script>" in block for block in blocks if not block.startswith("    "))
    tables = [block.splitlines() for block in blocks if block.startswith("|")]
    assert len(tables) == 4
    for table in tables:
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1


def test_the_csv_holds_every_result_and_no_formula(report):
    rows = list(csv.DictReader((report / "results.csv").read_text().splitlines()))
    assert len(rows) == 31
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert rows[1]["variant"] == "'" + SHOWN
    assert float(rows[1]["time_us"]) == pytest.approx(5 + 8192 / 3180e3)
    assert (rows[-1]["status"], rows[-1]["time_us"]) == ("wrong", "")


def test_names_stay_text_in_a_comparison(compare_files, tmp_path):
    outcome = compare_files(hostile_results(), hostile_results(slow={HOSTILE: 2}), save_output=True)
    assert f"/{SHOWN}" in outcome.out
    markdown = (tmp_path / "out/comparison.md").read_text()
    assert r"=&lt;script&gt;" in markdown and r"&gt;\|\$\\x{\$ \[b\]" in markdown


def test_a_selection_keeps_its_ratio_to_the_baseline(cli, tmp_path):
    path = save(tmp_path / "r.json", results([case(0)], noise=0))
    flags = "--variant", "tuned", "--format", "csv,pdf", "--label", "mine"
    assert cli("render", path, "--out", tmp_path / "out", *flags).status == 0
    (row,) = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert (row["run"], float(row["speedup"])) == ("mine", pytest.approx(1.6))
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".csv", ".pdf", ".html"}


@pytest.mark.parametrize("wanted", ["mine", "tun*"])
def test_a_variant_is_selected_by_its_sweep_or_a_wildcard(cli, tmp_path, wanted):
    document = results([case(0)], noise=0)
    changed(document, "tuned", swept_kernel="mine")
    path = save(tmp_path / "r.json", document)
    flags = "--variant", wanted, "--format", "csv"
    assert cli("render", path, "--out", tmp_path / "out", *flags).status == 0
    rows = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert [row["variant"] for row in rows] == ["tuned"]


def test_a_run_with_nothing_timed_still_gets_a_page(cli, tmp_path):
    path = save(tmp_path / "r.json", fail(results(kernels=[TUNED]), "tuned", "crashed"))
    assert cli("render", path, "--out", tmp_path).status == 0
    assert "<b>tuned</b>: crashed (10)" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--plot", "pie"], "Choose from: all_time, all_stride"),
        (["--plot", "repeats"], "nothing to show"),
        (["--variant", "tunde"], "Choose from: atomic, cublas"),
        (["--type", "f16"], "Choose from: f32"),
        (["--format", "gif"], "Choose from: png"),
        (["--width", "wide"], "such as 3.4in"),
        (["--width", "85"], "from 1 to 30 inches"),
        (["--font-size", "nan"], "from 4 to 40"),
        (["--width", "2", "--font-size", "12"], "needs a figure 3.3 to"),
        (["--out", "out", "--out", "other"], "--out: it takes one value"),
        (["--title", "a", "--title=b"], "--title: it takes one value"),
        (["--width", "4", "--width", "5"], "--width: it takes one value"),
        (["--font-size", "7", "--font", "8"], "--font-size: it takes one value"),
        (["--label", "a,b"], "2 labels for 1"),
        (["--out", "r.json/below"], "cannot be made"),
    ],
)
def test_a_bad_flag_is_refused(cli, tmp_path, monkeypatch, flags, words):
    monkeypatch.chdir(tmp_path)
    out = [] if "--out" in flags else ["--out", "out"]
    outcome = cli("render", save(Path("r.json"), results(rounds=1)), *out, *flags)
    assert (outcome.status, words in outcome.err) == (2, True)
    assert not Path("out").exists()


def test_the_module_runs_as_a_command(tmp_path):
    path = save(tmp_path / "r.json", plain(("a", 1, "us")))
    command = [sys.executable, "-m", "dotbench_report", "render", path, "--out", tmp_path]
    environment = os.environ | {"PYTHONPATH": str(Path(dotbench_report.__file__).parents[1])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, "plain Google Benchmark file" in done.stderr) == (2, True)
