"""How lower precision, missing digits, impossible times and judged calls are shown."""

import csv
import re

import pytest
from report_samples import (
    CPU_TUNED,
    CUBLAS,
    READ,
    SIZES,
    TUNED,
    case,
    changed,
    charts,
    every_kind_of_case,
    fail,
    results,
    run_of,
    save,
)

from dotbench_report._answer import answer
from dotbench_report._charts.catalog import PLOTS

TF32 = TUNED.but(name="mine", latency=4.2, ulps=0.5, bits=(11, 24))
UNMARKED = re.compile(r"\bmine\b(?! \(11 bits\))")


def picks(document):
    return [pick.names for pick in answer(run_of(document)).tables[0].rows[0].picks]


@pytest.fixture
def rendered(cli, tmp_path):
    def render(document):
        path = save(tmp_path / "r.json", document)
        assert cli("render", path, "--out", tmp_path, "--format", "md,csv").status == 0
        return [(tmp_path / name).read_text() for name in ("report.html", "report.md")]

    return render


@pytest.mark.parametrize(
    ("bits", "label"), [((11, 24), "mine (11 bits)"), ((24, 8), "mine (8 bits)")]
)
def test_the_mark_is_the_smaller_number_of_bits(bits, label):
    assert picks(results([case(1024)], [TF32.but(bits=bits)])) == [(label,)] * 3


def test_every_plot_marks_lower_precision():
    document = results(every_kind_of_case(), [READ, CUBLAS, TUNED, TF32], rounds=1)
    changed(document, "mine", repeat_runs=100, repeat_distinct=1, repeat_spread_ulps=0)
    drawn = [repr(chart) for chart in charts([run_of(document)], PLOTS)]
    assert len(drawn) > 10
    assert all("mine (11 bits)" in chart and not UNMARKED.search(chart) for chart in drawn)


def test_every_table_marks_lower_precision(rendered, tmp_path):
    document = fail(results([case(1024), case(4096)], [TUNED, TF32]), "mine", "wrong", 4096)
    for page in rendered(document):
        text = re.sub(r'src="data:[^"]*"', "", page)
        assert text.count("mine (11 bits)") >= 4 and not UNMARKED.search(text)
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert {(r["variant"], r["precision_bits"]) for r in rows} == {("mine", "11"), ("tuned", "")}


def test_compare_and_history_mark_lower_precision(cli, compare_files, tmp_path):
    old = results([case(1024)], [TF32])
    new = results(
        [case(1024)], [TF32], slow={"mine": 2}, date="2026-02-01T00:00:00+00:00", commit="def5678"
    )
    compared = compare_files(old, new, save_output=True)
    texts = [compared.out, cli("history", tmp_path, "--out", tmp_path / "out").out]
    names = "comparison.md", "comparison.svg", "history.svg"
    texts += [(tmp_path / "out" / name).read_text() for name in names]
    assert all("(11 bits)" in text and not UNMARKED.search(text) for text in texts[:-1])
    assert "bits)" in texts[-1]
    assert compared.json["cases"][0]["precision_bits"] == 11


def test_declaring_fewer_bits_is_a_loss_of_accuracy(compare_files):
    full, lower = (results([case(1024)], [kernel]) for kernel in (TF32.but(bits=None), TF32))
    outcome = compare_files(full, lower)
    assert (outcome.status, "only 11 bits" in outcome.out) == (1, True)
    assert compare_files(lower, full).status == 0


def test_lower_precision_without_its_bits_is_refused(compare_files):
    document = changed(results(rounds=1), "tuned", lower_precision=True)
    outcome = compare_files(document, document)
    assert (outcome.status, "no `input_bits`" in outcome.err) == (2, True)


def test_lower_precision_is_never_recommended_over_full_precision():
    cases = [case(1024), case(4096)]
    assert picks(results(cases, [TUNED, TF32])) == [("tuned",)] * 3
    assert picks(results(cases, [TUNED.but(repeatable=False), TF32]))[1] == ()
    assert picks(fail(results(cases, [TUNED, TF32]), "tuned", "skipped", 4096))[0] == ("tuned",)


def test_lower_precision_does_not_make_the_gpu_pay_sooner():
    document = results([case(n) for n in SIZES], [TUNED, TF32.but(latency=0.01), CPU_TUNED])
    assert "from n = 2¹⁶" in answer(run_of(document)).findings[0]


@pytest.mark.parametrize(
    ("cache", "latency", "fastest"),
    [("cold", 1.9, "tuned"), ("cold", 2.1, "fast"), ("hot", 1.9, "fast")],
)
def test_a_cold_time_under_half_the_floors_is_never_recommended(cache, latency, fastest):
    kernels = [READ, TUNED, TUNED.but(name="fast", latency=latency)]
    document = results([case(1024, cache=cache)], kernels)
    assert picks(document)[0] == (fastest,)
    assert bool(answer(run_of(document)).warnings) == (fastest == "tuned")


