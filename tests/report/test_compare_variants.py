"""The verdicts on a variant's cases taken together."""

import gzip
import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from report_samples import (
    ATOMIC,
    CUBLAS,
    EXACT,
    HOSTILE,
    READ,
    SIZES,
    TUNED,
    case,
    plain,
    results,
    run_of,
    save,
)
from scipy import stats

from dotbench_report._compare.comparison import Options, compare
from dotbench_report._statistics import ratios, shift

PUBLISHED = Path(__file__).parents[2] / "reports/h100/default.json.gz"
CASES = [case(n, type=t, cache=c) for n in SIZES for t in ("f32", "f64") for c in ("cold", "hot")]
KERNELS = [READ, CUBLAS, TUNED, EXACT]
SHORT = "20 short cases (up to 2^18 terms)"


def is_short(row):
    return row["n"] <= 2**18


def slowed(document, factor, variants, where=is_short):
    for row in document["benchmarks"]:
        if row["variant"] in variants and where(row):
            row["real_time"] *= factor
    return document


def measured(seed, kernels=KERNELS, rounds=5, shared_by=None, **context):
    """As on an H100, all of a round's short calls move by about 2%, and each by 1% more."""
    document, rng = results(CASES, kernels, rounds, 0.01, seed, **context), random.Random(-seed - 1)
    levels = [rng.lognormvariate(0, 0.02) for _ in range(rounds)]
    for row in document["benchmarks"]:
        if is_short(row) and (shared_by is None or row["variant"] in shared_by):
            row["real_time"] *= levels[row["round"]]
    return document


def compared(old, new):
    return compare(run_of(old), run_of(new), Options())


def with_verdict(comparison, verdict):
    return {group.variant.name for group in comparison.variants if group.verdict == verdict}


def test_the_published_run_with_slower_short_vectors_is_a_regression(compare_files, tmp_path):
    old, new = (json.loads(gzip.decompress(PUBLISHED.read_bytes())) for _ in range(2))
    outcome = compare_files(old, slowed(new, 1.07, ["tuned"]), save_output=True)
    assert outcome.status == outcome.json["status"] == 1
    changed = [g for g in outcome.json["variants"] if g["verdict"] not in ("same", "undecided")]
    assert {(group["variant"], group["verdict"]) for group in changed} == {("tuned", "slower")}
    (short,) = (group for group in changed if "short cases" in group["cases"])
    assert 1.03 < short["interval"][0] < short["ratio"] == pytest.approx(1.07)
    assert outcome.out.splitlines()[1].startswith("Slower: tuned, +7.0% (")
    assert outcome.out.splitlines()[1].endswith(f"over {short['cases']}.")
    assert outcome.out.splitlines()[-1].startswith("Regression: ")
    markdown = (tmp_path / "out/comparison.md").read_text()
    assert markdown.split("\n\n")[2].startswith("- Slower: tuned, +7.0% (")


def test_five_percent_is_caught_in_the_noise_that_a_round_shares():
    pairs = [(measured(2 * i), slowed(measured(2 * i + 1), 1.05, ["tuned"])) for i in range(20)]
    comparisons = [compared(*pair) for pair in pairs]
    assert sum(with_verdict(c, "slower") == {"tuned"} for c in comparisons) >= 19
    assert sum(any(t.verdict == "slower" for t in c.timings) for c in comparisons) <= 10


@pytest.mark.parametrize("shared_by", [None, ["tuned"]], ids=["all variants", "one variant"])
def test_rows_that_share_their_noise_do_not_count_as_many(shared_by):
    runs = [run_of(measured(seed, shared_by=shared_by)) for seed in range(40)]
    # With no threshold, only the test stands between noise and an alarm.
    pairs = zip(runs[::2], runs[1::2], strict=True)
    assert sum(bool(with_verdict(compare(*pair, Options(0)), "slower")) for pair in pairs) <= 1


def test_two_speeds_that_both_sides_show_are_not_a_change():
    old = slowed(measured(0), 5, ["tuned"], lambda row: row["round"] < 2)
    new = slowed(measured(1), 5, ["tuned"], lambda row: row["round"] < 3)
    assert with_verdict(compared(old, new), "slower") == set()


