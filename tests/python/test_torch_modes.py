"""Under each of PyTorch's modes, and for each kind of tensor, a call gives its value or raises."""

import warnings

import pytest
from array_places import TorchCpu

import dotbench

pytestmark = pytest.mark.optional_gpu


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def x(request):
    x = TorchCpu().torch.ones(100, device=request.param)
    dotbench.nrm2(x), dotbench.sum(x), dotbench.dot(x, x)  # Later calls may take the shortcut.
    return x


@pytest.fixture
def torch():
    return TorchCpu().torch


def unit(vector):
    return vector / dotbench.nrm2(vector)


@pytest.mark.parametrize("tracer", ["jit", "real", "fake", "symbolic", "pre_dispatch", "export"])
def test_a_tracer_that_would_lose_the_call_is_refused(torch, x, tracer):
    from torch.fx.experimental.proxy_tensor import make_fx

    if tracer == "jit" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no jit.trace")
    module = type("Unit", (torch.nn.Module,), {"forward": lambda self, vector: unit(vector)})()
    with pytest.raises(RuntimeError, match="PyTorch is tracing"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if tracer == "jit":
            torch.jit.trace(unit, x)
        elif tracer == "export":
            torch.export.export(module, (x,), strict=False)
        elif tracer == "pre_dispatch":
            make_fx(unit, pre_dispatch=True)(x)
        else:
            make_fx(unit, tracing_mode=tracer)(x)


def test_compiled_code_makes_the_call_each_time(torch, x):
    compiled = torch.compile(unit, backend="aot_eager")
    assert [compiled(scale * x)[0].item() for scale in (1, 3, 5)] == [pytest.approx(0.1)] * 3


def test_a_mode_that_only_watches_gets_the_value_and_cannot_replay_a_wrong_one(torch, x):
    from torch.utils._python_dispatch import TorchDispatchMode

    seen = []

    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            seen.append(lambda: function(*arguments, **(options or {})))
            return seen[-1]()

    with Recording():
        total = dotbench.sum(x)
    assert total == 100
    assert [replay().isnan().item() for replay in seen] == [True]
    with torch.device("meta"), torch.autocast(x.device.type):
        total = dotbench.dot(x, x)
    assert total == 100


def test_a_transform_whose_tensors_have_no_memory_is_refused(torch, x):
    from torch._subclasses import FakeTensorMode

    for transform in [torch.vmap, torch.func.functionalize]:
        with pytest.raises(TypeError, match="x is not a dense tensor in memory"):
            transform(dotbench.sum)(x.view(2, 50))
    with FakeTensorMode(allow_non_fake_inputs=True), pytest.raises(TypeError, match="FakeTensor"):
        dotbench.sum(x)


@pytest.mark.parametrize("kind", ["zeros", "freed", "shrunk"])
def test_a_slice_that_its_storage_does_not_hold_is_refused(torch, x, kind):
    whole = torch._efficientzerotensor(100, device=x.device) if kind == "zeros" else x.clone()
    part, single = whole[10:], whole[99]
    if kind != "zeros":
        whole.untyped_storage().resize_(0 if kind == "freed" else 399)
    with pytest.raises(TypeError, match="x is not a dense tensor in memory"):
        dotbench.sum(part)
    with pytest.raises(TypeError, match="y is not a dense tensor in memory"):
        dotbench.dot(x[10:], part)
    with pytest.raises(TypeError, match="out is not a dense tensor in memory"):
        dotbench.sum(x, out=single)
    assert dotbench.sum(x[:0]) == 0


def test_a_subclass_is_served_unless_it_computes_its_values_itself(torch, x):
    class Labelled(torch.Tensor):
        pass

    class Doubled(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, function, types, arguments=(), options=None):
            raise AssertionError("dotbench asks a tensor for nothing but its memory")

    assert dotbench.sum(x.as_subclass(Labelled)) == 100
    with pytest.raises(TypeError, match="x is a Doubled"):
        dotbench.sum(torch.Tensor._make_subclass(Doubled, x))


def test_a_subclass_cannot_have_results_written_past_their_end(torch, x):
    class Shorter(torch.Tensor):
        shape = (2, 2)

    with pytest.raises(ValueError, match="one element for each result"):
        dotbench.sum(x.view(50, 2).as_subclass(Shorter), axis=1)
