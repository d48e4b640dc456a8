"""The manual's own reduction, as the build made it."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("DOTBENCH_BINARY", Path(__file__).parents[2] / "build/dotbench")).parent


@pytest.mark.gpu
def test_it_prints_the_range_of_the_matrix_and_of_each_column():
    done = subprocess.run([BUILD / "examples/min_max"], capture_output=True, text=True, check=True)
    columns = ["column 1: 1.5 to 3", "column 2: 1 to 9", "column 3: 2.5 to 4"]
    assert done.stdout.splitlines() == ["all: 1 to 9", *columns]
