import gzip
import json

import pytest

SUITES = [
    "default",
    "classic",
    "accuracy",
    "ops",
    "reductions",
    "matrix",
    "ragged",
    "statistics",
    "in_use",
]


@pytest.fixture
def documented(checkout):
    """A checkout with a published run, and pages that link to two plots."""
    (checkout.root / "README.md").write_text("![Time](reports/h100/default/time.png)")
    (checkout.root / "docs").mkdir()
    (checkout.root / "docs/exact.md").write_text("![](../reports/h100/accuracy/error.png)")
    (checkout.root / "reports/h100").mkdir(parents=True)
    (checkout.root / "reports/h100/earlier.png").touch()
    return checkout


def record(checkout, rows=(), **context):
    for suite in SUITES:
        usual = {"suite": suite, "device": "NVIDIA H100 80GB HBM3", "partial": False}
        results = {"context": usual | context, "benchmarks": list(rows), "untimed": []}
        (checkout.cwd / f"{suite}.json").write_text(json.dumps(results))


def publish(checkout, *arguments, **options):
    return checkout.run(*arguments, script="scripts/publish.sh", **options)


def published(checkout):
    reports = checkout.root / "reports"
    return {str(path.relative_to(reports)) for path in reports.rglob("*") if path.is_file()}


def test_runs_everything_and_keeps_only_results_the_summary_and_linked_plots(documented):
    publish(documented)
    *suites, peers, profile = (call["arguments"] for call in documented.calls("program"))
    assert [arguments[2] for arguments in suites] == SUITES
    assert peers[2].endswith("examples/peers.py") and "--profile" in profile
    results = [f"{run}.json.gz" for run in (*SUITES, "peers", "profile")]
    plots = ["default/time.png", "accuracy/error.png"]
    summary = [f"summary/{name}" for name in ("report.md", "time.png", "error.png")]
    assert published(documented) == {f"h100/{name}" for name in results + plots + summary}
    drawn = documented.calls("report")[0]["arguments"]
    expected = [*results, "--plot", "summary"]
    assert [word.rpartition("/")[2] for word in drawn[1:]][: len(expected)] == expected


def test_the_peers_may_be_missing_but_a_profile_must_have_counters(documented):
    record(documented)
    assert "holds no peers.json" in publish(documented, "--from", ".")
    results = json.loads((documented.cwd / "ops.json").read_text())
    results["context"] |= {"suite": "custom", "profiler_problem": "There is no ncu."}
    (documented.cwd / "profile.json").write_text(json.dumps(results))
    assert "holds no counters. There is no ncu." in publish(documented, "--from", ".", status=2)


def test_publishing_the_published_run_again_gives_the_same_bytes(documented):
    record(documented)
    publish(documented, "--from", ".")
    folder = documented.root / "reports/h100"
    before = (folder / "ops.json.gz").read_bytes()
    publish(documented, "--from", folder)
    assert (folder / "ops.json.gz").read_bytes() == before
    assert not documented.calls("program")


def test_removes_the_host_uuids_and_paths_and_nothing_else(documented):
    row = {"name": "dot/f32/n=1024/tuned", "device": "gpu", "label": "3 GB/s / 2", "time": 0.1}
    record(
        documented,
        rows=[row],
        host_name="gpu",
        executable="/home/user/build/dotbench",
        command="/a/dotbench --device GPU-0123abcd-0123-4567-89ab-0123456789ab "
        "--out '/home/my files/ops.json' --x=/data/x.npy --y gpu.npy",
        flags="-O3 -I/home/user/cccl",
    )
    publish(documented, "--from", ".")
    results = json.loads(
        gzip.decompress((documented.root / "reports/h100/ops.json.gz").read_bytes())
    )
    assert results["benchmarks"] == [row]
    assert results["context"] == {
        "suite": "ops",
        "device": "NVIDIA H100 80GB HBM3",
        "partial": False,
        "executable": "dotbench",
        "command": "dotbench --device GPU-UUID --out 'ops.json' --x=x.npy --y HOST.npy",
        "flags": "-O3 -Icccl",
    }


@pytest.mark.parametrize(
    ("context", "env", "cause"),
    [
        ({"partial": True}, {}, "did not finish"),
        ({"suite": "quick"}, {}, "holds the suite quick"),
        ({"device": "NVIDIA H200"}, {}, "is from NVIDIA H200"),
        ({}, {"STAND_IN_PLOT_BYTES": "2500000"}, "the limit is 8.0 MB"),
        ({}, {"STAND_IN_REPORT_STATUS": "2"}, "could not be drawn"),
    ],
)
def test_a_refusal_keeps_the_earlier_run(documented, context, env, cause):
    record(documented, **context)
    assert cause in publish(documented, "--from", ".", status=2, **env)
    assert published(documented) == {"h100/earlier.png"}


def test_a_truncated_or_absent_file_is_named(documented):
    record(documented)
    (documented.cwd / "ops.json").write_text('{"context": ')
    assert "ops.json is not a dotbench result file" in publish(documented, "--from=.", status=2)
    (documented.cwd / "ops.json").unlink()
    assert "neither ops.json" in publish(documented, "--from=.", status=2)


def test_a_link_to_a_plot_that_does_not_exist_lists_those_that_do(documented):
    record(documented)
    (documented.root / "README.md").write_text("![](reports/h100/default/tiem.png)")
    output = publish(documented, "--from", ".", status=2)
    assert "default/tiem.png" in output
    assert "default/time.png" in output


def test_a_run_with_a_finding_is_not_published(documented):
    publish(documented, status=1, STAND_IN_STATUS_FIRST="1")
    assert published(documented) == {"h100/earlier.png"}
