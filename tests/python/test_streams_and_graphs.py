"""On the GPU, a call joins the framework's current stream and does not wait for it."""

import numpy as np
import pytest
from array_places import CuPy, JaxCpu, JaxGpu, TorchGpu

import dotbench

pytestmark = pytest.mark.gpu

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


@pytest.mark.parametrize("function", [dotbench.dot, dotbench.exact_dot])
def test_branches_of_a_graph_may_come_from_streams_that_had_one_handle(function):
    cupy = CuPy().cupy
    vectors = [cupy.full(1 << 17, value, "f4") for value in (1, 2, 3)]
    results = cupy.zeros((3, 10), "f4")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as origin:
        origin.begin_capture()
        forked = origin.record()
        for x, row in zip(vectors, results, strict=True):
            with cupy.cuda.Stream(non_blocking=True) as side:
                side.wait_event(forked)
                for i in range(10):
                    function(x, x, out=row[i])
                origin.wait_event(side.record())
            del side
        graph = origin.end_capture()
        for _ in range(50):
            results.fill(0)
            graph.launch(origin)
            assert results.tolist() == [[square << 17] * 10 for square in (1, 4, 9)]


@pytest.mark.parametrize("function", [dotbench.sum, dotbench.exact_sum])
def test_a_graph_can_be_listed_updated_and_run_twice_at_once(function):
    torch, runtime = TorchGpu().torch, pytest.importorskip("cuda.bindings.runtime")

    def ok(returned):
        assert returned[0] == runtime.cudaError_t.cudaSuccess
        return returned[-1]

    def captured(length):
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(graph):
            for _ in range(10):
                function(x[:length], out=result)
        return graph

    x, result = torch.ones(1 << 22, device="cuda"), torch.zeros((), device="cuda")
    short, long = captured(1 << 17), captured(1 << 22)
    _, _, _, edges, _ = runtime.cudaGraphGetEdges(long.raw_cuda_graph(), 9)
    assert [edge.type for edge in edges] == [0] * 9
    instances = [ok(runtime.cudaGraphInstantiate(short.raw_cuda_graph(), 0)) for _ in range(2)]
    for instance in instances:
        ok(runtime.cudaGraphExecUpdate(instance, long.raw_cuda_graph()))
    streams = [torch.cuda.Stream() for _ in instances]
    for _ in range(50):
        result.zero_()
        torch.cuda.synchronize()
        for instance, stream in zip(instances, streams, strict=True):
            ok(runtime.cudaGraphLaunch(instance, stream.cuda_stream))
        torch.cuda.synchronize()
        assert result == 1 << 22
    for instance in instances:
        ok(runtime.cudaGraphExecDestroy(instance))
