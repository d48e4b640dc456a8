"""What is left after a signal, a full disk, a second run, or a kernel that crashes or hangs."""

import json
import os
import resource
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from run_support import BINARY, BRIEF, CPU, dotbench, results, strict_json, wait_until

SMALL = [*CPU, "--size", "1000", "--type", "f32"]
ENDLESS = [*CPU, "--size", "2^20", "--rounds", "10000"]

MISHAPS = """
#include <unistd.h>
#include <cstdlib>
#include <dotbench/kernel.hpp>

void launch(const dotbench::KernelCall<float>& call) {
  if (call.n == 20) std::abort();
  if (call.n == 30) sleep(60);
  float sum = call.n == 40;
  for (int i = 0; i < call.n; ++i) sum += call.x[i] * call.y[i];
  *call.result = sum;
}
DOTBENCH_KERNEL("moody", launch);
"""


def running_with(argument):
    """The supervisor and its workers, which share its command line."""
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if os.fsencode(argument) in command_line.read_bytes():
                found.append(command_line.parent.name)
        except OSError:
            continue
    return found


@contextmanager
def endless_run(out):
    command = [BINARY, *ENDLESS, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        try:
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_a_partial_file_and_no_worker(tmp_path, number):
    out = tmp_path / "results.json"
    with endless_run(out) as run:
        wait_until(lambda: out.exists() and len(running_with(out)) == 2)
        run.send_signal(number)
        assert run.wait(60) == -number
    wait_until(lambda: not running_with(out))
    document = strict_json(out.read_text())
    assert document["context"]["partial"] is True
    assert document["benchmarks"]


def test_a_partial_run_never_replaces_a_complete_one(tmp_path):
    out = tmp_path / "results.json"
    assert dotbench(*SMALL, *BRIEF, "--out", out).returncode == 0
    complete = out.read_text()
    for name in ("results.partial.json", "results.partial-2.json"):
        with endless_run(out) as run:
            wait_until((tmp_path / name).exists)
            run.terminate()
            run.wait(60)
    assert out.read_text() == complete

    assert dotbench(*SMALL, *BRIEF, "--seed", "9", "--out", out).returncode == 0
    assert strict_json(out.read_text())["context"]["seed"] == 9
    assert len(list(tmp_path.iterdir())) == 3


def test_a_run_leaves_alone_what_another_completes_meanwhile(tmp_path):
    out = tmp_path / "results.json"
    with endless_run(out) as run:
        wait_until(out.exists)
        assert dotbench(*SMALL, *BRIEF, "--out", out).returncode == 0
        run.terminate()
        run.wait(60)
    assert strict_json(out.read_text())["context"]["partial"] is False
    assert strict_json((tmp_path / "results.partial.json").read_text())["benchmarks"]


def test_a_full_disk_leaves_the_last_save(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    out = tmp_path / "results.json"
    done = dotbench(*ENDLESS, "--out", out, preexec_fn=limit_file_size)
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert strict_json(out.read_text())["context"]["partial"] is True
    assert list(tmp_path.iterdir()) == [out]


def test_out_follows_a_link_and_writes_into_a_pipe(tmp_path):
    link = tmp_path / "latest.json"
    link.symlink_to("real.json")
    assert dotbench(*SMALL, *BRIEF, "--out", link).returncode == 0
    assert link.is_symlink()
    assert strict_json((tmp_path / "real.json").read_text())["benchmarks"]
    assert dotbench(*SMALL, *BRIEF, "--out", "/dev/stdout").stdout.count('{"context"') == 1


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/proc/self/fd/2"])
def test_out_takes_its_turn_in_a_redirected_file(tmp_path, name):
    path = tmp_path / "log"
    with path.open("wb", buffering=0) as log:
        log.write(b"before\n")
        command = [BINARY, *SMALL, *BRIEF, "--out", name]
        subprocess.run(command, stdout=log, stderr=log, timeout=300, check=True)
        log.write(b"after\n")
    text = path.read_text()
    assert text.startswith("before\n")
    assert text.endswith("after\n")
    document, _ = json.JSONDecoder().raw_decode(text, text.index('{"context"'))
    assert document["benchmarks"]


@pytest.mark.parametrize("name", ["/dev/fd/0", "/dev/fd/999"])
def test_out_refuses_a_descriptor_that_cannot_be_written(tmp_path, name):
    path = tmp_path / "input"
    path.write_text("kept")
    with path.open() as source:
        done = dotbench(*SMALL, *BRIEF, "--out", name, stdin=source)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"cannot write '{name}'" in done.stderr
    assert path.read_text() == "kept"


def test_a_crash_a_hang_and_a_wrong_result_each_cost_one_case(tmp_path):
    kernel = tmp_path / "moody.cpp"
    kernel.write_text(MISHAPS)
    document = results(
        *CPU,
        "--kernel",
        kernel,
        "--variant",
        "cpu_tuned",
        "--type",
        "f32",
        "--size",
        "10,20,30,40,50",
        "--rounds",
        "2",
        "--timeout",
        "2",
        status=1,
    )
    untimed = [(row["n"], row["status"]) for row in document["untimed"]]
    assert untimed == [(20, "crashed"), (30, "timeout"), (40, "wrong")]
    timed = [(row["variant"], row["n"]) for row in document["benchmarks"]]
    assert [n for variant, n in timed if variant == "moody"] == [10, 50, 10, 50]
    assert len(timed) == 4 + 10
