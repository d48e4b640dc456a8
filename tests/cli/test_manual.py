"""The manual is short, its walk-throughs print what they show, and its links lead somewhere.

A code block that starts with a file's name in a comment is saved as that file. Each command of a
`console` block is run, and `...` in its output stands for any lines. It must succeed, unless
`echo $?` follows and shows its status. After the line `<!-- numbers vary -->`, as above a table of
times, only the words of each line are compared.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from run_support import BINARY, NO_GPU, ROOT, dotbench

BLOCK = re.compile(r"^(<!-- numbers vary -->\n)?```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", re.MULTILINE)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALK_THROUGHS = [page for page in PAGES if "```console" in page.read_text()]


@pytest.fixture
def checkout(tmp_path):
    """A folder that looks like a built checkout, with the program under test."""
    if "openblas" not in dotbench("list").stdout:
        pytest.skip("the walk-throughs use OpenBLAS")
    for folder in ("examples", "reports"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/dotbench").symlink_to(BINARY)
    packages = shlex.quote(f"{Path(BINARY).parent / 'python'}:{ROOT / 'plots'}")
    python = f"PYTHONPATH={packages} exec {shlex.quote(sys.executable)}"
    for name, words in {"dotbench-python": "", "dotbench-report": "-m dotbench_report"}.items():
        (tmp_path / "build" / name).write_text(f'#!/bin/sh\n{python} {words} "$@"\n')
        (tmp_path / "build" / name).chmod(0o755)
    return tmp_path


def without_numbers(lines):
    return {" ".join(re.sub(r"\d[\d.e+-]*", "0", line).split()) for line in lines if line != "..."}


def check_command(command, output, status, numbers_vary, folder):
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=NO_GPU,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    shown, printed = output.splitlines(), f"{command}\n{done.stdout}"
    assert done.returncode == status, printed
    if numbers_vary:
        assert without_numbers(shown) <= without_numbers(done.stdout.splitlines()), printed
    else:
        pattern = "".join(r"(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
        assert re.fullmatch(pattern, done.stdout), printed


def check_session(block, numbers_vary, folder):
    assert block.startswith("$ "), block
    for command, output, status in COMMAND.findall(block):
        check_command(command, output, int(status or 0), numbers_vary, folder)


@pytest.mark.parametrize("page", WALK_THROUGHS, ids=lambda page: page.stem)
def test_a_walk_through_prints_what_it_shows(page, checkout):
    for numbers_vary, language, text in BLOCK.findall(page.read_text()):
        if language == "console":
            check_session(text, numbers_vary, checkout)
        elif name := FILE_NAME.match(text):
            (checkout / name[1]).write_text(text)


@pytest.mark.parametrize("block", ["$ false\n$ true\n", "$ true\n$ echo $?\n1\n"])
def test_a_walk_through_fails_on_a_status_that_it_does_not_show(block, tmp_path):
    with pytest.raises(AssertionError):
        check_session(block, numbers_vary=False, folder=tmp_path)


def test_the_manual_stays_within_16_pages_and_160_kb():
    assert len(PAGES) <= 16
    assert sum(page.stat().st_size for page in PAGES) <= 160_000


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