def test_a_slow_round_of_the_floor_accuses_nobody():
    document = results([case(1024)], [READ, TUNED], rounds=2)
    document["benchmarks"][0]["real_time"] *= 1000
    assert (picks(document)[0], answer(run_of(document)).warnings) == (("tuned",), [])


def test_nothing_is_recommended_if_only_an_impossible_time_is_left():
    assert picks(results([case(1024)], [READ, TUNED.but(latency=1)])) == [()] * 3


@pytest.mark.parametrize(
    ("keys", "marked"),
    [
        ({"structure_only": True}, False),
        ({"rel_error": 0.49}, False),
        ({"rel_error": 0.5}, True),
        ({"rel_error": None, "value": ["nan"]}, True),
        ({"rel_error": None, "exact": ["0x0p+0"]}, True),
        ({"rel_error": None, "value": ["nan"], "exact": ["inf"]}, False),
    ],
    ids=str,
)
def test_only_a_result_without_a_correct_digit_is_marked_and_passed_over(rendered, keys, marked):
    document = changed(results([case(1024)], [READ, CUBLAS, TUNED]), "tuned", **keys)
    assert picks(document)[0] == ("cublas" if marked else "tuned",)
    for page in rendered(document):
        assert page.count("* no correct digit") == page.count("off by half the exact") == marked


@pytest.mark.parametrize(
    ("data", "error", "fastest"),
    [("uniform", 1, "tuned*"), ("uniform", None, "cublas"), ("positive", 1, "cublas")],
)
def test_one_of_many_sums_that_cancels_by_chance_rules_nobody_out(data, error, fastest):
    document = results([case(128, op="batched", batch=1000, data=data)], [CUBLAS, TUNED])
    assert picks(changed(document, "tuned", rel_error=error))[0] == (fastest,)


def test_where_no_result_has_a_correct_digit_the_fastest_is_marked():
    document = changed(results([case(1024)], [TUNED]), "tuned", rel_error=1)
    assert picks(document)[0] == ("tuned*",)


def test_the_default_stream_and_a_busy_cpu_are_noted(rendered):
    document = changed(results([case(1024)], [CUBLAS, TUNED]), "tuned", ignores_stream=True)
    document["context"]["cpu_busy"] = True
    for page in rendered(document):
        assert "The time of tuned was taken on the default stream" in page
        assert "kept the CPU busy" in page


def test_the_hosts_clock_and_time_are_shown(rendered, tmp_path):
    document = changed(
        results([case(1024)], [CUBLAS, TUNED]), "tuned", host_clock=True, host_us=12.5
    )
    for page in rendered(document):
        assert "tuned (host clock)" in page and "cublas (host clock)" not in page
        assert "Holds the host" in page and "12.5" in page and "includes the launch" in page
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert [(r["host_clock"], r["host_us"]) for r in rows] == [("False", ""), ("True", "12.5")]


@pytest.mark.parametrize("rounds", [range(10), [3]], ids=["every round", "one round"])
def test_times_from_different_clocks_are_not_compared(compare_files, rounds):
    old, new = (results([case(1024)], [CUBLAS, TUNED], slow={"tuned": k}) for k in (1, 2))
    for row in new["benchmarks"]:
        row["host_clock"] = row["variant"] == "tuned" and row["round"] in rounds
    outcome = compare_files(old, new, save_output=True)
    assert (outcome.status, "different clocks" in outcome.out) == (3, True)
    assert [change["kind"] for change in outcome.json["changes"]] == ["other clock"]
    assert [row["variant"] for row in outcome.json["cases"]] == ["cublas"]


def test_times_that_are_both_from_the_hosts_clock_are_compared(compare_files):
    old, new = (results([case(1024)], [TUNED], slow={"tuned": k}) for k in (1, 2))
    both = (changed(document, "tuned", host_clock=True) for document in (old, new))
    assert compare_files(*both).status == 1


def test_the_judged_calls_of_all_rounds_are_counted(rendered, compare_files):
    document = results([case(1024)], [READ, CUBLAS, TUNED])
    page, markdown = rendered(document)
    assert "600 timed calls were judged" in page and "600 timed calls were judged" in markdown
    assert markdown.count("| 300 |") == 2 and "not judged" not in page
    assert "600 timed calls" in compare_files(document, document).out


def test_an_old_file_says_that_its_timed_calls_were_not_judged(rendered, compare_files):
    old, new = (results([case(1024)], [READ, TUNED]) for _ in range(2))
    for row in old["benchmarks"]:
        del row["checked_calls"], row["lower_precision"]
    assert all("The timed calls were not judged" in page for page in rendered(old))
    out = compare_files(old, new).out
    assert "the old run were not judged" in out and "the new run were not" not in out
