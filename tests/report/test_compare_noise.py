"""Two runs of one commit pass, and the noise that excuses them hides no real change."""

import pytest
from report_samples import CUBLAS, EXACT, READ, SIZES, TUNED, case, fail, results, run_of, save

from dotbench_report._compare.comparison import Options, compare

CASES = [case(n, cache=cache) for n in SIZES for cache in ("cold", "hot")]
KERNELS = [kernel.but(device="cpu") for kernel in (READ, CUBLAS, TUNED, EXACT)]
LONGEST = SIZES[-1]


def status_of(old, new):
    return compare(run_of(old), run_of(new), Options()).status


def with_rounds(document, variant, factors):
    """Scales each round of the variant's first case."""
    rows = [row for row in document["benchmarks"] if row["variant"] == variant]
    for row in rows:
        if row["case_id"] == rows[0]["case_id"]:
            row["real_time"] *= factors[row["round"]]
    return document


def on_shared_cpu(seed, **slow):
    return results(CASES, KERNELS, 5, 0.15, seed, slow)


def test_two_runs_on_a_noisy_cpu_pass():
    runs = [run_of(on_shared_cpu(seed)) for seed in range(40)]
    comparisons = [compare(*pair, Options()) for pair in zip(runs[::2], runs[1::2], strict=True)]
    assert all(max(t.ratio for t in c.undecided) > 1.1 for c in comparisons)
    assert sum(c.status == 0 for c in comparisons) >= 19
    assert all("unchanged code moved as far" in c.notes[0] for c in comparisons)


def test_that_noise_hides_neither_a_slower_variant_nor_one_row_far_beyond_it():
    for seed in range(0, 20, 2):
        assert status_of(on_shared_cpu(seed), on_shared_cpu(seed + 1, tuned=1.25)) != 0
        new = with_rounds(on_shared_cpu(seed + 1), "tuned", [3] * 5)
        assert status_of(on_shared_cpu(seed), new) != 0


def test_noise_on_the_cpu_excuses_nothing_on_the_gpu():
    old, new = on_shared_cpu(0), on_shared_cpu(1)
    on_gpu = [kernel.but(name=f"gpu_{kernel.name}") for kernel in (READ, CUBLAS, TUNED)]
    for seed, document in enumerate((old, new)):
        document["benchmarks"] += results(CASES, on_gpu, 5, seed=seed)["benchmarks"]
    assert status_of(old, new) == 0
    assert status_of(old, with_rounds(new, "gpu_tuned", [1.05, 1.1, 1.15, 1.2, 1.25])) == 3


@pytest.mark.parametrize(("tuned", "status"), [(1.2, 0), (1.27, 3), (1.6, 1)])
def test_a_slower_machine_passes_unless_a_variant_lost_more_than_the_controls(tuned, status):
    slow = dict.fromkeys(("read", "cublas", "exact"), 1.2) | {"tuned": tuned}
    assert status_of(results(CASES, KERNELS), results(CASES, KERNELS, seed=1, slow=slow)) == status


@pytest.mark.parametrize(("before", "status"), [([1, 1, 3, 1, 1], 0), ([1] * 5, 3)])
def test_a_slow_speed_is_excused_only_if_the_old_run_had_it_too(before, status):
    old = with_rounds(results(CASES, KERNELS, 5), "tuned", before)
    new = with_rounds(results(CASES, KERNELS, 5, seed=1), "tuned", [1, 3, 3, 3, 1])
    assert status_of(old, new) == status


def over_budget(document, forecast, budget):
    """Skips tuned's longest case. Both numbers are multiples of the time that it would have."""
    rows = (r for r in document["benchmarks"] if (r["variant"], r["n"]) == ("tuned", LONGEST))
    seconds = next(rows)["real_time"] / 1e6
    for row in fail(document, "tuned", "skipped", LONGEST)["untimed"]:
        row["reason"] = (
            f"a call would take about {forecast * seconds:.2g} s, "
            f"and --budget is {budget * seconds:g} s"
        )
    return document


@pytest.mark.parametrize(
    ("forecast", "budget", "flags", "status", "words"),
    [
        (1.3, 1.1, (), 0, "1 near budget"),
        (1.3, 1.1, ("--strict",), 3, "skipped 1 case"),
        (2, 1.1, (), 3, "skipped 1 case"),
        (1, 0.5, (), 3, "skipped 1 case"),
    ],
    ids=["by luck", "strict", "slower", "a smaller budget"],
)
def test_a_row_skipped_for_time(compare_files, forecast, budget, flags, status, words):
    outcome = compare_files(results(), over_budget(results(seed=1), forecast, budget), *flags)
    assert (outcome.status, words in outcome.out) == (status, True)
    assert "a call would take about" in outcome.out


def test_the_budget_excuses_neither_a_wrong_row_nor_a_variant_that_is_lost_whole():
    wrong = fail(results(), "tuned", "wrong", LONGEST)
    assert status_of(wrong, over_budget(results(seed=1), 1.3, 1.1)) == 3
    alone = [case(LONGEST)]
    assert status_of(results(alone), over_budget(results(alone, seed=1), 1.3, 1.1)) == 3


@pytest.mark.parametrize(("forecast", "status"), [(1.3, 0), (2, 3)])
def test_a_row_near_the_budget_may_lack_rounds_in_a_folder(cli, tmp_path, forecast, status):
    for seed in range(6):
        save(tmp_path / f"old/{seed}.json", results(rounds=1, seed=seed))
        new = results(rounds=1, seed=9 + seed)
        save(tmp_path / f"new/{seed}.json", over_budget(new, forecast, 1.1) if seed > 1 else new)
    assert cli("compare", tmp_path / "old", tmp_path / "new").status == status
