import math
import random

import pytest
from report_samples import (
    ATOMIC,
    CUBLAS,
    EXACT,
    GPU,
    READ,
    TUNED,
    case,
    fail,
    plain,
    results,
    run_of,
    save,
)

from dotbench_report._compare.comparison import Options, compare
from dotbench_report._compare.output import as_chart


def kinds(old, new):
    changes = compare(run_of(old), run_of(new), Options()).changes
    return {(change.kind, change.result.variant.name) for change in changes}


def test_a_build_against_itself_passes_with_one_count(compare_files):
    outcome = compare_files(results(), results(seed=1), "--strict")
    assert outcome.status == 0
    assert "Same time, within 3%: 50 cases." in outcome.out
    assert "tuned" not in outcome.out


def test_a_slowdown_is_in_every_output(compare_files, tmp_path):
    outcome = compare_files(results(), results(seed=1, slow={"tuned": 1.05}), save_output=True)
    assert outcome.status == outcome.json["status"] == 1
    slower = [entry for entry in outcome.json["cases"] if entry["verdict"] == "slower"]
    assert [entry["variant"] for entry in slower] == ["tuned"] * 10
    assert all(1.04 < e["interval"][0] < e["ratio"] < e["interval"][1] < 1.06 for e in slower)
    assert "Regression: 10 slower" in outcome.out
    assert (tmp_path / "out/comparison.md").read_text().count("| slower |") == 10
    assert (tmp_path / "out/comparison.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_keeps_the_changes_when_it_must_cut():
    comparison = compare(run_of(results()), run_of(results(slow={"exact": 1.1})), Options())
    series = {one.label: one.points for one in as_chart(comparison).panels[0].series}
    assert [point.x for point in series["slower"]] == pytest.approx([1.1] * 11)
    assert as_chart(comparison).panels[0].y.categories[0] == "exact over all 10 cases"
    assert len(series["same"]) == 30


@pytest.mark.parametrize("flags", [("--threshold", "8"), ("--ignore", "n=*/tuned")])
def test_flags_let_a_slowdown_pass(compare_files, flags):
    assert compare_files(results(), results(slow={"tuned": 1.05}), *flags).status == 0


def test_controls_warn_of_drift_but_neither_fail_nor_excuse(compare_files):
    drift = {"read": 1.1, "cublas": 1.1}
    outcome = compare_files(results(), results(slow=drift))
    assert outcome.status == 0
    assert "The machine drifted" in outcome.out
    assert compare_files(results(), results(slow=drift | {"tuned": 1.1})).status == 1


@pytest.mark.parametrize(
    ("new", "status", "words"),
    [
        (fail(results(), "tuned", "wrong", 1024), 1, "1 fails"),
        (fail(results(), "cublas", "timeout", 1024), 1, "1 fails"),
        (results(kernels=GPU[:-1]), 1, "10 gone"),
        (results(kernels=[*GPU, TUNED.but(name="mine")]), 0, "10 new"),
        (results(slow={"tuned": 0.8}), 0, "10 faster"),
        (fail(results(), "tuned", "skipped", 1024), 3, "skipped 1 case"),
        (results(kernels=GPU[:-1], partial=True), 3, "10 not reached"),
        (results(rounds=0, partial=True), 3, "The new run is partial"),
        (results(partial=True, slow={"tuned": 1.2}), 1, "10 slower"),
        (results(gpu_busy=True), 3, "Another process used the GPU"),
        (results(gpu_throttled=True), 3, "throttled"),
        (results(rounds=1), 3, "a verdict takes at least 5"),
        (results(driver="999"), 0, "The driver differs: none → 999"),
        (results(suite="full"), 0, "The suite differs: default → full"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_exit_status(compare_files, new, status, words):
    outcome = compare_files(results(), new)
    assert outcome.status == status
    assert words in outcome.out


def test_an_old_failure_is_named_but_is_no_regression():
    broken = fail(results(), "tuned", "wrong")
    assert kinds(broken, broken) == {("still fails", "tuned")}
    assert kinds(broken, results()) == {("fixed", "tuned")}


def test_undecided_cases_fail_only_a_strict_comparison(compare_files):
    old, new = results(noise=0.04), results(noise=0.04, seed=1)
    assert compare_files(old, new).status == 0
    outcome = compare_files(old, new, "--strict")
    assert outcome.status == 3
    assert "rounds a side should settle" in outcome.out


def test_different_devices_are_refused_unless_the_user_insists(compare_files):
    refused = compare_files(results(), results(device="Other GPU"))
    assert refused.status == 2
    assert "Test GPU" in refused.err and "Other GPU" in refused.err
    assert (
        compare_files(results(), results(device="Other"), "--allow-different-devices").status == 0
    )


@pytest.mark.parametrize("new", [results([case(7)]), plain(("a", 1, "us"))], ids=["sizes", "plain"])
def test_files_with_nothing_in_common_are_refused(compare_files, new):
    outcome = compare_files(results(), new)
    assert (outcome.status, "no case in common" in outcome.err) == (2, True)


@pytest.mark.parametrize("threshold", ["-1", "nan", "three"])
def test_a_bad_threshold_is_refused(compare_files, threshold):
    assert compare_files(results(), results(), "--threshold", threshold).status == 2


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (TUNED, TUNED.but(ulps=3), "bits changed"),
        (TUNED, TUNED.but(ulps=0), "bits changed"),
        (TUNED, TUNED.but(repeatable=False), "bits changed"),
        (TUNED, TUNED.but(ulps=20), "less accurate"),
        (EXACT, EXACT.but(ulps=1), "less accurate"),
        (EXACT, EXACT.but(correctly_rounded=False), "less accurate"),
        (ATOMIC, ATOMIC.but(ulps=3000), None),
        (ATOMIC, ATOMIC.but(ulps=1e9), "less accurate"),
    ],
)
def test_changes_in_accuracy(old, new, expected):
    found = kinds(results(kernels=[READ, old]), results(kernels=[READ, new]))
    assert found == ({(expected, old.name)} if expected else set())


def test_the_luck_of_atomics_is_not_a_loss_but_a_thousandfold_error_is():
    rng = random.Random(3)
    cases = [case(4**k, cache=cache) for k in range(5, 15) for cache in ("cold", "hot")]

    def drawn(scale):
        document = results(cases, [ATOMIC], rounds=1)
        for row in document["benchmarks"]:
            row["ulp_error"] = abs(rng.gauss(0, scale))
        return document

    assert not any(kinds(drawn(300), drawn(300)) for _ in range(50))
    assert kinds(drawn(300), drawn(300_000)) == {("less accurate", "atomic")}


def test_errors_on_other_inputs_are_not_compared(compare_files):
    new = results(kernels=[CUBLAS, TUNED.but(ulps=500)])
    for row in new["benchmarks"]:
        row["exact"] = ["0x1p+1"]
    outcome = compare_files(results(kernels=[CUBLAS, TUNED]), new)
    assert (outcome.status, "The inputs differ in 20 cases" in outcome.out) == (0, True)


def test_folders_of_one_round_files_are_pooled(cli, tmp_path):
    for seed in range(6):
        save(tmp_path / f"old/{seed}.json", results(rounds=1, seed=seed))
        save(tmp_path / f"new/{seed}.json", results(rounds=1, seed=9 + seed, slow={"tuned": 1.1}))
    assert cli("compare", tmp_path / "old", tmp_path / "new").status == 1
    save(tmp_path / "new/stray.json", results(rounds=1, commit="other"))
    outcome = cli("compare", tmp_path / "old", tmp_path / "new")
    assert (outcome.status, "stray.json" in outcome.err) == (2, True)


def test_plain_files_compare_across_time_units(compare_files):
    old = plain(*[("a", 2.0, "ms"), ("b", 2.0, "ms")] * 5)
    new = plain(*[("a", 2e6, "ns"), ("b", 3e3, "us")] * 5)
    outcome = compare_files(old, new)
    assert "Regression: 1 slower" in outcome.out and "2.00 ms → 3.00 ms" in outcome.out
    assert "share a process" in outcome.out


@pytest.mark.parametrize(
    "row",
    [{"real_time": 0, "error_occurred": True}, {"real_time": math.nan}, {"real_time": 0}],
    ids=str,
)
def test_a_failed_plain_row_is_never_a_gain(row):
    old = plain(*[("a", 2.0, "ms")] * 5)
    assert kinds(old, plain(*[row | {"name": "a"}] * 5)) == {("fails", "")}


def twenty_rows(first):
    quiet = [10, 10.1, 9.9, 10.05, 9.95]
    rows = [
        (f"dot/{i}", time, "us") for i in range(20) for time in (quiet if i else first or quiet)
    ]
    return plain(*rows)


def test_a_still_slower_round_does_not_hide_a_tenfold_slowdown(compare_files):
    outcome = compare_files(twenty_rows(None), twenty_rows([100, 101, 99, 100, 1000]))
    assert (outcome.status, "Regression: 1 slower" in outcome.out) == (1, True)
    assert "left out 1 outlier among 200" in outcome.out


def test_an_undecided_case_far_past_the_threshold_does_not_pass(compare_files):
    old, new = twenty_rows(None), twenty_rows([9, 14, 20, 30, 45])
    outcome = compare_files(old, new)
    assert (outcome.status, "far past the threshold: 1 case" in outcome.out) == (3, True)
    assert "No regression found" not in outcome.out
    assert compare_files(old, new, "--threshold", "100").status == 0
    assert compare_files(new, old).status == 0


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("timeout", "wrong", "fails"),
        ("crashed", "wrong", "fails"),
        ("skipped", "wrong", "fails"),
        ("wrong", "crashed", "still fails"),
        ("timeout", "timeout", "still fails"),
    ],
)
def test_a_new_wrong_result_is_a_regression_whatever_went_before(old, new, kind):
    assert kinds(fail(results(), "tuned", old), fail(results(), "tuned", new)) == {(kind, "tuned")}


