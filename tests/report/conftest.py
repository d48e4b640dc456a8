import json
from types import SimpleNamespace

import pytest
from report_samples import save

from dotbench_report.cli import main


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(status=status, out=captured.out, err=captured.err)

    return run


@pytest.fixture
def compare_files(cli, tmp_path):
    """Runs `compare` on two documents. With `save_output`, the outcome also has the JSON."""

    def run(old, new, *flags, save_output=False):
        paths = save(tmp_path / "old.json", old), save(tmp_path / "new.json", new)
        out = ["--out", tmp_path / "out"] if save_output else []
        outcome = cli("compare", *paths, *flags, *out)
        if save_output:
            outcome.json = json.loads((tmp_path / "out/comparison.json").read_text())
        return outcome

    return run
