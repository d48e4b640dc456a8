"""NumPy's odd arrays, and what the package does to the process that imports it."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import dotbench


def test_a_read_only_array_is_read_but_not_written():
    x = np.broadcast_to(np.arange(3.0), (4, 3))
    assert dotbench.sum(x, axis=0).tolist() == [0, 4, 8]
    assert dotbench.sum(np.frombuffer(np.ones(3, "f2").tobytes(), "f2")) == 3
    with pytest.raises(ValueError, match="read-only"):
        dotbench.sum(np.ones((2, 3)), axis=0, out=x[0])


@pytest.mark.parametrize("name", ["sum", "exact_mean", "var", "dot", "exact_dotc", "cosine"])
def test_axes_that_are_not_neighbours_need_no_copy(name):
    images = np.ones((16, 8, 32, 32), "c8" if name == "exact_dotc" else "f4")
    operands = [images] * (2 if "dot" in name or name == "cosine" else 1)
    getattr(dotbench, name)(*operands, axis=(0, 2, 3))  # The first call imports modules.
    tracemalloc.start()
    try:
        getattr(dotbench, name)(*operands, axis=(0, 2, 3))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < images.nbytes / 10


def test_five_dimensions_that_do_not_merge_are_reduced_too():
    x = np.arange(720.0).reshape(2, 3, 4, 5, 6)
    for axes in [(0, 2, 4), (1, 3), (0, 4)]:
        assert np.array_equal(dotbench.dot(x, x, axis=axes), (x * x).sum(axes))


def test_a_subclass_is_an_array_too(tmp_path):
    mapped = np.memmap(tmp_path / "x", "f8", "w+", shape=3)
    mapped[:] = 2
    assert dotbench.dot(mapped, np.ones(3)) == 6


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        ([1.0], TypeError, "not list"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError, "masked"),
        (np.ones(3, np.dtype("f8").newbyteorder()), TypeError, "has the type [<>]f8"),
        (np.ones(3, "f8,i1")["f0"], ValueError, "strides of whole elements"),
        (np.zeros(25, "u1")[1:].view("f8"), ValueError, "not aligned"),
    ],
)
def test_an_array_that_would_be_misread_is_refused(x, error, message):
    with pytest.raises(error, match=message):
        dotbench.sum(x)


def test_y_in_the_other_byte_order_is_refused():
    with pytest.raises(ValueError, match="byte order"):
        dotbench.dot(np.ones(3), np.ones(3, np.dtype("f8").newbyteorder()))


def test_any_number_of_dimensions_that_do_not_merge():
    x = np.arange(3.0**6).reshape((3,) * 6)[:2, :2, :2, :2, :2, :2]
    for axis in [2, None, (0, 1, 2, 3, 5)]:
        assert np.array_equal(dotbench.sum(x, axis=axis), x.sum(axis))


def test_a_call_keeps_no_reference_to_its_arrays():
    x, out = np.ones(3), np.empty(())
    before = sys.getrefcount(x), sys.getrefcount(out)
    dotbench.dot(x, x, out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before
    result = dotbench.dot(x, x)
    assert (sys.getrefcount(x), sys.getrefcount(result)) == before


@pytest.mark.parametrize("keepdims", [False, True, 1])
@pytest.mark.parametrize("axis", [None, 0, -1, (), (2, 0), (-2, 2), [1], np.int8(1)])
def test_an_array_and_a_subclass_of_it_give_the_same(axis, keepdims):
    """They are read in different ways, and only the first can take the shortcut."""
    x = np.random.default_rng(0).standard_normal((3, 4, 10))[:, ::-1, ::2]
    got, other = (
        dotbench.exact_dot(each, each[0], axis, keepdims=keepdims)
        for each in (x, x.view(type("Subclass", (np.ndarray,), {})))
    )
    assert (type(got), got.shape, got.strides) == (np.ndarray, other.shape, other.strides)
    assert np.array_equal(got, other)


def output_of(code, environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=environment, text=True, timeout=300)


def test_importing_loads_no_framework_and_no_driver(child_environment):
    code = """
import sys, dotbench
print({"numpy", "torch", "cupy", "jax"} & set(sys.modules))
print("libcuda" in open("/proc/self/maps").read())
"""
    assert output_of(code, child_environment) == "set()\nFalse\n"


def test_a_forked_child_does_not_wait_for_its_parents_threads(child_environment):
    code = """
import multiprocessing, numpy, dotbench
x = numpy.ones(1 << 20)
dotbench.sum(x)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(dotbench.sum, [x]).get(timeout=120))
"""
    assert output_of(code, child_environment | {"OMP_NUM_THREADS": "2"}) == "1048576.0\n"


def test_a_forked_child_may_import_it_after_another_library_has_used_openmp(child_environment):
    code = """
import ctypes, os, signal
ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
if os.fork() == 0:
    signal.alarm(120)
    import dotbench, numpy
    print(dotbench.exact_sum(numpy.ones(10**6)), flush=True)
    os._exit(0)
os.wait()
"""
    assert output_of(code, child_environment | {"OMP_NUM_THREADS": "2"}) == "1000000.0\n"


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_arrays_may_be_aligned_only_to_a_part(dtype):
    def shifted(values):
        parts = np.empty(2 * values.size + 1, values.real.dtype)
        array = parts[1:].view(dtype).reshape(values.shape)
        array[...] = values
        assert array.ctypes.data % array.itemsize
        return array

    values = (np.arange(24) * (1 - 2j) + 3j).astype(dtype).reshape(2, 3, 4)
    x, y = shifted(values)[:, ::-1, ::2], np.broadcast_to(shifted(values[0, 0, :2]), (2, 3, 2))
    assert dotbench.exact_dotc(x, y) == (x.conj() * y).sum()
    assert dotbench.asum(x) == abs(x.real).sum() + abs(x.imag).sum()
    out = shifted(np.zeros((2, 2), dtype))
    assert dotbench.dot(x, y, axis=1, out=out).tolist() == (x * y).sum(axis=1).tolist()
    assert dotbench.sum(x, axis=1, out=out).tolist() == x.sum(axis=1).tolist()
    assert dotbench.mean(x, axis=2, out=shifted(np.zeros((2, 3), dtype))).tolist() == (
        x.mean(axis=2).tolist()
    )
