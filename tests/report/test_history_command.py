import pytest
from report_samples import CPU_TUNED, CUBLAS, TUNED, case, results, save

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


def test_another_host_is_no_step_of_the_cpu_and_keeps_the_track_of_the_gpu(tmp_path):
    for day, (cpu, level) in enumerate([("Fast", 1)] * 3 + [("Slow", 2)] * 3, start=1):
        facts = {"date": f"2026-01-0{day}T00:00:00+00:00", "commit": f"c{day}", "cpu": cpu}
        document = results([case(1024)], [TUNED, CPU_TUNED], slow={"cpu_tuned": level}, **facts)
        save(tmp_path / f"{day}.json", document)
    tracks = follow(load(tmp_path), [], 0.03)
    assert not any(track.steps for track in tracks)
    assert sorted(list(track.results) for track in tracks) == [[0, 1, 2], [*range(6)], [3, 4, 5]]
    assert len({track.title for track in tracks}) == 3


def test_the_command_names_and_marks_the_commit(cli, tmp_path):
    outcome = cli("history", store(tmp_path, [1, 1, 1.5, 1.5], noise=0), "--variant", "tuned")
    assert (outcome.status, outcome.out.count("+50.0% at c3")) == (0, 2)
    assert (tmp_path / "history.svg").read_text().count(">+50.0% at c3<") == 2
    assert cli("history", tmp_path, "--case", "nothing").status == 2


def test_the_suites_and_runs_of_a_commit_are_one_point(cli, tmp_path):
    for day, commit, level in [(1, "aaa", 1), (2, "bbb", 1), (3, "aaa", 1), (4, "ccc", 1.5)]:
        for suite, n in (("ops", 4096), ("default", 1024)):
            facts = {"date": f"2026-01-0{day}T00:00:00+00:00", "commit": commit, "suite": suite}
            document = results([case(n)], [TUNED], 5, 0, slow={"tuned": level}, **facts)
            save(tmp_path / f"{day}/{suite}.json", document)
    for track in follow(load(tmp_path), [], 0.03):
        assert {place: r.rounds for place, r in track.results.items()} == {0: 10, 1: 5, 2: 5}
    out = cli("history", tmp_path).out
    assert "2 of 2 cases in 3 commits" in out
    assert f"+50.0% at ccc ({tmp_path / '4/ops.json'})" in out


def test_two_devices_share_the_places_of_their_commits(tmp_path):
    store(tmp_path, [1, 1, 1])
    tracks = follow(load(store(tmp_path, [2, 2, 2], device="Other")), ["n=1024/*tuned"], 0.03)
    assert [list(track.results) for track in tracks] == [[0, 1, 2]] * 2


def test_uncommitted_changes_are_a_point_of_their_own(tmp_path):
    for commit in ("abc1234", "abc1234-dirty"):
        save(tmp_path / f"{commit}.json", results([case(1024)], [TUNED], commit=commit))
    assert sorted(run.label for run in load(tmp_path)) == ["abc1234", "abc1234+"]


def test_runs_that_name_no_commit_stay_apart(tmp_path):
    assert [place for place, _ in steps(store(tmp_path, [1, 1, 2, 2], commit="unknown"))] == [2]
