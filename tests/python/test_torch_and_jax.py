"""What PyTorch's and JAX's arrays hold beside their memory, which must not be lost unnoticed."""

import numpy as np
import pytest
from array_places import JaxCpu, TorchCpu

import dotbench

pytestmark = pytest.mark.optional_gpu


@pytest.fixture
def torch():
    torch = TorchCpu().torch
    # A second call of one kind may take a shortcut, which must miss nothing.
    for x in [torch.ones(1), torch.ones(1, dtype=torch.complex64)]:
        dotbench.sum(x)
        dotbench.dot(x, x)
    return torch


def test_a_gradient_is_never_dropped_unasked(torch):
    plain, tracked = torch.ones(3), torch.nn.Parameter(torch.ones(3))
    assert dotbench.sum(tracked).requires_grad
    assert dotbench.dot(plain, tracked).requires_grad
    assert dotbench.sum(tracked, out=torch.empty(())).requires_grad
    with pytest.raises(RuntimeError, match="leaf Variable that requires grad"):
        dotbench.sum(plain, out=tracked[0])
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        total = dotbench.sum(forward_ad.make_dual(plain, 2 * plain))
        assert forward_ad.unpack_dual(total).tangent == 6
    with torch.no_grad():
        assert dotbench.dot(plain, tracked) == 3
    with torch.inference_mode():
        assert dotbench.sum(tracked, out=torch.empty(())) == 3


def test_a_backward_pass_notices_that_out_was_overwritten(torch):
    saved = torch.ones(())
    product = torch.ones((), requires_grad=True) * saved
    dotbench.sum(torch.ones(3), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_a_lazy_conjugate_or_negation_is_applied(torch):
    x = torch.tensor([1 + 2j, 3 + 4j])
    assert dotbench.sum(x.conj()) == 4 - 6j
    assert dotbench.dot(x, x.conj()) == 30
    assert dotbench.sum(x.conj().imag) == -6
    assert dotbench.dot(x.real, x.conj().imag) == -14
    with pytest.raises(ValueError, match="lazily conjugated"):
        dotbench.sum(x, out=torch.tensor(1j).conj())


def test_a_sparse_tensor_is_refused(torch):
    with pytest.raises(TypeError, match="x is not a dense tensor in memory"):
        dotbench.sum(torch.ones(3).to_sparse())


def test_each_call_has_a_result_of_its_own(torch):
    results = [dotbench.sum(torch.ones(length)) for length in range(4)]
    assert [result.item() for result in results] == [0, 1, 2, 3]


def test_frameworks_do_not_mix(torch):
    with pytest.raises(TypeError, match="x is a PyTorch array, but y is a NumPy array"):
        dotbench.dot(torch.ones(3), np.ones(3, "f4"))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_pytorch_without_the_exchange_table_works_too(torch, monkeypatch, device):
    monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None, raising=False)

    class Unseen(torch.Tensor):
        """The package looks for the table when it first meets a type."""

    x = torch.arange(6.0, device=device).reshape(2, 3).T.as_subclass(Unseen)
    assert dotbench.dot(x, x, axis=1).tolist() == [9, 17, 29]


def test_a_traced_jax_array_is_refused_and_a_constant_is_not():
    place = JaxCpu()
    x = place.put(np.ones(3))
    for transform in [place.jax.jit, place.jax.grad]:
        with pytest.raises(TypeError, match="x is traced"):
            transform(dotbench.sum)(x)
    with pytest.raises(TypeError, match="y is traced"):
        place.jax.jit(lambda y: dotbench.dot(x, y))(x)
    assert place.jax.jit(lambda y: y * dotbench.sum(x))(2.0) == 6


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_a_wide_jax_array_names_the_switch_that_its_result_needs(dtype):
    place = JaxCpu()
    x = place.put(np.ones(3, dtype))
    place.jax.config.update("jax_enable_x64", False)
    try:
        with pytest.raises(TypeError, match=f"x is {dtype}, .* jax_enable_x64"):
            dotbench.sum(x)
    finally:
        place.jax.config.update("jax_enable_x64", True)
    assert dotbench.sum(x) == 3


def test_jax_may_flush_subnormals_on_the_cpu():
    pytest.importorskip("jax")
    options = {"arrays": "jax", "device": "cpu", "types": ["f32", "f64"], "max_length": 40}
    report = dotbench.check(lambda x, y: x @ y, **options)
    assert report.passed, report
    passed = {row["case"] for row in report.results if row["status"] == "pass"}
    assert {"dot/f32/subnormals", "dot/f64/subnormals"} <= passed
