"""The procedure of `--against`, on a simulated machine."""

import random
from collections import Counter
from pathlib import Path

import pytest
from report_samples import TUNED, case, results, save

from dotbench_report._against.procedure import Rounds
from dotbench_report._compare.comparison import Options
from dotbench_report._model import Case, Result, ResultFile, Variant


class Machine:
    """Row `name` has that noise. A start takes 2 s and a round 0.5 s."""

    def __init__(self, noise, slow=(), seed=0, drift=0.0):
        self.noise, self.slow, self.drift = noise, dict(slow), drift
        self.rng = random.Random(seed)
        self.timed = Counter()

    def __call__(self, side, rounds, rows):
        file = ResultFile(Path(side), {"dotbench_format": 1}, [], [])
        for name in [row.partition("/")[2] for row in rows] or self.noise:
            self.timed[side, name] += rounds
            level = self.slow.get(name, 1) if side == "new" else 1
            level *= self.rng.lognormvariate(0, self.drift)
            variant = Variant(name, "cpu" if name.startswith("cpu") else "gpu")
            for number in range(rounds):
                time = level * self.rng.lognormvariate(0, self.noise[name])
                file.rows.append(Result(Case("dot", {}), variant, round_times=[time]))
                file.round_of_row.append(number)
        return file, 2 + rounds / 2


def recorded(machine, budget=180, threshold=0.03):
    rounds = Rounds(machine, budget)
    rounds.record(10, Options(threshold))
    return rounds


def verdicts(rounds, threshold=0.03):
    return {t.new.variant.name: t.verdict for t in rounds.compare(Options(threshold)).timings}


def test_only_undecided_rows_get_more_rounds_and_both_sides_the_same():
    machine = Machine({"quiet": 0.002, "noisy": 0.03, "slowed": 0.03}, {"slowed": 1.08})
    assert verdicts(recorded(machine)) == {"quiet": "same", "noisy": "same", "slowed": "slower"}
    assert machine.timed["new", "quiet"] == 10 < machine.timed["new", "noisy"]
    assert all(machine.timed["old", name] == machine.timed["new", name] for name in machine.noise)


@pytest.mark.parametrize("budget", [50, 56, 70, 123, 180, 1000])
def test_a_hopeless_row_uses_the_budget_and_no_more_than_the_whole_error_rate(budget):
    rounds = recorded(Machine({"wild": 1.0}), budget)
    assert budget - 5 < rounds.seconds <= budget
    shares = {file.look: file.alpha_share for file in rounds.files["new"]}
    assert sum(shares.values()) <= 1
    assert shares[max(shares)] == (1 if budget == 50 else 0.8)


def test_a_row_on_the_gpu_keeps_the_device_of_added_rounds():
    machine = Machine({"quiet": 0.002, "cpu_noisy": 0.1})
    recorded(machine)
    assert machine.timed["new", "quiet"] == machine.timed["new", "cpu_noisy"] > 10


@pytest.mark.parametrize("drift", [0, 0.1], ids=["steady", "a turn's rounds move together"])
def test_looking_many_times_raises_few_false_alarms(drift):
    noise = {f"row{i}": 0.03 for i in range(3)}
    runs = [recorded(Machine(noise, seed=seed, drift=drift), threshold=0) for seed in range(60)]
    assert sum(set(verdicts(rounds, 0).values()) != {"undecided"} for rounds in runs) <= 1


def test_compare_corrects_for_the_look_that_a_file_names(compare_files):
    def judged(**look):
        old = results([case(1024)], [TUNED], noise=0.03, **look)
        new = results([case(1024)], [TUNED], noise=0.03, seed=1, slow={"tuned": 1.06}, **look)
        return compare_files(old, new, save_output=True).json["cases"][0]

    once, early = judged(), judged(dotbench_look=1, dotbench_alpha_share=0.1)
    assert early["p"] == pytest.approx(10 * once["p"])
    assert early["interval"][0] < once["interval"][0] < once["interval"][1] < early["interval"][1]


@pytest.mark.parametrize("share", [0, 2, "half", None])
def test_an_unusable_share_is_refused(compare_files, share):
    outcome = compare_files(results(rounds=1), results(rounds=1, dotbench_alpha_share=share))
    assert (outcome.status, "dotbench_alpha_share" in outcome.err) == (2, True)


def test_one_label_pools_all_the_rounds_into_one_report(cli, tmp_path):
    for seed in range(3):
        save(tmp_path / f"new/{seed}.json", results([case(1024)], [TUNED], rounds=2, seed=seed))
    flags = "--label", "mine", "--format", "csv", "--out", tmp_path
    assert cli("render", tmp_path / "new", *flags).status == 0
    header, row = (line.split(",") for line in (tmp_path / "results.csv").read_text().splitlines())
    assert (row[header.index("run")], row[header.index("rounds")]) == ("mine", "6")
