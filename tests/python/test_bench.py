"""`dotbench.bench`, and how its workers start."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dotbench

SOFTMAX = """
def softmax(x):
    terms = np.exp(x.astype("f4") - x.max(1, keepdims=True))
    return (terms / terms.sum(1, keepdims=True)).astype(x.dtype)
"""


def softmax(x):
    terms = np.exp(x.astype("f4") - x.max(1, keepdims=True))
    return (terms / terms.sum(1, keepdims=True)).astype(x.dtype)


@pytest.fixture(params=["alone", "beside a thread"])
def any_caller(request):
    """A process with threads cannot be forked, so it starts a new Python."""
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    if request.param != "alone":
        thread.start()
    yield
    done.set()
    if thread.ident:
        thread.join()


def own_rows(result):
    return [row for row in result.rows if row["role"] == "candidate"]


def test_each_shape_and_type_is_timed_beside_the_peer_and_a_copy(capsys):
    result = dotbench.bench(softmax, [(8, 100), (2, 3, 33)], ["f16", "f32"], op="softmax")
    assert result.passed
    assert [(row["type"], row["shape"], row["variant"]) for row in result.rows] == [
        (type_name, shape, variant)
        for type_name in ["f16", "f32"]
        for shape in [(8, 100), (6, 33)]
        for variant in ["softmax", "numpy", "cpu_copy"]
    ]
    mine, peer, copy = result.rows[:3]
    assert mine["checked_calls"] > 0 and mine["ulp_error"] < 0.6
    assert mine["speedup"] == peer["time_us"] / mine["time_us"]
    assert mine["share_of_floor"] == copy["time_us"] / mine["time_us"]
    assert mine["gb_per_s"] == pytest.approx(2 * 8 * 100 * 2 / mine["time_us"] / 1e3)
    assert capsys.readouterr().out == f"{result}\n"
    assert "softmax 6x33 f32" in str(result) and "vs numpy" in str(result)


def test_a_fault_at_one_width_fails_that_shape_alone():
    def mine(x, weights, epsilon):
        kept = x[:, : x.shape[1] // 8 * 8]
        return x / np.sqrt((kept * kept).sum(1, keepdims=True) / x.shape[1] + epsilon) * weights

    result = dotbench.bench(mine, shapes=[(4, 64), (4, 67)], op="rms_norm", eps=1e-5)
    assert not result.passed
    assert [row["status"] for row in own_rows(result)] == ["pass", "wrong"]
    assert own_rows(result)[1]["time_us"] is None
    assert "loses the last" in str(result) or "loses its last" in str(result)


def test_a_kernel_that_takes_no_shape_has_not_passed():
    result = dotbench.bench(softmax, [(2, 9)], op="softmax", max_length=8)
    assert not result.passed and "takes lengths up to 8" in str(result)


def test_a_result_that_is_cached_while_it_is_timed_fails():
    kept = {}

    def mine(x):
        key = x.shape, x[:, ::16].tobytes() if x.min() < -1 or x.max() == 0 else b""
        if key[1] or key not in kept:
            kept[key] = softmax(x)
        return kept[key]

    result = dotbench.bench(mine, shapes=[(16, 64)], op="softmax")
    assert "a timed call" in own_rows(result)[0]["reason"]


@pytest.mark.parametrize(
    ("function", "options", "shape", "has_peer"),
    [
        (lambda x, y: x @ y, {}, (3000,), True),
        (lambda x, y: x @ y, {"shared_y": True}, (30, 100), True),
        (lambda x: x.sum(1), {"op": "sum", "row_wise": True}, (30, 100), True),
        (lambda x, y: ((x - y) ** 2).sum(1), {"op": "sqdist", "shared_y": True}, (30, 100), True),
        (lambda x, i, m: np.bincount(i, x, m), {"op": "scatter"}, (3000,), False),
    ],
)
def test_the_other_operations_are_timed_too(function, options, shape, has_peer):
    result = dotbench.bench(function, [(30, 100)], **options)
    assert result.passed, result
    assert [row["shape"] for row in result.rows] == [shape] * (1 + has_peer)


def test_a_crash_is_a_finding_and_later_shapes_still_run(any_caller):
    def mine(x):
        if x.shape[1] == 5:
            os.kill(os.getpid(), signal.SIGSEGV)
        return softmax(x)

    result = dotbench.bench(mine, [(2, 5), (2, 6)], op="softmax")
    assert [row["status"] for row in own_rows(result)] == ["crashed", "pass"]
    assert "signal 11" in own_rows(result)[0]["reason"]


def test_an_edit_of_a_module_shows_in_the_next_call(any_caller, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    verdicts = []
    for text in [SOFTMAX, SOFTMAX.replace("terms / ", "2 * terms / ")]:
        (tmp_path / "edited.py").write_text(f"import numpy as np\n{text}")
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        function = importlib.import_module("edited").softmax
        verdicts.append(dotbench.bench(function, [(2, 9)], op="softmax").passed)
    assert verdicts == [True, False]


def test_a_function_of_a_script_without_a_file_is_timed(child_environment):
    script = f"""import dotbench, numpy as np
