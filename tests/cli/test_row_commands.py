"""A softmax and an RMS norm in `run`, `check` and `explain`."""

import subprocess

import numpy as np
import pytest
from check_support import BINARY, ROOT, check, environment, needs
from explain_support import Explain, exact_of
from run_support import dotbench, results

EXAMPLES = ROOT / "examples"
X = np.random.default_rng(5).standard_normal((2, 3, 40)).astype(np.float32)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def test_explain_takes_every_dimension_but_the_last_for_rows(tmp_path):
    found = Explain(tmp_path)(X, flags="--op softmax", got=softmax(X))
    assert (found["batch"], found["n"], found["verdict"]) == (6, 40, "rounding")
    assert exact_of(found) == pytest.approx(softmax(X.astype(float)).ravel(), rel=1e-7)


def test_explain_has_weights_of_one_without_a_file(tmp_path):
    found = Explain(tmp_path)("3 4", flags="--op rms_norm --eps 3.5")
    assert exact_of(found) == [0.75, 1]
    found = Explain(tmp_path)("3 4", "2 -1", flags="--op rms_norm --eps 3.5")
    assert exact_of(found) == [1.5, -1]


def test_explain_allows_for_the_digits_that_were_printed(tmp_path):
    def printed(rows):
        return "\n".join(" ".join(f"{value:.4f}" for value in row) for row in rows)

    explain = Explain(tmp_path)
    for factor, verdict in [(1, "rounding"), (1.01, "unexplained")]:
        got = explain.save(printed(factor * softmax(X[0])), "got")
        assert explain(printed(X[0]), flags="--op softmax", got=got)["verdict"] == verdict


@pytest.mark.parametrize(
    ("arrays", "flags", "words"),
    [
        ([X], "--op softmax --eps 1e-5", "--eps belongs to --op rms_norm"),
        ([X], "--op rms_norm --eps=-1", "--eps"),
        ([X, X[0]], "--op rms_norm", "one weight for each of the 40 columns"),
        ([X, X[0, 0, :7]], "--op rms_norm", "one weight for each of the 40 columns"),
        ([X.astype(np.complex64)], "--op softmax", "real numbers"),
        ([X], "--op softmax --axis 1", "last"),
    ],
)
def test_explain_refuses_what_does_not_fit(tmp_path, arrays, flags, words):
    assert words in Explain(tmp_path).refusal(*arrays, flags=flags)


def test_run_ranks_a_compiled_kernel_on_a_file_beside_a_copy(tmp_path):
    np.save(tmp_path / "x.npy", X * 100)
    flags = ["--kernel", EXAMPLES / "gallery/missing_maximum.cpp", "--op", "softmax", "--axis=-1"]
    flags += ["--x", tmp_path / "x.npy", "--variant", "cpu_missing*,cpu_copy"]
    document = results(*flags, status=1, env=environment(tmp_path))
    timed = {row["variant"]: row for row in document["benchmarks"]}
    assert timed.keys() == {"cpu_missing_maximum_fixed", "cpu_copy"}
    assert timed["cpu_missing_maximum_fixed"]["checked_calls"] == 2
    assert timed["cpu_copy"]["bytes"] == 2 * X.nbytes
    assert "maximum is not subtracted" in document["untimed"][0]["reason"]


def test_a_wrong_first_call_is_not_blamed_on_what_its_values_suggest(tmp_path):
    (tmp_path / "mine.py").write_text("""import dotbench, numpy as np
calls = []
@dotbench.kernel(op="softmax")
def mine(x, out):
    terms = np.exp(x - x.max(1, keepdims=True))
    out[:] = terms / terms.sum(1, keepdims=True) if calls else np.nan
    calls.append(1)
""")
    flags = ["--kernel", tmp_path / "mine.py", "--variant", "mine", "--op", "softmax"]
    (row,) = results(*flags, "--shape", "4x100", "--type", "f32", status=1)["untimed"]
    assert "only its first call" in row["reason"] and "Likely cause" not in row["reason"]


def test_a_cause_names_its_width_only_if_that_is_not_the_one_shown(tmp_path):
    (tmp_path / "mine.py").write_text("""import dotbench, numpy as np
@dotbench.kernel(op="softmax")
def padded(x):
    terms = np.exp(np.pad(x, [(0, 0), (0, -x.shape[1] % 32)]) - x.max(1, keepdims=True))
    return (terms / terms.sum(1, keepdims=True))[:, : x.shape[1]]
@dotbench.kernel(op="rms_norm")
def sample(x, y, eps):
    return x * y / np.sqrt((x * x).sum(1, keepdims=True) / max(x.shape[1] - 1, 1) + eps)
""")
    checked = check(tmp_path, "--kernel", "mine.py", "--type", "f32")
    causes = {row["variant"]: row["cause"] for row in checked.failures}
    assert "filled up to 64 with zeros, and not -inf (seen at n = 37)" in causes["padded"]
    assert causes["sample"] == "it divides the sum by n - 1, and not by n"


@needs("torch")
@pytest.mark.slow
def test_pytorch_is_the_peer_without_being_asked_for():
    flags = ["--op", "softmax,rms_norm", "--type", "bf16", "--shape", "4x100", "--device", "cpu"]
    roles = {(row["op"], row["variant"], row["role"]) for row in results(*flags)["benchmarks"]}
    assert roles == {
        (op, *variant)
        for op in ["softmax", "rms_norm"]
        for variant in [("cpu_pytorch", "baseline"), ("cpu_copy", "floor")]
    }


def test_without_pytorch_the_run_says_so_and_goes_on(tmp_path):
    flags = ["--op", "softmax", "--shape", "4x100", "--device", "cpu", "--rounds", "1"]
    done = dotbench("run", *flags, env=environment(tmp_path, DOTBENCH_PYTHON="no-such-python"))
    assert done.returncode == 0, done.stderr
    assert "PyTorch's own function is left out" in done.stderr and "cpu_copy" in done.stdout


@pytest.mark.gpu
@pytest.mark.parametrize("op", ["softmax", "rms_norm"])
def test_a_cuda_kernel_passes_every_check(tmp_path, op):
    checked = check(tmp_path, "--kernel", EXAMPLES / f"my_{op}.cu")
    assert checked.status == 0, checked.stdout + checked.stderr
    assert checked.having(case=f"{op}/bf16/large-rows=4101", status="pass")


@pytest.mark.gpu
@needs("torch", "triton")
@pytest.mark.parametrize("op", ["softmax", "rms_norm"])
def test_a_triton_example_passes_its_own_bench(op):
    command = [BINARY.with_name("dotbench-python"), EXAMPLES / f"triton_{op}.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "It passed" in done.stdout and "vs torch" in done.stdout, done.stdout + done.stderr


@pytest.mark.gpu
@needs("torch", "triton")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "causes"),
    [
        (
            "softmax",
            {"padding": "padding", "no_max": "maximum", "tail": "loses", "narrow": "narrow"},
        ),
        ("rms_norm", {"count": "n - 1", "padding": "padding", "eps": "eps", "narrow": "narrow"}),
    ],
)
def test_each_faulty_triton_kernel_is_named_and_the_fix_passes(tmp_path, op, causes):
    kernel = EXAMPLES / f"gallery/triton_{op}_faults.py"
    checked = check(tmp_path, "--kernel", kernel, "--only", "*/lengths")
    found = {row["variant"].removeprefix(f"triton_{op}_"): row["cause"] for row in checked.failures}
    assert found.keys() == causes.keys(), checked.stdout + checked.stderr
    assert all(causes[fault] in cause for fault, cause in found.items()), checked.stdout
