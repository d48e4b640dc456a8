"""What people pass around names no folder that it can do without."""

import json

import pytest
from report_samples import TUNED, case, results, save, untimed_row

from dotbench_report._paths import PathShortener


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("run --kernel /home/ann/k.cu --out=/home/ann/r.json", "run --kernel k.cu --out=r.json"),
        ("--x /d/one/x.npy --y /d/two/x.npy", "--x one/x.npy --y two/x.npy"),
        ("--kernel /d/a.cu,/e/b.cu", "--kernel a.cu,b.cu"),
        ("--x /d/w.npz:layer/0", "--x w.npz:layer/0"),
        ("--out '/home/Ann Lee/my run.json' --rounds 5", "--out 'my run.json' --rounds 5"),
        ("'--x=/home/a (1)/x.npy' '/d/a b/k.cu,/d/j.cu'", "'--x=x.npy' 'k.cu,j.cu'"),
        ("'/home/O'\\''Neil/x.npy'", "'x.npy'"),
        ("-O3 -I/home/ann/cccl -L/opt/lib/", "-O3 -Icccl -Llib"),
        ('File "/home/ann/k.py", line 3 (see /tmp/a/log)', 'File "k.py", line 3 (see log)'),
        ("/home/ann/k.cu:12: it's wrong, isn't it", "k.cu:12: it's wrong, isn't it"),
        ("--benchmark_filter=/f32/n=8/ --x /d/x.npy", "--benchmark_filter=/f32/n=8/ --x x.npy"),
        ("3 GB/s, 1 / 2, dot/f32/tuned, examples/k.cu, https://example.org/a/b", None),
    ],
)
def test_a_path_keeps_only_what_tells_it_from_the_others(text, short):
    assert PathShortener()(text) == (short or text)


def test_no_output_holds_a_folder_of_the_run_or_of_its_files(cli, tmp_path):
    paths = []
    for side in ("old", "new"):
        command = "dotbench run --kernel '/home/secret name/k.cu'"
        flags = f"-I/home/secret/{side}"
        document = results([case(1024)], [TUNED], command=command, flags=flags, commit="unknown")
        reason = "/home/secret name/k.cu stopped"
        document["untimed"].append(untimed_row(case(3), TUNED, "crashed", reason))
        paths.append(save(tmp_path / "secret" / side / "run/r.json", document))
    out = tmp_path / "out"
    flags = "--plot", "error_time", "--format", "svg,md,csv"
    assert cli("render", *paths, *flags, "--out", out).status == 0
    assert cli("compare", *paths, "--out", out).status == 0
    assert cli("history", tmp_path / "secret", "--out", out).status == 0
    for path in out.iterdir():
        assert b"secret" not in path.read_bytes() and b"name/k" not in path.read_bytes(), path.name
    markdown = (out / "report.md").read_text()
    assert "--kernel 'k.cu'" in markdown and "k.cu stopped" in markdown
    assert "Test GPU (old/run/r.json) and Test GPU (new/run/r.json)" in markdown
    assert json.loads((out / "comparison.json").read_text())["new"]["files"] == ["new/run/r.json"]
