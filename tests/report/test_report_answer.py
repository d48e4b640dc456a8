import pytest
from report_samples import (
    ATOMIC,
    CPU_TUNED,
    CUBLAS,
    EXACT,
    GPU,
    READ,
    SIZES,
    TUNED,
    case,
    fail,
    results,
    run_of,
)

from dotbench_report._answer import answer


def picks(document):
    rows = answer(run_of(document)).tables[0].rows
    return {row.sizes: [pick.names for pick in row.picks] for row in rows}


def test_each_range_names_the_fastest_the_fastest_repeatable_and_the_most_accurate():
    found = picks(results(kernels=[READ, CUBLAS, TUNED, EXACT, ATOMIC.but(latency=3, rate=800)]))
    assert found["2¹⁰ to 2¹⁴"] == [("atomic",), ("tuned",), ("exact",)]
    assert found["2²⁶ to 2²⁸"] == [("tuned",), ("tuned",), ("exact",)]


def test_a_gap_under_one_percent_is_a_tie():
    document = results([case(1024)], [TUNED, TUNED.but(name="twin")], noise=0, slow={"twin": 1.005})
    assert picks(document)["2¹⁰"] == [("tuned", "twin")] * 3


def test_a_gap_within_the_noise_is_a_tie():
    def fastest(noise):
        kernels = [TUNED, TUNED.but(name="twin")]
        return picks(results([case(1024)], kernels, 5, noise, slow={"twin": 1.04}))["2¹⁰"][0]

    assert fastest(0.001) == ("tuned",)
    assert set(fastest(0.2)) == {"tuned", "twin"}


@pytest.mark.parametrize(
    ("fast", "slow"),
    [
        ([2.4, 2.6], [6.0, 14.4]),
        ([2.5, 2.5], [2.6, 2.8]),
        ([2.5] * 5, [2.4, 3, 10, 40, 90]),
        ([2.5] * 5, [2.6, 2.6, 2.6, 2.6, 90]),
    ],
)
def test_few_or_wild_rounds_do_not_make_a_tie(fast, slow):
    document = results([case(1024)], [TUNED, TUNED.but(name="slow")], rounds=len(fast))
    for row in document["benchmarks"]:
        row["real_time"] = (fast if row["variant"] == "tuned" else slow)[row["round"]]
    assert picks(document)["2¹⁰"][0] == ("tuned",)


def test_a_variant_that_is_wrong_anywhere_is_never_recommended():
    document = fail(results(), "tuned", "wrong", n=2**28)
    assert picks(document)["2¹⁰ to 2¹⁴"][0] == ("exact",)
    assert "1 result failed" in answer(run_of(document)).warnings[0]


def test_the_headline_follows_the_winner_through_the_lengths():
    kernels = [READ, CUBLAS, TUNED, ATOMIC.but(latency=3, rate=800)]
    assert answer(run_of(results(kernels=kernels, noise=0))).headlines == [
        "In f32, atomic is fastest at n = 2¹⁰ to 2¹⁴ "
        "(3.01 to 3.16 µs, 2.61× as fast as cublas on average) "
        "and tuned is fastest at n = 2¹⁶ to 2²⁸ "
        "(5.16 to 680 µs, 1.25× as fast as cublas on average)."
    ]


@pytest.mark.parametrize(
    ("variant", "reason", "warned"),
    [
        ("cublas", "it skips terms (a known fault: its sum is wrong)", False),
        ("cublas", "it skips terms", True),
        ("tuned", "it threw: (a known fault: none)", True),
    ],
)
def test_only_a_peers_known_fault_is_no_warning(variant, reason, warned):
    document = fail(results(), variant, "wrong", n=1024)
    document["untimed"][0]["reason"] = reason
    found = answer(run_of(document))
    assert bool(found.warnings) == warned
    assert any("known fault" in finding for finding in found.findings) != warned


def test_skipping_the_long_cases_does_not_win_a_range():
    document = fail(results(kernels=[TUNED, TUNED.but(name="b", latency=9)]), "b", "skipped", 2**28)
    assert picks(document)["2²⁶ to 2²⁸"][0] == ("tuned",)


def test_the_cost_of_correct_rounding_is_stated():
    rounded = CUBLAS.but(name="mine", role="candidate", correctly_rounded=True)
    run = run_of(results(kernels=[CUBLAS, rounded], noise=0, slow={"mine": 1.25}))
    (finding,) = answer(run).findings
    assert finding.startswith("mine is always correctly rounded. Against cublas")
    assert "1.25× in f32" in finding


def test_the_cost_of_the_fallback_is_that_of_the_priced_operation():
    rounded = CUBLAS.but(name="mine", role="candidate", correctly_rounded=True)
    cases = [*map(case, SIZES), case(1024, data="hostile"), case(1024, op="sum", data="hostile")]
    document = results(cases, [CUBLAS, rounded], noise=0)
    for row in document["benchmarks"]:
        if row["variant"] == "mine" and "hostile" in row["case_id"]:
            slowdown = 2 if row["op"] == "dot" else 15
            row |= {"path": "fallback", "real_time": row["real_time"] * slowdown}
    (finding,) = answer(run_of(document)).findings
    assert finding.endswith("In the 1 case that needed its fallback, it took up to 2.0×.")


def test_the_gpu_pays_from_the_size_where_it_stays_ahead():
    # 5 µs against 0.2 µs + 8 bytes at 50 GB/s: they cross near 30,000 elements.
    findings = answer(run_of(results(kernels=[TUNED, CPU_TUNED]))).findings
    assert "the GPU beats the CPU from n = 2¹⁶ in f32" in findings[0]
    small = results([case(n) for n in SIZES[:3]], [TUNED, CPU_TUNED])
    assert "at no size up to 2¹⁴" in answer(run_of(small)).findings[0]


def test_a_cpu_report_says_why_the_gpu_did_not_run():
    document = results(kernels=[CPU_TUNED], gpu_unavailable="There is no NVIDIA driver.")
    (warning,) = answer(run_of(document)).warnings
    assert warning == "These are CPU results only. There is no NVIDIA driver."
    assert not answer(run_of(results(kernels=GPU))).warnings
