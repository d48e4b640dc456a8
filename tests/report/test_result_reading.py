import contextlib
import gzip
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import CUBLAS, TUNED, case, charts, plain, results, run_of, save, untimed_row

from dotbench_report import _limits, _page
from dotbench_report._answer import answer
from dotbench_report._charts.catalog import PLOTS, sections
from dotbench_report._compare.comparison import Options, compare
from dotbench_report._model import InputError
from dotbench_report._pooling import labelled_runs, pool
from dotbench_report._reading import read_file
from dotbench_report._sweeps import Study, describe

GOOD = json.dumps(results(rounds=1)).encode()


@pytest.mark.parametrize("command", ["render", "compare", "history"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b'{"context": {}, "benchmarks": []}', "holds no benchmarks"),
        (GOOD[: len(GOOD) // 2], "is truncated"),
        (gzip.compress(GOOD)[:-20], "truncated or damaged gzip"),
        (b"name,time\nBM_a,3\n", "is not JSON"),
        (b"\x89PNG\r\n\x1a\n\xff\xfe", "is not JSON"),
        (GOOD.replace(b"Test GPU", "Café".encode("latin-1")), "save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (GOOD.replace(b'"params": {', b'"params": {"a": [[[1]]], '), "nested too deeply"),
        (b"[1, 2]", "not a result file"),
        (b'{"name": "left-pad"}', "no list of `benchmarks`"),
        (GOOD.replace(b'"dotbench_format": 1', b'"dotbench_format": 2'), "newer format 2"),
        (GOOD.replace(b'"us"', b'"weeks"'), "unknown time unit `weeks`"),
        (GOOD.replace(b'"case_id"', b'"id"'), "row 1 of `benchmarks` has no text `case_id`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(
    cli, tmp_path, command, content, cause
):
    path = tmp_path / "bad.json"
    path.write_bytes(content)
    inputs = {"render": [path], "compare": [path, path], "history": [tmp_path]}[command]
    outcome = cli(command, *inputs, "--out", tmp_path / "out")
    assert outcome.status == 2
    assert "bad.json" in outcome.err and cause in outcome.err
    assert outcome.err.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "content",
    [gzip.compress(GOOD), b"\xef\xbb\xbf" + GOOD, GOOD.decode().encode("utf-16")],
    ids=["gzip", "BOM", "UTF-16"],
)
def test_other_encodings_read_the_same(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    (tmp_path / "b").write_bytes(GOOD)
    assert read_file(tmp_path / "a").rows == read_file(tmp_path / "b").rows


def test_time_units_become_microseconds():
    run = run_of(plain(("a", 2000, "ns"), ("a", 2, "us"), ("a", 0.002, "ms"), ("a", 2e-6, "s")))
    assert run.results[0].round_times == pytest.approx([2, 2, 2, 2])


def test_a_bare_nan_in_a_counter_is_harmless_but_as_a_time_it_is_a_failure():
    run = run_of(plain({"name": "a", "real_time": 5e3, "rate": math.nan}, ("b", math.nan, "us")))
    assert [(r.status, r.round_times) for r in run.results] == [("timed", [5]), ("error", [])]


def test_aggregates_are_no_rounds_unless_the_median_is_all_there_is():
    def aggregate(name, kind, time):
        row = {"name": f"{name}_{kind}", "run_name": name, "real_time": time, "time_unit": "us"}
        return row | {"run_type": "aggregate", "aggregate_name": kind}

    rows = ("a", 1, "us"), aggregate("a", "median", 9), aggregate("b", "stddev", 0.1)
    run = run_of(plain(*rows, aggregate("b", "median", 7)))
    assert {r.name: r.round_times for r in run.results} == {"a": [1], "b": [7]}


def test_repetitions_in_one_round_count_once():
    document = results([case(1024)], [TUNED], rounds=4)
    for row, (number, time) in zip(
        document["benchmarks"], [(0, 1), (0, 2), (0, 9), (1, 4)], strict=True
    ):
        row.update(round=number, real_time=time)
    assert run_of(document).results[0].round_times == [2, 4]


def test_a_length_saved_with_a_decimal_point_is_a_whole_number():
    assert describe(run_of(results([case(1024.0)])).results[0].case.setting()[2:3]) == "n = 2¹⁰"


def test_a_failure_in_any_round_takes_the_time_away():
    document = results([case(1024)], [TUNED])
    document["untimed"].append(untimed_row(case(1024), TUNED, "crashed"))
    assert [result.status for result in run_of(document).results] == ["crashed"]


def test_the_fastest_baseline_on_the_same_device_counts():
    baselines = (
        CUBLAS,
        CUBLAS.but(name="gemv", latency=6),
        CUBLAS.but(name="blas", latency=1, device="cpu"),
    )
    run = run_of(results([case(0)], [TUNED, *baselines], noise=0))
    assert run.results[0].speedup == pytest.approx(6 / 5)


def test_each_plain_file_in_a_folder_is_one_round(tmp_path):
    documents = [plain(("a", t, "us"), ("a", t + 2, "us")) for t in (1, 10)]
    files = [read_file(save(tmp_path / f"{i}.json", d)) for i, d in enumerate(documents)]
    assert pool(files).results[0].round_times == [2, 11]


@pytest.mark.parametrize(
    ("context", "labels"),
    [
        ({"suite": "ops"}, ["Test GPU"]),
        ({"device": "Other GPU"}, ["Test GPU", "Other GPU"]),
        ({"commit": "def"}, ["Test GPU (abc1234)", "Test GPU (def)"]),
        ({}, ["Test GPU (a/r.json)", "Test GPU (b/r.json)"]),
    ],
)
def test_files_are_labelled_by_what_tells_them_apart(tmp_path, context, labels):
    first = read_file(save(tmp_path / "a/r.json", results(rounds=1)))
    second = read_file(save(tmp_path / "b/r.json", results(rounds=1, **context)))
    assert [run.label for run in labelled_runs([first, second])] == labels


@pytest.mark.parametrize(("n", "runs"), [(1024, 2), (4096, 1)])
def test_runs_that_flags_describe_are_pooled_unless_they_have_the_same_cases(tmp_path, n, runs):
    documents = [results([case(size)], rounds=1, suite="custom") for size in (1024, n)]
    files = [read_file(save(tmp_path / f"{i}.json", d)) for i, d in enumerate(documents)]
    assert len(labelled_runs(files)) == runs


NEWER_KEYS = ["host_us", "host_clock", "seeds", "seed_rel_error", "seed_scaled_error", "profile"]
ODD = st.sampled_from([None, "", "x", -1, 0, 1.5, 1e308, math.inf, True, [], [1], {}, {"n": "x"}])
ODD |= st.sampled_from([[0] * 5, [None] * 5, ["x"] * 5, {"kernel_us": 1}, {"blocks": "x"}])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(sorted(results(rounds=1)["benchmarks"][0]) + NEWER_KEYS), ODD)
def test_an_odd_value_in_a_row_is_read_or_refused_but_never_a_crash(key, value):
    document = results([case(n) for n in (16, 64, 256)], [CUBLAS, TUNED], rounds=2)
    for row in document["benchmarks"][1::6]:
        row[key] = value
        if key in case(0):
            row["params"] = row["params"] | {key: value}
    with contextlib.suppress(InputError):
        run = run_of(document)
        assert answer(run).tables and charts([run], PLOTS)
        assert _page.data(Study([run]), sections([run], ["summary"]))["contests"]
        _limits.tables(Study([run]))
        assert compare(run, run, Options()).status == 3
