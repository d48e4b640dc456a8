"""Every command keeps its inputs, and tells a failed write from a verdict."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from report_samples import TUNED, case, results, save

import dotbench_report

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(dotbench_report.__file__).parents[1])}
COMMANDS = {
    "render": "render runs/old.json --out out --format csv",
    "compare": "compare runs/old.json runs/new.json",
    "history": "history runs --out out --format svg",
    "help": "compare --help",
    "version": "--version",
}


def small(**options):
    return results([case(1024)], [TUNED.but(name="tüned")], **options)


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("runs/old.json"), small())
    save(Path("runs/new.json"), small(slow={"tüned": 2}, date="2026-02-01T00:00:00+00:00"))


def run(command, redirection="", stdout=subprocess.PIPE, **environment):
    line = f'exec "$0" -m dotbench_report {COMMANDS[command]} {redirection}'
    return subprocess.run(
        ["sh", "-c", line, sys.executable],
        env=ENVIRONMENT | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )


def refusal(cause):
    return 2, f"dotbench-report: standard output cannot be written: {cause}.\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_gives_status_2_and_one_line(command):
    done = run(command, ">/dev/full")
    assert (done.returncode, done.stderr) == refusal("No space left on device")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_gives_status_2_and_one_line(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("compare", stdout=writer, PYTHONUNBUFFERED=unbuffered)
    os.close(writer)
    assert (done.returncode, done.stderr) == refusal("Broken pipe")


def test_a_closed_output_gives_status_2_and_one_line():
    done = run("compare", ">&-")
    assert (done.returncode, done.stderr) == refusal("it is closed")


def test_the_status_is_2_even_if_the_message_cannot_be_written():
    assert run("version", ">/dev/full 2>&1").returncode == 2


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("render", 0, "Report: out/report.html"),
        ("compare", 1, "5.00 us -> 10.0 us"),
        ("history", 0, r"t\xfcned: +100.0%"),
    ],
)
def test_an_ascii_locale_changes_only_the_spelling(command, status, words):
    done = run(command, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", PYTHONIOENCODING="")
    assert (done.returncode, done.stderr) == (status, "")
    assert words in done.stdout


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "output"),
    [("render", "report.html"), ("compare", "comparison.json"), ("history", "history.svg")],
)
def test_no_output_replaces_an_input_through_a_link(cli, command, output, link):
    target = save(Path("out", output).absolute(), small())
    before = target.read_bytes()
    Path("runs/old.json").unlink()
    link(target, "runs/old.json")
    outcome = cli(*COMMANDS[command].split(), "--out", "out")
    assert (outcome.status, "would overwrite the input runs/old.json" in outcome.err) == (2, True)
    assert target.read_bytes() == before
    assert list(Path("out").iterdir()) == [Path("out", output)]


@pytest.mark.parametrize("out", ["runs", "alias", "runs/absent/.."])
def test_no_output_replaces_an_input_however_its_folder_is_named(cli, out):
    before = save(Path("runs/comparison.json"), small()).read_bytes()
    Path("alias").symlink_to("runs")
    assert cli("compare", "runs/old.json", "runs/comparison.json", "--out", out).status == 2
    assert Path("runs/comparison.json").read_bytes() == before


def test_an_earlier_comparison_in_an_input_folder_is_replaced(cli):
    Path("new").mkdir()
    Path("runs/new.json").rename("new/1.json")
    assert cli("compare", "runs", "new", "--out", "new").status == 1
    assert cli("compare", "runs", "new", "--out", "new", "--threshold", "200").status == 0
    assert "No regression found" in Path("new/comparison.md").read_text()
