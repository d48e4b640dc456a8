"""The release's files still open whole, and today's files still have their keys."""

import csv
import statistics
import tarfile

import pytest
from released_support import DATA, DEVICES, dotbench, load, report

RUN = [
    *["--device", "cpu", "--threads", "1", "--type", "f32,f64", "--size", "4096", "--cache", "hot"],
    *["--variant", "cpu_read,cpu_tuned,cpu_exact", "--kernel", DATA / "subject.cpp"],
    *["--rounds", "6", "--benchmark_min_time=5x"],
]
EXPLAIN = ["x.txt", "--incx", "2", "--incy", "2", "--got", "14", "--device", "cpu"]
# These depend on what is installed.
OPTIONAL_CONTEXT = {"cpu_blas", "cuda_compiler", "cublas", "cccl"}


def keys_of(rows):
    return {key for row in rows for key in row}


def pick(rows, *keys):
    return sorted([row[key] for key in keys] for row in rows)


@pytest.mark.parametrize("name", ["new.json.gz", "h100.json.gz"])
def test_every_row_of_a_result_file_reaches_the_report(tmp_path, name):
    stored = load(DATA / name)
    report(tmp_path, "render", DATA / name, "--out", ".", "--format", "csv")
    with (tmp_path / "results.csv").open() as file:
        table = {f"{row['case_id']}/{row['variant']}": row for row in csv.DictReader(file)}

    assert table.keys() == {row["name"] for row in stored["benchmarks"] + stored["untimed"]}
    for row in stored["untimed"]:
        assert pick([table[row["name"]]], "status", "reason") == pick([row], "status", "reason")
    for row in stored["benchmarks"]:
        times = [
            other["real_time"] for other in stored["benchmarks"] if other["name"] == row["name"]
        ]
        assert float(table[row["name"]]["time_us"]) == pytest.approx(statistics.median(times))
    assert stored["context"]["device"] in (tmp_path / "report.html").read_text()


def test_a_new_run_has_the_keys_and_the_data_of_a_stored_one_and_joins_it(tmp_path):
    stored = load(DATA / "old.json.gz")
    at = RUN.index("--rounds") + 1
    dotbench(tmp_path, "run", *RUN[:at], "1", *RUN[at + 1 :], "--out", "today.json")
    today = load(tmp_path / "today.json")

    assert stored["context"].keys() - OPTIONAL_CONTEXT <= today["context"].keys()
    for part in ["benchmarks", "untimed"]:
        assert keys_of(stored[part]) <= keys_of(today[part])
    first_round = [row for row in stored["benchmarks"] if row["round"] == 0]
    same = ["name", "case_id", "params", "role", "bytes", "exact"]
    assert pick(today["benchmarks"], *same) == pick(first_round, *same)

    # One round gives no verdict on time, so the status is "too little evidence".
    files = [DATA / "old.json.gz", "today.json"]
    report(tmp_path, "compare", *files, "--allow-different-devices", "--out", ".", statuses=[3])
    joined = load(tmp_path / "comparison.json")["cases"]
    assert pick(joined, "case_id", "variant") == pick(first_round, "case_id", "variant")


def test_the_stored_runs_give_the_stored_comparison(tmp_path):
    stored = load(DATA / "comparison.json")
    files = [DATA / "old.json.gz", DATA / "new.json.gz"]
    report(tmp_path, "compare", *files, "--threshold", "900", "--out", ".", statuses=[1])
    today = load(tmp_path / "comparison.json")

    assert stored.keys() <= today.keys()
    for key in ["dotbench_comparison_format", "status", "threshold"]:
        assert today[key] == stored[key]
    for side in ["old", "new"]:
        assert stored[side].keys() <= today[side].keys()
        assert pick([today[side]], "commit", "device") == pick([stored[side]], "commit", "device")
    for part, same in [("changes", ["kind"]), ("cases", ["role", "old_rounds", "new_rounds"])]:
        assert keys_of(stored[part]) <= keys_of(today[part])
        same = ["case_id", "variant", *same]
        assert pick(today[part], *same) == pick(stored[part], *same)


def test_the_stored_outputs_are_replaced_by_todays(tmp_path):
    with tarfile.open(DATA / "outputs.tar.xz") as archive:
        stored = {member.name: archive.extractfile(member).read() for member in archive}
    for name, content in stored.items():
        (tmp_path / name).write_bytes(content)
    files = [DATA / "old.json.gz", DATA / "new.json.gz"]
    report(tmp_path, "render", files[0], "--plot", "error_time", "--out", ".")
    report(tmp_path, "compare", *files, "--threshold", "900", "--out", ".", statuses=[1])
    assert [name for name in stored if (tmp_path / name).read_bytes() == stored[name]] == []


def test_a_case_file_gives_the_stored_results(tmp_path):
    stored = load(DATA / "checked.json")["results"]
    flags = ["--cases", DATA / "cases.json", "--variant", "cpu_tuned,cpu_exact"]
    dotbench(tmp_path, "check", *flags, "--out", "checked.json")
    today = load(tmp_path / "checked.json")["results"]

    assert keys_of(stored) <= keys_of(today)
    assert pick(today, "case", "variant", "status") == pick(stored, "case", "variant", "status")
    exact = [[row for row in rows if row["variant"] == "cpu_exact"] for rows in (today, stored)]
    assert pick(exact[0], "case", "value") == pick(exact[1], "case", "value")


def test_an_explanation_has_the_stored_keys_and_verdict(tmp_path):
    stored = load(DATA / "explained.json")
    (tmp_path / "x.txt").write_text("1 2 3 4 5\n")
    dotbench(tmp_path, "explain", *EXPLAIN, "--out", "explained.json", statuses=[1])
    today = load(tmp_path / "explained.json")

    assert stored.keys() <= today.keys()
    for key in ["op", "type", "n", "batch", "exact", "condition", "verdict", "mistake"]:
        assert today[key] == stored[key]
    for part in ["got", "variants"]:
        assert keys_of(stored[part]) <= keys_of(today[part])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "suite", ["quick", "default", "classic", "accuracy", "ops", "full", "gate"]
)
def test_a_suite_still_has_its_case_ids(tmp_path, suite, device):
    listed = dotbench(tmp_path, "--suite", suite, "--device", device, "--benchmark_list_tests")
    today = {name.rpartition("/")[0] for name in listed.stdout.split()}
    assert set(load(DATA / "case_ids.json.gz")[device][suite]) - today == set()
