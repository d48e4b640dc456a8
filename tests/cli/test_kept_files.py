"""No command replaces a file of the user's, or writes the user's folders into its own."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from check_support import environment, write_kernel
from run_support import BINARY, BRIEF, CPU, NO_GPU, ROOT, dotbench, strict_json, wait_until

TUNED = [*CPU, "--variant", "cpu_tuned"]
COMMANDS = {
    "run": ["run", *TUNED, *BRIEF, "--size", "8"],
    "check": ["check", *TUNED, "--only", "dot/f32/lengths"],
    "explain": ["explain", "x.txt", *TUNED],
    "reveal": ["reveal", *TUNED, "--size", "8"],
}
USERS_TEXTS = [
    "My notes on dotbench_format.\n",
    '{"context": {"date": "today"}, "benchmarks": [{"name": "BM_mine"}]}',
    '{"results": [{"case": "mine", "time": 2}]}',
    '{"my runs": [{"context": {"dotbench_format": 1}}]}',
    "[" * 100_000,
]


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", environment(tmp_path)["XDG_CACHE_HOME"])
    (tmp_path / "x.txt").write_text("1 2 3\n")


@pytest.mark.parametrize("text", USERS_TEXTS, ids=range(len(USERS_TEXTS)))
@pytest.mark.parametrize(
    "words",
    [*([*words, "--out"] for words in COMMANDS.values()), ["tune", "--out"], ["--benchmark_out"]],
    ids=lambda words: words[0],
)
def test_a_file_of_the_users_is_not_replaced(tmp_path, words, text):
    (tmp_path / "mine.json").write_text(text)
    (tmp_path / "link.json").symlink_to("mine.json")
    for name in ("mine.json", "link.json"):
        done = dotbench(*words, name, env=NO_GPU)
        assert (done.returncode, done.stdout) == (2, "")
        assert f"{name}, which dotbench did not write" in done.stderr
    assert (tmp_path / "mine.json").read_text() == text


def test_the_refusal_comes_before_a_kernel_is_compiled(tmp_path):
    done = dotbench("check", "--kernel", write_kernel(tmp_path, ""), "--out", "x.txt")
    assert (done.returncode, "did not write" in done.stderr) == (2, True)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
def test_an_empty_file_and_an_earlier_output_are_replaced(tmp_path, words):
    out = tmp_path / "out.json"
    out.touch()
    assert dotbench(*words, "--out", out).returncode == 0
    out.write_text(json.dumps(strict_json(out.read_text()) | {"earlier": 1}, indent=1))
    assert dotbench(*words, "--out", out).returncode == 0
    assert "earlier" not in strict_json(out.read_text())


@pytest.mark.parametrize(
    "file",
    [
        *(ROOT / "tests/released/data" / name for name in ("checked.json", "explained.json")),
        ROOT / "kernels/include/dotbench/core/launch_table.inc",
    ],
    ids=lambda file: file.name,
)
def test_the_output_of_an_earlier_release_is_replaced(file):
    assert dotbench(*COMMANDS["explain"], "--out", shutil.copy(file, "out")).returncode == 0


def test_a_file_that_appears_during_a_run_is_kept_and_so_are_the_results(tmp_path):
    body = 'while (access("out.json", F_OK) != 0) { std::ofstream("started"); usleep(1000); }'
    kernel = write_kernel(tmp_path, body, preamble="#include <unistd.h>\n#include <fstream>")
    words = [*CPU, *BRIEF, "--size=8", "--type=f32", "--variant=mine", "--kernel", kernel]
    with subprocess.Popen([BINARY, *words, "--budget=60", "--out", "out.json"]) as run:
        wait_until(Path("started").exists)
        Path("out.json").write_text("mine")
    assert (run.returncode, Path("out.json").read_text()) == (0, "mine")
    assert strict_json(Path("out.partial.json").read_text())["context"]["partial"] is False


def test_the_stored_command_keeps_what_tells_the_inputs_apart(tmp_path):
    x, y = (tmp_path / "secret place" / name / "data.txt" for name in ("before", "after"))
    for file in (x, y):
        file.parent.mkdir(parents=True)
        file.write_text("x\n1\n2\n")
    out = tmp_path / "secret place/out.json"
    assert dotbench(*TUNED, *BRIEF, "--x", x, f"--y={y}", "--out", out).returncode == 0
    document = strict_json(out.read_text())
    stored = ["--x", "before/data.txt", "--y=after/data.txt", "--out", "out.json"]
    assert shlex.split(document["context"]["command"])[-5:] == stored
    assert document["context"].get("executable", "dotbench") == "dotbench"
    assert document["benchmarks"][0]["params"]["files"] == "data.txt,data.txt"

    assert dotbench("explain", x, y, *TUNED, "--out", out).returncode == 0
    notes = strict_json(out.read_text())["notes"]
    assert [note.split(":")[0] for note in notes] == ["before/data.txt", "after/data.txt"]


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_kernels_message_loses_its_folders(tmp_path, command):
    folder = tmp_path / "secret place"
    folder.mkdir()
    body = """throw std::runtime_error("in " __FILE__ ": no '/secret/table.bin', 1/2 / 3");"""
    kernel = write_kernel(folder, body, preamble="#include <stdexcept>")
    done = dotbench(*COMMANDS[command], "--variant=mine", "--kernel", kernel, "--out", "out.json")
    text = Path("out.json").read_text()
    assert done.returncode == 1
    assert "in mine.cpp: no 'table.bin', 1/2 / 3" in text
    assert [word for word in ("secret", tmp_path.name, str(ROOT)) if word in text] == []
