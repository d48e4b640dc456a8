"""Imports the package from the build under test, and runs a test on each framework and device."""

import os
import sys
from pathlib import Path

import pytest
from array_places import PLACES

BUILD = Path(os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[2] / "build/dotbench")).parent
sys.path.insert(0, str(BUILD / "python"))
# JAX would take most of the GPU's memory from the other tests.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_collection_modifyitems(items):
    # These come last: a framework keeps the GPU open, which a later benchmark would report as busy.
    items.sort(key=lambda item: item.path.parent == Path(__file__).parent)


@pytest.fixture(params=PLACES)
def place(request):
    return request.param()


@pytest.fixture
def child_environment():
    paths = [str(BUILD / "python"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
