import pytest
from report_samples import CUBLAS, TUNED, case, results, save

from dotbench_report._history import follow, load


def store(folder, levels, rounds=5, noise=0.01, **context):
    for day, level in enumerate(levels, start=1):
        facts = {"date": f"2026-01-{day:02}T00:00:00+00:00", "commit": f"c{day}"} | context
        cases = [case(1024), case(4096)]
        document = results(cases, [CUBLAS, TUNED], rounds, noise, day, {"tuned": level}, **facts)
        # The names sort the other way round, so only the dates can give the order.
        save(folder / f"{99 - day}{context.get('device', '')}" / "results.json", document)
    return folder


def steps(folder):
    tracks = follow(load(folder), ["n=1024/*tuned"], 0.03)
    return [(step.run, step.ratio) for track in tracks for step in track.steps]


def test_a_step_and_its_undoing_are_both_found(tmp_path):
    found = steps(store(tmp_path, [1, 1, 1, 1.25, 1.25, 1, 1]))
    assert found == [(3, pytest.approx(1.25, abs=0.02)), (5, pytest.approx(0.8, abs=0.02))]


def test_runs_of_one_round_add_up_to_a_step(tmp_path):
    found = steps(store(tmp_path, [1] * 8 + [1.2] * 8, rounds=1))
    assert [run for run, _ in found] == [8]


@pytest.mark.parametrize(("levels", "noise"), [([1] * 20, 0.08), ([1] * 4 + [1.02] * 4, 0.001)])
def test_noise_and_small_changes_are_not_steps(tmp_path, levels, noise):
    assert steps(store(tmp_path, levels, noise=noise)) == []


def test_another_device_is_not_a_step(tmp_path):
    store(tmp_path, [1, 1, 1])
    assert steps(store(tmp_path, [2, 2, 2], device="Other")) == []


def test_the_command_names_and_marks_the_commit(cli, tmp_path):
    outcome = cli("history", store(tmp_path, [1, 1, 1.5, 1.5], noise=0), "--variant", "tuned")
    assert (outcome.status, outcome.out.count("+50.0% at c3")) == (0, 2)
    assert (tmp_path / "history.svg").read_text().count(">+50.0% at c3<") == 2
    assert cli("history", tmp_path, "--case", "nothing").status == 2