@pytest.mark.parametrize("floor", [[], ["read"]], ids=["candidates", "the floor too"])
def test_all_of_our_variants_slower_at_once_are_caught(floor):
    comparison = compared(measured(0), slowed(measured(1), 1.07, ["tuned", "exact", *floor]))
    assert (comparison.status, with_verdict(comparison, "slower")) == (1, {"tuned", "exact"})


@pytest.mark.parametrize("factor", [0.8, 1.2])
@pytest.mark.parametrize("controls", [["cublas"], ["cublas", "read"]])
def test_a_control_that_moves_is_drift_and_blames_no_candidate(controls, factor):
    comparison = compared(measured(0), slowed(measured(1), factor, controls))
    assert with_verdict(comparison, "drift") == set(controls)
    assert with_verdict(comparison, "slower") == with_verdict(comparison, "faster") == set()
    assert comparison.status == 0


def test_a_slower_machine_neither_fails_nor_passes_but_a_change_beyond_it_fails():
    def on_slower_machine(tuned):
        slow = {"read": 1.1, "cublas": 1.12, "exact": 1.16, "atomic": 1.08, "tuned": tuned}
        kernels = [*KERNELS, ATOMIC]
        return compared(results(kernels=kernels), results(kernels=kernels, seed=1, slow=slow))

    drifted = on_slower_machine(1.15)
    assert drifted.status == 3
    assert drifted.doubts[0].startswith("exact and tuned took longer, but the floor and the")
    assert drifted.notes[0].startswith("atomic took longer in some cases, but unchanged code")
    slower = {c.result.variant.name for c in on_slower_machine(1.4).changes if c.kind == "slower"}
    assert slower == {"tuned"}


@pytest.mark.parametrize(("controls", "status"), [([], 1), (["read"], 1), (["read", "cublas"], 3)])
def test_one_row_must_move_further_than_rows_of_both_controls_did(controls, status):
    new = slowed(results(kernels=KERNELS, seed=1), 1.06, ["tuned"], lambda row: row["n"] == 2**24)
    slowed(new, 0.95, controls, lambda row: row["n"] == 2**22)
    assert compared(results(kernels=KERNELS), new).status == status


def test_builds_that_took_turns_are_not_excused_by_drift():
    slow = dict.fromkeys(("read", "cublas", "tuned", "exact"), 1.1)
    old, new = (results(kernels=KERNELS, slow=s, dotbench_look=1) for s in ({}, slow))
    assert compared(old, new).status == 1


@pytest.mark.parametrize(("scatter", "status"), [(1, 1), (1.08, 3)])
def test_a_cpu_whose_controls_moved_both_ways_cannot_show_a_small_change(scatter, status):
    kernels = [kernel.but(device="cpu") for kernel in KERNELS]
    new = results(CASES, kernels, 5, seed=1, slow={"tuned": 1.1})
    slowed(new, scatter, ["read", "cublas"], lambda row: row["type"] == "f32")
    slowed(new, 1 / scatter, ["read", "cublas"], lambda row: row["type"] == "f64")
    assert compared(results(CASES, kernels, 5), new).status == status


