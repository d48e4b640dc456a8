import csv
import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report_samples import CUBLAS, TUNED, case, fail, plain, results, save, untimed_row

import dotbench_report
from dotbench_report.cli import main

HOSTILE = "=<script>document.title='owned'</script>|$\\x{$ [b]\x1b[2J"
SHOWN = HOSTILE.replace("\x1b", " ")


def hostile_results(**options):
    kernels = [CUBLAS, TUNED.but(name=HOSTILE), TUNED.but(name="_mine", latency=90)]
    document = results(kernels=kernels, device=HOSTILE, command=HOSTILE, **options)
    document["untimed"].append(untimed_row(case(3, data=HOSTILE), TUNED, "wrong", HOSTILE))
    return document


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


def test_the_page_needs_no_other_file(report):
    links = re.findall(r'(?:src|href)="([^"]*)"', (report / "report.html").read_text())
    assert sum(link.startswith("data:image/svg") for link in links) == 2
    assert all(link.startswith(("data:", "#")) for link in links)


def test_names_stay_text_in_the_page(report):
    page = (report / "report.html").read_text()
    assert page.count("<script>") == 1
    assert SHOWN in html.unescape(page)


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


def test_a_run_with_nothing_timed_still_gets_a_page(cli, tmp_path):
    path = save(tmp_path / "r.json", fail(results(kernels=[TUNED]), "tuned", "crashed"))
    assert cli("render", path, "--out", tmp_path).status == 0
    assert "<b>tuned</b>: crashed (10)" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--plot", "pie"], "Choose from: time, bandwidth"),
        (["--plot", "repeats"], "nothing to show"),
        (["--variant", "tunde"], "Choose from: atomic, cublas"),
        (["--type", "f16"], "Choose from: f32"),
        (["--format", "gif"], "Choose from: png"),
        (["--label", "a,b"], "2 labels for 1"),
        (["--out", "r.json/below"], "cannot be made"),
    ],
)
def test_a_bad_flag_is_refused(cli, tmp_path, monkeypatch, flags, words):
    monkeypatch.chdir(tmp_path)
    outcome = cli("render", save(Path("r.json"), results(rounds=1)), "--out", "out", *flags)
    assert (outcome.status, words in outcome.err) == (2, True)
    assert not Path("out").exists()


def test_the_module_runs_as_a_command(tmp_path):
    path = save(tmp_path / "r.json", plain(("a", 1, "us")))
    command = [sys.executable, "-m", "dotbench_report", "render", path, "--out", tmp_path]
    environment = os.environ | {"PYTHONPATH": str(Path(dotbench_report.__file__).parents[1])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, "plain Google Benchmark file" in done.stderr) == (2, True)


# Uses the page as a reader would, in a frame of the given width, and notes what it then shows.
PROBE = """
<iframe src="report.html" style="width: WIDTHpx; height: 800px"></iframe><pre id="seen"></pre>
<script>
onload = () => {
  const page = frames[0].document;
  const rows = () => [...page.querySelectorAll("#table tbody tr:not([hidden])")];
  const column = (index) => rows().map((row) => row.cells[index].textContent);
  const enter = (field, value) => {
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const seen = { title: page.title };
  seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  seen.images = [...page.images].map((image) => image.naturalWidth > 0);
  const byTime = page.querySelectorAll("#table th button")[7];
  byTime.click();
  seen.ascending = column(7);
  byTime.click();
  seen.descending = column(7);
  enter(page.getElementById("search"), "CUBLAS");
  seen.searched = column(0);
  enter(page.querySelector("select[name=n]"), "2²⁰");
  seen.chosen = column(3);
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>
"""


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_chromium(report, tmp_path, width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium")
    shutil.copy(report / "report.html", tmp_path)
    probe = tmp_path / "probe.html"
    probe.write_text('<meta charset="utf-8">' + PROBE.replace("WIDTH", str(width)))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = [chromium, *flags, "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom)[1]))

    assert seen["title"].startswith("Dot products on =<script>")
    assert seen["overflow"] == 0
    assert seen["images"] == [True, True]
    times = [float(text.replace(",", "")) for text in seen["ascending"]]
    assert len(times) == 30 and times == sorted(times)
    assert seen["descending"] == seen["ascending"][::-1]
    assert seen["searched"] == ["cublas"] * 10
    assert seen["chosen"] == ["2²⁰"]
