"""Every command keeps its inputs and the user's files, and tells a failure from a verdict."""

import errno
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from report_samples import TUNED, case, results, save

import dotbench_report
from dotbench_report import _loading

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
    later = {"date": "2026-02-01T00:00:00+00:00", "commit": "def5678"}
    save(Path("runs/new.json"), small(slow={"tüned": 2}, **later))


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


WRITERS = {
    "render": "render runs/old.json --plot error_time --format png,svg,pdf,csv,md --out out",
    "compare": "compare runs/old.json runs/old.json --out out",
    "history": "history runs --out out",
}
OUTPUTS = {
    "render": ["report.md", "report.html", "results.csv", "error_time.svg", "error_time.pdf"],
    "compare": ["comparison.md", "comparison.json", "comparison.png"],
    "history": ["history.png", "history.svg"],
}


def contents():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


@pytest.mark.parametrize(("command", "name"), [(c, n) for c in OUTPUTS for n in OUTPUTS[c]])
def test_a_users_file_is_kept_and_nothing_is_written(cli, command, name):
    path = Path("out", name)
    path.parent.mkdir()
    if path.suffix in (".png", ".svg", ".pdf"):
        Figure(figsize=(11, 1)).savefig(path, dpi=120)
    else:
        path.write_text("# Dot products on my desk\n")
    before = contents()
    outcome = cli(*WRITERS[command].split())
    assert (outcome.status, f"would overwrite {path}" in outcome.err) == (2, True)
    assert contents() == before


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("elsewhere")])
def test_a_folder_or_a_link_with_an_outputs_name_is_kept(cli, make):
    Path("out").mkdir()
    make(path := Path("out/report.html"))
    assert cli(*WRITERS["render"].split()).status == 2
    assert list(Path("out").iterdir()) == [path] and not path.is_file()


@pytest.mark.parametrize("command", WRITERS)
def test_each_command_replaces_its_own_files(cli, command):
    assert cli(*WRITERS[command].split()).status == 0
    before = contents()
    save(Path("runs/old.json"), small(device="Another GPU"))
    assert cli(*WRITERS[command].split()).status == 0
    assert all(contents()[name] != before[name] for name in OUTPUTS[command])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("report.md", "\n## ", "\nMy conclusion.\n\n## "),
        ("report.md", " -->\n", " -->\nMy conclusion.\n"),
        ("report.html", "<main>", "<main>My conclusion."),
        ("results.csv", "\n", ",my_column\n"),
    ],
)
def test_a_report_that_the_user_edited_is_kept(cli, name, old, new):
    command = ["render", "runs/old.json", "--format", "csv,md", "--out", "out"]
    assert cli(*command).status == 0
    path = Path("out", name)
    path.write_text(edited := path.read_text().replace(old, new, 1))
    assert (cli(*command).status, path.read_text()) == (2, edited)


def test_a_disk_that_fills_up_is_named_and_leaves_the_earlier_report_whole(cli, monkeypatch):
    def write_until_full(path, content, write=Path.write_bytes):
        if "report.html" in path.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    assert cli(*COMMANDS["render"].split()).status == 0
    before = contents()
    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    outcome = cli(*COMMANDS["render"].replace("old", "new").split())
    assert (outcome.status, "No space left on device" in outcome.err) == (2, True)
    assert contents() == before


@pytest.mark.parametrize(
    ("filling", "limit"), [(b"    ", "512 MiB"), (b"[],", "lists and objects"), (b"0,", "values")]
)
def test_a_file_that_inflates_to_gigabytes_is_refused_within_2_gb(filling, limit):
    Path("runs/old.json").write_bytes(gzip.compress(b"[") + gzip.compress(filling * 2**20) * 2048)
    line = f'ulimit -v 2000000; exec "$0" -m dotbench_report {COMMANDS["compare"]}'
    done = subprocess.run(
        ["sh", "-c", line, sys.executable], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "runs/old.json is too large" in done.stderr and limit in done.stderr


def test_files_that_are_too_large_together_are_refused_unread(cli):
    for number in range(9):
        with Path(f"runs/{number}.json").open("wb") as file:
            file.truncate(2**29)
    outcome = cli("history", "runs")
    assert (outcome.status, "over 4 GiB of JSON in all" in outcome.err) == (2, True)


def test_too_many_files_are_refused(cli, monkeypatch):
    monkeypatch.setattr(_loading, "_MOST_FILES", 1)
    outcome = cli("history", "runs")
    assert (outcome.status, "holds over 1 JSON files" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError(), "do not fit in memory"), (KeyError("k"), "KeyError: 'k'")]
)
def test_no_failure_looks_like_a_regression(cli, monkeypatch, error, words):
    def fail(_):
        raise error

    monkeypatch.setattr(_loading, "_content", fail)
    outcome = cli(*COMMANDS["compare"].split())
    assert (outcome.status, words in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["compare", "history"])
def test_a_second_threshold_is_refused(cli, command):
    outcome = cli(*COMMANDS[command].split(), "--threshold", "3", "--threshold", "500")
    assert (outcome.status, "--threshold: it takes one value" in outcome.err) == (2, True)
