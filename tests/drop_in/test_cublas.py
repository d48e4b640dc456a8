"""Programs that call cuBLAS, under `dotbench with`."""

import importlib.util
import re
import shlex
import sys

import pytest
from with_support import BINARY, HERE, run, run_with

pytestmark = pytest.mark.gpu

CALLS = BINARY.parent / "tests/dotbench_cublas_calls"
STEMS = "Sdot Ddot Cdotu Cdotc Zdotu Zdotc Snrm2 Dnrm2 Scnrm2 Dznrm2 Sasum Dasum Scasum Dzasum"
TYPED = [f"{stem}_v2" for stem in [*STEMS.split(), "Isamax", "Idamax", "Icamax", "Izamax"]]
EX = ["DotEx", "DotcEx", "Nrm2Ex", "AsumEx", "IamaxEx"]


def passing(tests, exact=True):
    done = run_with(CALLS, f"--gtest_filter={tests}", exact=exact)
    assert done.status == 0, done.stdout + done.stderr
    return done


def test_cublas_itself_passes_the_same_tests():
    done = run(CALLS, "--gtest_filter=-Exact.*:Special.*:*SharedGraphs.*")
    assert done.status == 0, done.stdout


@pytest.mark.parametrize("exact", [False, True])
def test_every_routine_is_served(exact):
    done = passing("Values.*", exact)
    assert set(done.served) == {f"cublas{n}{width}" for n in TYPED + EX for width in ("", "_64")}
    reasons = {reason for _, reason in done.passed_on}
    assert reasons == {"the vector is empty", "the increment is not positive"}
    command = next(line for line in done.stderr.splitlines() if "--result-on host" in line)
    assert "exact" in run(BINARY, *shlex.split(command)[1:], "--benchmark_list_tests").stdout


@pytest.mark.parametrize("exact", [False, True])
def test_streams_graphs_and_threads(exact):
    done = passing("Streams.*", exact)
    assert (done.served, done.passed_on) == ({"cublasDasum_v2": 804, "cublasIdamax_v2": 801}, {})


@pytest.mark.parametrize("exact", [False, True])
def test_every_call_in_a_graph_is_served(exact):
    done = passing("*Graphs.*", exact)
    assert (set(done.served), done.passed_on) == ({"cublasSdot_v2"}, {})


def test_nan_and_infinity_give_what_cublas_gives():
    alone, done = run(CALLS, "--gtest_filter=Special.*"), passing("Special.*")
    theirs, ours = (re.findall("special .*", each.stdout) for each in (alone, done))
    assert len(theirs) == 2 * 3 * 256
    assert ours == theirs
    assert {routine for routine, _ in done.passed_on} == {"cublasSnrm2_v2", "cublasDznrm2_v2"}


def test_errors_come_from_cublas():
    done = passing("Errors.*")
    assert (done.served, sum(done.passed_on.values())) == ({}, 4)


def test_other_contexts_are_passed_on():
    done = passing("Contexts.*")
    assert (done.served, sum(done.passed_on.values())) == ({"cublasDasum_v2": 2}, 2)


def test_16_bit_results_are_rounded_once():
    assert set(passing("Exact.*").served) == {"cublasDotEx", "cublasNrm2Ex"}


@pytest.mark.parametrize(
    ("framework", "routines"),
    [
        ("torch", {"cublasDotEx", "cublasSdot_v2", "cublasDdot_v2"}),
        ("cupy", {"cublasDdot_v2", "cublasDnrm2_v2"}),
    ],
)
def test_a_framework_gets_the_bits_of_the_exact_sums(framework, routines):
    if not importlib.util.find_spec(framework):
        pytest.skip(f"needs {framework}")
    done = run_with(sys.executable, HERE / "frameworks.py", framework)
    assert (done.status, set(done.served), done.passed_on) == (0, routines, {}), done.stderr
    right, checked = map(int, done.stdout.split())
    assert right == checked == sum(done.served.values())
