"""Every function as an operator of PyTorch: its derivatives, and its use by each transform."""

import io
import subprocess
import sys

import pytest

import dotbench

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.optional_gpu, pytest.mark.filterwarnings("ignore:.*torch.jit.script")]

INDEX, STARTS, COLUMNS = [2, 0, 2], [0, 2, 2, 3], [1, 3, 1]


def on(x, integers):
    return torch.tensor(integers, device=x.device)


def sparse_product(function, x, y):
    """On the matrix's lists, since gradcheck and the tracers take no sparse tensors."""
    from dotbench.torch._ragged import spmv

    lists = x[:, 0], on(x, COLUMNS), on(x, STARTS)
    return spmv(function is dotbench.exact_spmv, *lists, x.T * y[:, None])


def dense_product(x, y):
    terms = x[:, :1] * (x.T * y[:, None])[on(x, COLUMNS)]
    return x.new_zeros(3, 3).index_add(0, on(x, [0, 0, 2]), terms)


# On an x of the shape (3, 4) and a y of (4,): our call, and the same in PyTorch's own operations.
CASES = {
    "dot": (lambda f, x, y: f(x, y, -1), lambda x, y: (x * y).sum(-1)),
    "dotc": (lambda f, x, y: f(y, x, 0), lambda x, y: (y.conj() * x).sum(0)),
    "sum": (lambda f, x, y: f(x * y, 0, keepdims=True), lambda x, y: (x * y).sum(0, True)),
    "mean": (lambda f, x, y: f(x * y, (0, -1)), lambda x, y: (x * y).mean()),
    "asum": (
        lambda f, x, y: f(x * y, 1),
        lambda x, y: torch.view_as_real(x * y + 0j).abs().sum((1, 2)),
    ),
    "nrm2": (lambda f, x, y: f(x * y, 1), lambda x, y: torch.linalg.vector_norm(x * y, dim=1)),
    "var": (lambda f, x, y: f(x * y, axis=1, ddof=1), lambda x, y: (x * y).var(1)),
    "cosine": (lambda f, x, y: f(x, y, 1), lambda x, y: torch.cosine_similarity(x, y[None])),
    "sqdist": (lambda f, x, y: f(x, y), lambda x, y: (x - y).square().sum()),
    "scatter_add": (
        lambda f, x, y: f(x, on(x, INDEX) + 1, 4, y, base=1),
        lambda x, y: x.new_zeros(4, 4).index_add(0, on(x, INDEX), x * y),
    ),
    "segment_sum": (
        lambda f, x, y: f(x * y, on(x, STARTS)),
        lambda x, y: x.new_zeros(3, 4).index_add(0, on(x, [0, 0, 2]), x * y),
    ),
    "spmv": (sparse_product, dense_product),
}
COMPLEX = ["dot", "dotc", "sum", "mean", "asum", "nrm2"]
NOT_ON_ARRAYS = {"bench", "check", "explain", "kernel", "testing", "wait"}
NAMES = sorted(set(dotbench.__all__) - NOT_ON_ARRAYS)
COMPLEX_NAMES = [name for name in NAMES if name.removeprefix("exact_") in COMPLEX]


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


def case(name):
    call, reference = CASES[name.removeprefix("exact_")]
    function = getattr(dotbench, name)
    return (lambda x, y: call(function, x, y)), reference


def inputs(device, dtype=torch.float64, batch=()):
    generator = torch.Generator().manual_seed(0)
    values = (torch.randn(*batch, *s, dtype=dtype, generator=generator) for s in [(3, 4), (4,)])
    return tuple(each.to(device).requires_grad_() for each in values)