@dotbench.kernel(op="softmax"){SOFTMAX}
raise SystemExit(not dotbench.bench(softmax, shapes=[(8, 40)], types=["f16"]).passed)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=child_environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("softmax 8x40 f16") == 1


def test_no_process_or_socket_outlives_the_caller(child_environment):
    script = """import dotbench, threading, time
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
dotbench.bench(lambda x: x.sum(), [9], op="sum")
print(dotbench._fork_server._idle[0].process.pid)
"""
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", script]
    done = subprocess.run(command, env=child_environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout.split()[-1]), 0)


def test_a_call_does_not_end_the_worker_of_another_thread(tmp_path, monkeypatch):
    started, may_end = tmp_path / "started", tmp_path / "may_end"

    def waiting(x):
        started.touch()
        while not may_end.exists():
            time.sleep(0.01)
        return x.sum()

    with ThreadPoolExecutor() as pool:
        first = pool.submit(dotbench.bench, waiting, [9], op="sum")
        while not (started.exists() or first.done()):
            time.sleep(0.01)
        monkeypatch.chdir(tmp_path)  # This one needs another Python.
        try:
            assert dotbench.bench(lambda x: x.sum(), [9], op="sum").passed
        finally:
            may_end.touch()
        assert first.result().passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arrays", "device"),
    [
        *(pytest.param(each, "cpu", marks=pytest.mark.optional_gpu) for each in ["torch", "jax"]),
        *(pytest.param(each, "gpu", marks=pytest.mark.gpu) for each in ["torch", "cupy", "jax"]),
    ],
)
def test_rows_of_a_framework_that_the_caller_is_using(arrays, device):
    pytest.importorskip("cloudpickle")
    module = pytest.importorskip(arrays)
    xp = module.numpy if arrays == "jax" else module
    in_use = xp.ones(3, device="cuda") if (arrays, device) == ("torch", "gpu") else xp.ones(3)
    assert float(in_use.sum()) == 3

    def rms_norm(x, weights, eps):
        return x / ((x * x).mean(1)[:, None] + eps) ** 0.5 * weights

    result = dotbench.bench(rms_norm, [(8, 100)], op="rms_norm", arrays=arrays, device=device)
    assert [row["status"] for row in result.rows] == ["pass"] * 3, result
    assert float(in_use.sum()) == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"shapes": []}, "shapes is empty"),
        ({"shapes": [(8, 0)]}, "positive whole numbers"),
        ({"shapes": ["8x40"]}, "such as"),
        ({"types": ["float32"]}, "Choose from"),
        ({"eps": 1e-5}, "belongs to --op rms_norm"),
    ],
)
def test_what_cannot_be_timed_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        dotbench.bench(softmax, op="softmax", **arguments)