@pytest.mark.parametrize(
    ("where", "cases"),
    [
        (lambda row: True, "all 40 cases"),
        (is_short, SHORT),
        (lambda row: row["type"] == "f64", "20 f64 cases"),
        (lambda r: r["type"] == "f32" and not is_short(r), "10 long f32 cases (over 2^18 terms)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize(("factor", "word"), [(1.1, "Slower"), (0.9, "Faster")])
def test_one_line_names_the_cases_that_changed(compare_files, where, cases, factor, word):
    lines = compare_files(measured(0), slowed(measured(1), factor, ["exact"], where)).out
    (line,) = (line for line in lines.splitlines() if line.startswith(word))
    assert line.startswith(f"{word}: exact, ") and line.endswith(f"over {cases}.")


def test_a_gain_on_long_vectors_does_not_hide_a_loss_on_short_ones(compare_files):
    new = slowed(slowed(measured(1), 0.9, ["tuned"], lambda row: True), 1.06 / 0.9, ["tuned"])
    outcome = compare_files(measured(0), new)
    assert outcome.status == 1
    assert [line[:13] for line in outcome.out.splitlines()[1:3]] == [
        "Slower: tuned",
        "Faster: tuned",
    ]


@pytest.mark.parametrize("flags", [("--threshold", "8"), ("--ignore", "tuned")])
def test_flags_apply_to_variants_too(compare_files, flags):
    old, new = measured(3), slowed(measured(3), 1.035, ["tuned"])
    assert "Regression: 1 slower variant" in compare_files(old, new).out
    assert compare_files(old, new, *flags).status == 0


@pytest.mark.parametrize("rounds", [1, 2, 4])
def test_few_rounds_decide_nothing(compare_files, rounds):
    new = slowed(measured(1, rounds=rounds), 1.1, ["tuned"])
    outcome = compare_files(measured(0), new, save_output=True)
    assert outcome.status == 3
    assert {group["verdict"] for group in outcome.json["variants"]} == {"undecided"}


def test_a_suite_of_few_rounds_in_the_folder_does_not_blunt_the_others(cli, tmp_path):
    for side, document in (("old", measured(0)), ("new", slowed(measured(1), 1.05, ["tuned"]))):
        save(tmp_path / side / "default.json", document)
        save(tmp_path / side / "sums.json", results([case(1024, op="sum")], KERNELS, rounds=2))
    assert "Slower: tuned" in cli("compare", tmp_path / "old", tmp_path / "new").out


def test_rounds_that_against_added_are_not_looked_at_again(cli, tmp_path):
    for side in ("old", "new"):
        for seed in range(5):
            save(tmp_path / side / f"{seed}.json", measured(seed, rounds=1))
        later = measured(9, dotbench_look=2, slow={"tuned": 1.1} if side == "new" else {})
        save(tmp_path / side / "later.json", later)
    cli("compare", tmp_path / "old", tmp_path / "new", "--out", tmp_path)
    groups = json.loads((tmp_path / "comparison.json").read_text())["variants"]
    assert {round(group["ratio"], 9) for group in groups} == {1}


def test_other_projects_files_have_no_variants(compare_files):
    rows = plain(*[("a", 2.0, "ms"), ("b", 2.0, "ms")] * 5)
    assert compare_files(rows, rows, save_output=True).json["variants"] == []


def test_a_variants_name_stays_text(compare_files, tmp_path):
    kernels = [CUBLAS, replace(TUNED, name=HOSTILE)]
    new = results(kernels=kernels, slow={HOSTILE: 1.1})
    assert "\x1b" not in compare_files(results(kernels=kernels), new, save_output=True).out
    markdown = (tmp_path / "out/comparison.md").read_text()
    assert "- Slower: =&lt;script" in markdown and "<script" not in markdown


def test_the_shift_is_that_of_a_least_squares_fit():
    rng = np.random.default_rng(1)
    side, reference = np.repeat([0, 1], [5, 7]), rng.normal(0, 0.02, 12)
    logs = 0.05 * side + 0.7 * reference + rng.normal(0, 0.005, 12)
    design = np.column_stack([side, reference, np.ones(12)])
    fit, (squares,), *_ = np.linalg.lstsq(design, logs, rcond=None)
    error = np.sqrt(squares / 9 * np.linalg.inv(design.T @ design)[0, 0])

    found = shift((logs[:5], logs[5:]), (reference[:5], reference[5:]))
    assert (found.size, found.error, found.freedom) == pytest.approx((fit[0], error, 9))
    alone = ratios([shift((logs[:5], logs[5:]))])
    assert alone.p[0] == pytest.approx(stats.ttest_ind(logs[:5], logs[5:]).pvalue)


@pytest.mark.parametrize(("others_jump", "status"), [(False, 1), (True, 0)])
def test_one_row_of_a_variant_with_two_speeds_is_no_regression(others_jump, status):
    def in_one_case(row):
        return (row["n"], row["type"], row["cache"]) == (SIZES[0], "f32", "cold")

    old, new = (results(CASES, [*KERNELS, ATOMIC], 5, 0.002, seed) for seed in (1, 2))
    slowed(new, 1.15, ["atomic"], in_one_case)
    if others_jump:
        for side in (old, new):
            slowed(side, 1.2, ["atomic"], lambda row: row["cache"] == "hot" and row["round"] < 2)
    assert compared(old, new).status == status
