"""On the GPU, a call joins the framework's current stream and does not wait for it."""

import numpy as np
import pytest
from array_places import CuPy, JaxCpu, JaxGpu, TorchGpu

import dotbench

pytestmark = pytest.mark.gpu

# An exact call on the longer one is a cooperative launch.
LENGTHS = [1000, 1 << 21]


@pytest.mark.parametrize("length", LENGTHS)
def test_a_pytorch_graph_replays_the_call_on_new_values(length):
    torch = TorchGpu().torch
    x, graph = torch.zeros(length, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # A wait, or work on another stream, would fail here.
        result = dotbench.exact_dot(x, x + 1) + dotbench.sum(x.view(2, -1), axis=1)
    for value in [1, 2]:
        x.fill_(value)
        graph.replay()
        assert result.tolist() == [length * value * (value + 1.5)] * 2


@pytest.mark.parametrize("length", LENGTHS)
def test_a_cupy_graph_replays_the_call_on_new_values(length):
    cupy = CuPy().cupy
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(length)
        stream.begin_capture()
        result = dotbench.exact_dot(x, x)
        graph = stream.end_capture()
        for value in [1, 2]:
            x.fill(value)
            graph.launch(stream)
            assert result.item() == length * value**2


def test_calls_follow_the_work_of_their_own_pytorch_streams():
    torch = TorchGpu().torch
    streams, results = [torch.cuda.Stream() for _ in range(4)], []
    for value in range(40):
        with torch.cuda.stream(streams[value % 4]):
            x = torch.full((1 << 24,), float(value), device="cuda", dtype=torch.float64)
            results.append(dotbench.exact_sum(x) + dotbench.sum(x))
    torch.cuda.synchronize()
    assert [result.item() for result in results] == [value << 25 for value in range(40)]


def test_a_call_on_a_jax_array_waits_for_the_work_that_makes_it():
    place = JaxGpu()
    x = place.put(np.ones(1 << 24))
    assert dotbench.sum(x + x + x) == 3 << 24


def test_devices_do_not_mix():
    torch = TorchGpu().torch
    x = torch.ones(3, device="cuda")
    with pytest.raises(ValueError, match="x is on GPU 0, but y is on the CPU"):
        dotbench.dot(x, x.cpu())
    with pytest.raises(ValueError, match="x is on the CPU, but out is on GPU 0"):
        dotbench.sum(x.cpu(), out=x[0])
    with pytest.raises(ValueError, match="x is on the CPU, but y is on GPU 0"):
        dotbench.dot(JaxCpu().put(np.ones(3)), JaxGpu().put(np.ones(3)))
