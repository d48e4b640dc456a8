"""The picks that the page looks up."""

import random

import pytest
from report_samples import EXACT, SIZES, TUNED, case, fail, results, run_of

from dotbench_report._built_in import line_of_code
from dotbench_report._chooser import contests
from dotbench_report._recommending import ACCURACY, REPEATABLE_BITS, SPEED
from dotbench_report._sweeps import Study


def chooser(document, priority=SPEED):
    run = run_of(document)
    (contest,) = contests(Study([run]), run)
    choices = contest.choices(priority)

    def choose(n):
        choice = [choice for choice in choices if choice.start <= n][-1]
        return [contest.variants[place][0].variant.name for place in choice.places], choice.tie

    return choose


@pytest.mark.parametrize("seed", range(5))
def test_at_any_length_the_two_fastest_are_picked(seed):
    rng = random.Random(seed)
    kernels = [
        TUNED.but(name=f"k{index}", latency=rng.uniform(3, 9), rate=rng.uniform(300, 3000))
        for index in range(8)
    ]
    choose = chooser(results(kernels=kernels, rounds=1, noise=0))
    for n in (*SIZES, *(round(2 ** rng.uniform(10, 28)) for _ in range(300))):
        order = sorted(kernels, key=lambda k: k.latency + 8 * n / k.rate / 1e3)
        assert choose(n)[0] == [kernel.name for kernel in order[:2]]


def test_nothing_is_interpolated_across_a_length_that_was_skipped():
    document = results(kernels=[TUNED, EXACT], rounds=1, noise=0)
    choose = chooser(fail(document, "tuned", "skipped", 2**14))
    lengths = 2**12, 2**12 + 1, 2**16 - 1, 2**16
    assert [choose(n)[0][0] for n in lengths] == ["tuned", "exact", "exact", "tuned"]


@pytest.mark.parametrize(("noise", "tie"), [(0.001, False), (0.05, True)])
def test_a_gap_within_the_noise_is_a_tie_as_in_the_table(noise, tie):
    kernels = [TUNED, TUNED.but(name="twin")]
    assert chooser(results([case(1024)], kernels, 5, noise, slow={"twin": 1.03}))(1024)[1] == tie


def test_a_guarantee_goes_before_luck_and_changing_bits_are_not_offered_as_repeatable():
    document = results([case(1024)], [TUNED.but(ulps=0, repeatable=False), EXACT])
    assert chooser(document, ACCURACY)(1024)[0] == ["exact", "tuned"]
    assert chooser(document, REPEATABLE_BITS)(1024)[0] == ["exact"]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"op": "cosine"}, "gpu::cosine(x, y, result, scratch, stream);"),
        ({"op": "var", "ddof": 1}, "gpu::var(x, result, scratch, stream, /*ddof=*/1);"),
        ({"op": "var", "axis": "0,2"}, "axis=(0,2)"),
    ],
)
def test_the_line_of_code_has_the_arguments_of_its_case(params, words):
    (result,) = run_of(results([case(1024, **params)], [TUNED])).results
    assert words in line_of_code(result)
