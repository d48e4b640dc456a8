"""Fits the tests to the machine: `gpu` tests are skipped without one, and Ctrl-C is heard.

Under pytest-xdist, one process runs all the tests that are marked to use the GPU, and the other
tests cannot see it.
"""

import functools
import os
import signal
import subprocess
from pathlib import Path

import pytest


@functools.cache
def why_there_is_no_gpu():
    binary = os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[1] / "build/dotbench")
    listed = subprocess.run([binary, "list"], capture_output=True, text=True, check=True).stdout
    return next((line.strip() for line in listed.splitlines() if "No usable GPU" in line), None)


def pytest_sessionstart():
    # A background job ignores SIGINT, and so would every program that a test means to interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def uses_gpu(item):
    return any(item.get_closest_marker(name) for name in ["gpu", "optional_gpu"])


# Before pytest-xdist reads the marks.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(uses_gpu, items):
        item.add_marker(pytest.mark.xdist_group("gpu"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with pytest.MonkeyPatch.context() as patch:
        if hasattr(item.config, "workerinput") and not uses_gpu(item):
            patch.setenv("CUDA_VISIBLE_DEVICES", "")
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (reason := why_there_is_no_gpu()):
        pytest.skip(reason)