def test_a_timeout_in_one_round_does_not_hide_a_wrong_result_in_another():
    old, new = (fail(results(), "tuned", "timeout") for _ in range(2))
    new["untimed"] += fail(results(), "tuned", "wrong")["untimed"]
    assert kinds(old, new) == {("fails", "tuned")}


def aggregates(repetitions=10, unit="ns", **times):
    row = {"run_name": "work", "run_type": "aggregate", "time_unit": unit}
    row["repetitions"] = repetitions
    return plain(
        *(
            row | {"name": f"work_{kind}", "aggregate_name": kind, "real_time": time}
            for kind, time in times.items()
        )
    )


@pytest.mark.parametrize(
    ("new", "status", "words"),
    [
        (aggregates(mean=9295, median=9233, stddev=936, cv=0.1), 1, "806 ns → 9.23 µs"),
        (aggregates(unit="us", mean=9.295, stddev=0.936), 1, "1 slower"),
        (plain(*[("work", 9, "us")] * 5), 1, "1 slower"),
        (aggregates(mean=808, stddev=4), 0, "Same time, within 3%: 1 case"),
        (aggregates(mean=1600, stddev=1200), 3, "far past the threshold"),
        (aggregates(repetitions=2, mean=808, stddev=4), 3, "Too few rounds"),
        (aggregates(median=9233), 3, "Too few rounds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_with_only_aggregates_are_compared(compare_files, new, status, words):
    outcome = compare_files(aggregates(mean=806, stddev=5), new)
    assert (outcome.status, words in outcome.out) == (status, True)