def everything(x, y):
    return [case(name)[0](x, y) for name in NAMES]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, "float64") for name in NAMES] + [(name, "complex128") for name in COMPLEX_NAMES],
)
def test_derivatives_to_the_second_order_in_both_modes(device, name, dtype):
    (ours, theirs), arguments = case(name), inputs(device, getattr(torch, dtype))
    torch.testing.assert_close(ours(*arguments), theirs(*arguments))
    # The plain scatter's order varies on the GPU.
    options = {"fast_mode": True, "nondet_tol": 0 if name.startswith("exact_") else 1e-12}
    assert torch.autograd.gradcheck(ours, arguments, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(ours, arguments, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("name", NAMES)
def test_opcheck(device, name):
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, arguments=(), options=None):
            calls.extend([(op, arguments)] * (op.namespace == "dotbench"))
            return op(*arguments, **(options or {}))

    with Recording():
        case(name)[0](*inputs(device, torch.float32))
    ((op, arguments),) = calls
    assert op.name() == f"dotbench::{name}"
    leaves = [
        each.detach().requires_grad_(each.is_floating_point()) if torch.is_tensor(each) else each
        for each in arguments
    ]
    torch.library.opcheck(op, tuple(leaves))


@pytest.mark.parametrize("name", NAMES)
def test_vmap_and_the_transforms_of_torch_func(device, name):
    ours, theirs = case(name)
    (x, y), (xs, ys) = inputs(device), inputs(device, batch=[2])
    for transform, arguments in [
        (torch.vmap, (xs, ys)),
        (lambda f: torch.vmap(f, (2, None)), (xs.movedim(0, 2), y)),
        (lambda f: torch.vmap(f, (None, 0)), (x, ys)),
        (lambda f: torch.vmap(torch.func.jacrev(f, (0, 1))), (xs, ys)),
        (lambda f: torch.func.hessian(f, 1), (x, y)),
    ]:
        torch.testing.assert_close(transform(ours)(*arguments), transform(theirs)(*arguments))


def test_a_sparse_matrix_gets_a_gradient(device):
    values = torch.tensor([1.0, 2, 3], device=device, requires_grad=True)
    lists = on(values, STARTS), on(values, COLUMNS), values
    matrix = torch.sparse_csr_tensor(*lists, (3, 4), check_invariants=True)
    dotbench.exact_spmv(matrix, torch.arange(4.0, device=device)).sum().backward()
    assert values.grad.tolist() == COLUMNS


def test_vmap_over_an_index(device):
    x, index = torch.arange(3.0, device=device), torch.tensor([[0, 0, 1], [1, 0, 1]], device=device)
    sums = torch.vmap(lambda each: dotbench.exact_scatter_add(x, each, 2))(index)
    assert sums.tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
def test_meta_tensors_have_the_real_shapes_and_types(dtype):
    real, meta = (everything(*inputs(d, getattr(torch, dtype))) for d in ("cpu", "meta"))
    assert [(each.shape, each.dtype) for each in meta] == [(r.shape, r.dtype) for r in real]
    assert all(each.is_meta for each in meta)


def test_16_bit_inputs_get_gradients_of_their_type(device):
    for name in NAMES:
        narrow = inputs(device, torch.bfloat16)
        wide = [each.detach().float().requires_grad_() for each in narrow]
        ours, theirs = case(name)
        got = torch.autograd.grad(ours(*narrow).sum(), narrow)
        expected = torch.autograd.grad(theirs(*wide).sum(), wide)
        torch.testing.assert_close([each.float() for each in got], expected, atol=0.1, rtol=0.05)


def model(x, y, index):
    rows = dotbench.exact_scatter_add(x, index, x.shape[0] + 1)
    spread = dotbench.var(rows, axis=0, ddof=1) * dotbench.exact_mean(x, axis=(0, -1))
    return dotbench.exact_dot(rows, y, axis=-1) / dotbench.nrm2(spread, keepdims=True)


def model_inputs(device, rows, width):
    x, y = (torch.rand(s, device=device, requires_grad=True) for s in [(rows, width), (width,)])
    return x, y, torch.arange(rows, device=device) // 2


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_one_compiled_graph_serves_every_size(device, backend):
    from torch._dynamo.testing import CompileCounterWithBackend

    torch.compiler.reset()
    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=counter)
    for rows, width in [(5, 3), (9, 4), (30, 17)]:
        arguments = model_inputs(device, rows, width)
        results = [function(*arguments) for function in (compiled, model)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(r.sum(), arguments[:2]) for r in results))
    assert counter.frame_count == 1


def test_every_function_compiles(device):
    functions = [case(name)[0] for name in NAMES]
    compiled = torch.compile(
        lambda x, y: [each(x, y) for each in functions], fullgraph=True, backend="eager"
    )
    torch.testing.assert_close(compiled(*inputs(device)), everything(*inputs(device)))


def test_transforms_inside_a_compiled_function_keep_their_derivatives(device):
    def square(x):
        return dotbench.exact_dot(x, x)

    def derivatives(x):
        return torch.func.grad(square)(x), torch.func.jvp(square, (x,), (x,))[1]

    compiled = torch.compile(derivatives, fullgraph=True, backend="aot_eager")
    gradient, tangent = compiled(torch.arange(3.0, device=device))
    assert (gradient.tolist(), tangent.item()) == ([0, 2, 4], 10)


def test_a_compiled_length_may_depend_on_the_data(device):
    x = torch.tensor([3.0, -1, 4], device=device, requires_grad=True)
    norm = torch.compile(
        lambda x: dotbench.exact_nrm2(x[x > 0]), fullgraph=True, backend="aot_eager"
    )
    assert torch.autograd.grad(norm(x), x)[0].tolist() == pytest.approx([0.6, 0, 0.8])


