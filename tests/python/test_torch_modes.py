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
def test_a_tracer_records_the_call(torch, x, tracer):
    from torch.fx.experimental.proxy_tensor import make_fx

    if tracer == "jit" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no jit.trace")
    module = type("Unit", (torch.nn.Module,), {"forward": lambda self, vector: unit(vector)})()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if tracer == "jit":
            traced = torch.jit.trace(unit, x)
        elif tracer == "export":
            traced = torch.export.export(module, (x,), strict=False).module()
        elif tracer == "pre_dispatch":
            traced = make_fx(unit, pre_dispatch=True)(x)
        else:
            traced = make_fx(unit, tracing_mode=tracer)(x)
    assert [traced(scale * x)[0].item() for scale in (1, 3, 5)] == [pytest.approx(0.1)] * 3


def test_a_mode_sees_one_operator_and_can_replay_it(torch, x):
    from torch.utils._python_dispatch import TorchDispatchMode

    seen = []

    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            seen.append(lambda: function(*arguments, **(options or {})))
            return seen[-1]()

    with Recording():
        total = dotbench.sum(x)
    assert total == 100
    assert [replay().item() for replay in seen] == [100]
    with torch.device("meta"):
        total = dotbench.dot(x, x)
    assert total == 100


def test_a_transform_whose_tensors_have_no_memory_is_served(torch, x):
    from torch._subclasses import FakeTensor, FakeTensorMode

    assert torch.vmap(dotbench.sum)(x.view(2, 50)).tolist() == [50, 50]
    assert torch.func.functionalize(dotbench.sum)(x) == 100
    assert torch.func.grad(lambda scale: scale * dotbench.sum(x))(x[0]) == 100
    with FakeTensorMode(allow_non_fake_inputs=True):
        fake = dotbench.sum(x.view(2, 50), axis=1)
    assert (type(fake), fake.shape, fake.device) == (FakeTensor, (2,), x.device)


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


def test_a_subclass_that_computes_its_values_itself_is_asked(torch, x):
    class Labelled(torch.Tensor):
        pass

    class Doubled(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, function, types, arguments=(), options=None):
            return function(2 * x)

    assert dotbench.sum(x.as_subclass(Labelled)) == 100
    assert dotbench.sum(torch.Tensor._make_subclass(Doubled, x)) == 200


def test_a_subclass_cannot_have_results_written_past_their_end(torch, x):
    class Shorter(torch.Tensor):
        shape = (2, 2)

    with pytest.raises(ValueError, match="one element for each result"):
        dotbench.sum(x.view(50, 2).as_subclass(Shorter), axis=1)


def test_vmap_of_a_scatter_takes_an_empty_batch_and_no_single_numbers(torch, x):
    indices = x.new_zeros((0, 100), dtype=torch.long)
    assert torch.vmap(lambda index: dotbench.scatter_add(x, index, 2))(indices).shape == (0, 2)
    with pytest.raises(ValueError, match="must have a dimension"):
        torch.vmap(lambda number: dotbench.scatter_add(number, x.long(), 2))(x)