def test_a_compiled_function_may_hold_a_sparse_product(device):
    matrix = torch.eye(2, device=device).to_sparse_csr()
    compiled = torch.compile(lambda x: 2 * dotbench.exact_spmv(matrix, x), backend="eager")
    assert compiled(torch.arange(2.0, device=device)).tolist() == [0, 2]


def test_the_first_call_of_a_process_may_be_a_compiled_one(child_environment):
    code = """
import dotbench, torch
f = torch.compile(lambda x: dotbench.exact_sum(x, axis=-1), fullgraph=True, backend="eager")
print(f(torch.ones(2, 3)).tolist())
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=child_environment, text=True
    )
    assert printed == "[3.0, 3.0]\n"


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_serves_every_size(device, strict):
    module = type("Model", (torch.nn.Module,), {"forward": lambda self, x, y, i: model(x, y, i)})()
    rows = torch.export.Dim("rows", min=2)
    shapes = [{0: rows}, None, {0: rows}]
    exported = torch.export.export(
        module, model_inputs(device, 5, 3), dynamic_shapes=shapes, strict=strict
    )
    file = io.BytesIO()
    torch.export.save(exported, file)
    arguments = model_inputs(device, 8, 3)
    torch.testing.assert_close(torch.export.load(file).module()(*arguments), model(*arguments))


def test_autocast_widens_mixed_types_and_narrows_nothing(device):
    x, y = torch.full([3], 1 + 2.0**-20, device=device), torch.ones(3, device=device).bfloat16()
    with torch.autocast(device, torch.bfloat16):
        assert dotbench.exact_dot(x, y) == dotbench.exact_dot(x, y.float()) == 3 + 3 * 2.0**-20
        assert dotbench.sum(y).dtype == torch.float32
    with pytest.raises(TypeError, match="y must be float32"):
        dotbench.exact_dot(x, y)


def test_gradients_of_exact_functions_are_exact_sums(device):
    column = torch.tensor([2.0**30, 1, -(2.0**30)] * 5, device=device)
    index, starts = torch.zeros(15, dtype=torch.long, device=device), on(column, [0, 15])
    weight = torch.ones(1, device=device, requires_grad=True)
    assert torch.autograd.grad(dotbench.exact_dot(column, weight), weight)[0] == 5
    matrix = torch.sparse_csr_tensor(
        torch.arange(16, device=device), index, column, (15, 1), check_invariants=True
    )
    assert torch.autograd.grad(dotbench.exact_spmv(matrix, weight).sum(), weight)[0] == 5

    # The gradient of a gradient adds up what the first one spread out.
    x = torch.ones(15, device=device, requires_grad=True)
    for total in [
        dotbench.exact_sum(x, keepdims=True),
        dotbench.exact_dot(x, torch.ones_like(x), keepdims=True),
        dotbench.exact_scatter_add(x, index, 1),
        dotbench.exact_segment_sum(x, starts),
    ]:
        (gradient,) = torch.autograd.grad(total, x, weight, create_graph=True)
        assert torch.autograd.grad(gradient, weight, column)[0] == 5


def test_gradients_at_awkward_points(device):
    def gradient(function, values):
        x = torch.tensor(values, device=device, requires_grad=True)
        return torch.autograd.grad(function(x), x)[0].tolist()

    assert gradient(dotbench.nrm2, [0.0, 0.0]) == [0, 0]
    assert gradient(dotbench.nrm2, [3e-30, 4e-30]) == pytest.approx([0.6, 0.8])
    assert gradient(lambda x: dotbench.cosine(x, torch.ones_like(x)), [0.0, 0.0]) == [0, 0]
    assert gradient(lambda x: dotbench.cosine(x, torch.zeros_like(x)), [1.0, 2.0]) == [0, 0]
    assert gradient(dotbench.var, [2.0**24, 2.0**24 + 2]) == [-1, 1]
    assert gradient(dotbench.mean, []) == []


def test_a_sum_keeps_no_input_for_its_gradient(device):
    x = torch.ones(3, device=device, requires_grad=True)
    doubled = 2 * x
    total = dotbench.exact_sum(doubled)
    doubled += 1
    assert torch.autograd.grad(total, x)[0].tolist() == [2, 2, 2]


@pytest.mark.gpu
def test_a_cuda_graph_replays_both_passes():
    arguments = model_inputs("cuda", 50, 8)
    graphed = torch.cuda.make_graphed_callables(model, arguments)
    for _ in range(2):
        arguments = model_inputs("cuda", 50, 8)
        results = [function(*arguments) for function in (graphed, model)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(r.sum(), arguments[:2]) for r in results))
