"""dotbench.torch.exact(): correctly rounded values, PyTorch's shapes and errors, and the report."""

import runpy
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
from dotbench.torch import exact  # noqa: E402

pytestmark = [pytest.mark.optional_gpu, pytest.mark.filterwarnings("error:dotbench could not")]
F = torch.nn.functional
EXAMPLE = Path(__file__).parents[2] / "examples/reproducible_training.py"


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


def at(x, integers):
    return torch.tensor(integers, device=x.device)


def gradient(forward, x, g):
    """Of forward(x), whose own gradient repeats g."""
    x = x.detach().requires_grad_()
    result = forward(x)
    return torch.autograd.grad(result, x, g.flatten()[: result.numel()].view(result.shape))[0]


ROWS = [1, 1, 0, 1, 1, 1]
# Of an x of the shape (6, 4), by the name that the report gives.
CALLS = [
    ("sum", lambda x: x.sum()),
    ("sum", lambda x: x.view(3, 2, 4).sum((0, -1), keepdim=True)),
    ("sum", lambda x: x.T.sum([])),
    ("sum", lambda x: x[0, 0].sum(-1)),
    ("sum", lambda x: x[:0].sum(0)),
    ("sum", lambda x: torch.sum(x, 0, out=x.new_empty(0))),
    ("sum", lambda x: gradient(lambda bias: x + bias, x[0], x)),
    ("sum", lambda x: torch.sum(x.real, 0, out=x.new_empty(4, dtype=torch.float64))),
    ("mean", lambda x: x.reshape(-1, 8).mean(1)),
    ("dot", lambda x: x[:, 0] @ x[:, 1]),
    ("vdot", lambda x: torch.vdot(x[:, 0], x[:, 1].conj())),
    ("index_add", lambda x: x[:2].index_add(0, at(x, ROWS), x)),
    ("index_add", lambda x: x.T[:, :3].index_add(-1, at(x, ROWS).int(), x.T, alpha=-2)),
    ("index_add", lambda x: x[:2, 0].clone().index_add_(0, at(x, ROWS), x[:, 1])),
    ("index_add", lambda x: x.index_add(0, at(x, ROWS)[:0], x[:0])),
    ("index_add", lambda x: x.repeat(9, 1).T.index_add(1, at(x, ROWS).int() * 50, x.T, alpha=3)),
    ("index_add", lambda x: x[0, 0].index_add(0, at(x, [0]), x[1, 1])),
    ("index_add", lambda x: gradient(lambda t: t.index_select(0, at(x, ROWS)), x[:2], x)),
    ("scatter_add", lambda x: x[:2].scatter_add(0, at(x, ROWS)[:, None].expand(6, 4), x)),
    ("scatter_add", lambda x: x.T.clone().scatter_add_(1, at(x, [[0, 0, 5], [2, 1, 2]]), x)),
    ("scatter_add", lambda x: x.scatter_add(0, at(x, [[0]])[:0], x)),
    ("scatter_add", lambda x: gradient(lambda t: t.gather(1, at(x, [ROWS])), x, x)),
    ("index_put", lambda x: x[:2].index_put([at(x, ROWS) - 2], x, accumulate=True)),
    ("index_put", lambda x: x.T.index_put([at(x, ROWS), at(x, [[0], [0]])], x[0, 0], True)),
    ("index_put", lambda x: x.clone().index_put_([x.real > 0], x[1, :1], True)),
    ("index_put", lambda x: gradient(lambda t: t[:, at(x, ROWS)], x.view(2, 6, 2), x)),
]
REAL_CALLS = [
    ("sum", lambda x: x.sum(0, dtype=torch.float64)),
    ("sum", lambda x: x.long().sum(1, dtype=x.dtype)),
    ("linalg_vector_norm", lambda x: x.norm(1, dim=0)),
    ("linalg_vector_norm", lambda x: torch.linalg.norm(x[:, :1], dim=1, keepdim=True)),
    ("_foreach_norm", lambda x: torch.stack(torch._foreach_norm([x, x[0]], 1))),
    (
        "embedding_dense_backward",
        lambda x: gradient(lambda t: F.embedding(at(x, ROWS).view(2, 3), t, padding_idx=0), x, x),
    ),
    (
        "embedding_dense_backward",
        lambda x: gradient(
            lambda t: F.embedding(at(x, ROWS[:5]), t, scale_grad_by_freq=True), x, x
        ),
    ),
]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_where_nothing_rounds_all_is_as_in_pytorch(device, dtype):
    parts = torch.randint(-3, 4, (2, 6, 4), generator=torch.Generator().manual_seed(1)).float()
    x = torch.complex(*parts) if dtype == "complex64" else parts[0].to(getattr(torch, dtype))
    x = x.to(device)
    for number, (name, call) in enumerate(CALLS + REAL_CALLS * (dtype != "complex64")):
        with exact() as report:
            got = call(x)
        torch.testing.assert_close(
            got, call(x), rtol=0, atol=0, check_stride=got.numel() > 1, msg=str(number)
        )
        assert name in report.served and not report.unserved, (number, str(report))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_each_sum_is_rounded_once_with_the_old_value_among_its_terms(device, dtype):
    dtype = getattr(torch, dtype)
    ulp = 1024 * torch.finfo(dtype).eps
    # A tie, and a term that even the next wider type would lose.
    tiny = 2.0**-24 if dtype == torch.float16 else 2.0**-100
    x = torch.tensor([1024, ulp / 2, tiny], dtype=dtype, device=device)
    zeros, table = at(x, [0, 0, 0]), x.new_zeros(1, 1)
    with exact():
        results = [
            x.sum(),
            x.norm(1),
            x.dot(torch.ones_like(x)),
            torch.cat([x, x[:1] * 0]).mean() * 4,
            x[:1].index_add(0, zeros[1:], x[1:]),
            x[2:].index_add(0, zeros[1:], x[:2] / 2, alpha=2),
            x[1:2].scatter_add(0, zeros[1:], x[::2]),
            x[:1].index_put([zeros[1:]], x[1:], accumulate=True),
            gradient(lambda t: F.embedding(zeros, t), table, x),
            gradient(lambda t: t.index_select(0, zeros), table, x),
            gradient(lambda t: t.gather(1, zeros[None]), table, x),
            gradient(lambda t: t[zeros], table, x),
            gradient(lambda t: t * torch.ones_like(x), table, x),
        ]
    assert [each.item() for each in results] == [1024 + ulp] * len(results)


@pytest.mark.parametrize("alpha", [1 + 2.0**-12, (1 + 2.0**-12) * 1j, (1 + 2.0**-12) * (2 - 1j)])
def test_alpha_times_a_complex_term_is_not_rounded(device, alpha):
    term = (1 + 2.0**-12) * (1 + 1j)
    old, terms = (torch.tensor([each], device=device) for each in (-alpha * term, term))
    with exact():
        total = old.index_add(0, at(old, [0]), terms, alpha=alpha)
    assert total.item() == old.item() + alpha * term != 0


def test_the_moduli_of_a_complex_one_norm_are_correctly_rounded(device):
    z = torch.randn(500, 1, dtype=torch.complex64, generator=torch.Generator().manual_seed(0))
    with exact():
        norms = z.to(device).norm(1, dim=1)
    assert torch.equal(norms.cpu(), z[:, 0].cdouble().abs().float())


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_row_that_gets_no_term_keeps_its_bits(device, rows, dtype):
    x = torch.full((rows, 2), -0.0, dtype=getattr(torch, dtype), device=device)
    with exact():
        x.index_add_(0, at(x, [1, 1]), x.new_ones(2, 2))
    assert x[1].tolist() == [2, 2] and x.signbit().sum() == 2 * rows - 2


def test_a_scatter_just_short_of_overflow_stays_finite(device):
    x = torch.tensor([[65504] * 3, [16, 16, torch.inf], [-(2.0**-24), 0, 0]], device=device).half()
    with exact():
        sums = x[:1].index_add(0, at(x, [0, 0]), x[1:])
    assert sums.tolist() == [[65504, torch.inf, torch.inf]]


def test_a_norm_does_not_overflow(device):
    with exact():
        assert torch.tensor([3 * 2.0**100, 2.0**102], device=device).norm() == 5 * 2.0**100


def test_the_gradient_of_a_mean_is_a_true_quotient(device):
    g = torch.rand(1000, generator=torch.Generator().manual_seed(0))
    with exact():
        got = gradient(lambda x: x.mean(1), torch.ones(1000, 7, device=device), g.to(device))
    assert torch.equal(got[:, 0].cpu(), (g.double() / 7).float())


def test_errors_stay_pytorchs():
    x = torch.ones(3, 2)
    for call in [
        lambda: x.sum(2),
        lambda: x.sum((0, -2)),
        lambda: x.long().mean(),
        lambda: x.dot(x),
        lambda: x[0].dot(x[0].double()),
        lambda: x[0].dot(x[0, :1]),
        lambda: torch.linalg.vector_norm(x, dtype=torch.float16),
        lambda: x.index_add(0, at(x, [0, 3, 0]), x),
        lambda: x.index_add(0, at(x, [0, -1, 0]), x),
        lambda: x.index_add(0, at(x, [0, 1]), x),
        lambda: x.index_add(0, at(x, [0.0, 1, 2]), x),
        lambda: x.half().index_add(0, at(x, [0, 1, 2]), x.half(), alpha=1e6),
        lambda: x.index_add(2, at(x, [0, 1, 2]), x),
        lambda: x.index_add_(0, at(x, [0, 1, 2]), x),
        lambda: x[:1].expand(3, 2).index_add_(0, at(x, [0, 1, 2]), x.clone()),
        lambda: x.scatter_add(0, at(x, [[0, 3]]), x),
        lambda: x.scatter_add(0, at(x, [[0, 0, 0]]), x),
        lambda: x.scatter_add(0, at(x, [[0]] * 4), x),
        lambda: x.index_put([at(x, [3])], x[0], True),
        lambda: x.index_put([at(x, [0])], x, True),
        lambda: x.index_put([at(x, [0])], x[0].double(), True),
    ]:
        with pytest.raises((IndexError, RuntimeError)) as theirs:
            call()
        with exact(), pytest.raises(theirs.type) as ours:
            call()
        assert str(ours.value) == str(theirs.value)


@pytest.mark.parametrize("mode", ["enable_grad", "inference_mode"])
def test_the_report_names_all_that_may_not_repeat(device, mode):
    x, index = torch.ones(4, 4, device=device), torch.zeros(4, dtype=torch.long, device=device)
    with getattr(torch, mode)(), exact() as report:
        F.linear(x, x), F.conv1d(x[None], x[:, :, None]), x.softmax(0), x.cumsum(0), x.norm(3)
        x.index_put([index], x), F.dropout(x), x.add(x, alpha=3), x.exp()
        x.sum_to_size(1, 4), (x * x + x).relu().T.clone(), index.sum(), x.amax()
    unserved = {"mm", "convolution", "_softmax", "cumsum", "linalg_vector_norm", "index_put"}
    assert unserved < set(report.unserved) <= unserved | {"bernoulli", "native_dropout"}
    assert report.elementwise == {"add": 1, "exp": 1}
    assert report.served == {"sum": 1}
    assert str(report).startswith("NOT served") and "mm (1)" in str(report)


def test_inference_mode_runs_operations_that_only_compilers_take_apart(device):
    x = torch.randn(2, 3, 4, 4, device=device)
    model = torch.nn.Sequential(torch.nn.BatchNorm2d(3), torch.nn.Upsample(scale_factor=2))
    model.to(device).eval()
    with torch.inference_mode():
        with exact():
            ours = model(x)
        assert torch.equal(ours, model(x))


@pytest.mark.parametrize("mode", ["enable_grad", "inference_mode"])
@pytest.mark.parametrize(
    "call", [torch.linalg.pinv, torch.fft.hfft, lambda x: torch.linalg.vecdot(x, x.flip(0))]
)
def test_a_conjugate_taken_inside_an_operation_is_kept(device, mode, call):
    x = torch.randn(4, 4, dtype=torch.complex128, device=device)
    with getattr(torch, mode)():
        with exact():
            ours = call(x)
        torch.testing.assert_close(ours, call(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: torch.einsum("ij,jk->ik", x, x),
        lambda x: torch.linalg.multi_dot([x, x, x]),
        lambda x: F.cross_entropy(x.bfloat16(), at(x, [0, 1, 2, 3])),
        torch.pinverse,  # On the CPU, autocast keeps it and its products in float32.
    ],
)
def test_autocast_gives_the_same_types_in_inference_mode(device, call):
    x = torch.randn(4, 4, device=device)
    with torch.inference_mode(), torch.autocast(device, torch.bfloat16):
        with exact():
            ours = call(x)
        torch.testing.assert_close(ours, call(x))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_the_report_names_a_choice_among_equals_of_any_type(device, dtype):
    x = torch.ones(3, dtype=getattr(torch, dtype), device=device)
    index = at(x, [0, 0, 0])
    with exact() as report:
        x.index_put([index], x), x.scatter(0, index, x), x.index_copy(0, index, x), x.put(index, x)
        x.argsort(), x.topk(2), torch.randperm(3)
    names = {"index_put", "scatter", "index_copy", "put", "sort", "topk", "randperm"}
    assert set(report.unserved) == names
    with exact() as report:
        x.index_put([x > 0], x), x.scatter(0, index, 1), x.sort(stable=True)
        index.index_put([index], index + 1, accumulate=True)
    assert not report.unserved


def test_the_report_looks_at_each_tensor_and_number_of_a_list():
    x = torch.ones(3)
    with exact() as report:
        torch._foreach_pow([x, x], [0.3, 2]), torch._foreach_mul([x.half(), x.half()], 0.1)
    assert report.elementwise == {"_foreach_pow": 1, "_foreach_mul": 1}


def test_nested_blocks_both_report_the_users_own_operations():
    x = torch.ones(2).half()
    with exact() as outer:
        with exact() as inner:
            x.index_add(0, at(x, [0, 0]), x), x.cumsum(0)
        x.sum()
    assert (inner.served, outer.served) == ({"index_add": 1}, {"index_add": 1, "sum": 1})
    assert inner.unserved == outer.unserved == {"cumsum": 1}
    assert not outer.elementwise


def test_the_report_covers_sparse_tensors_and_our_own_functions():
    import dotbench

    x = torch.ones(3)
    sparse = x.to_sparse()
    with exact() as report:
        dotbench.sum(x), dotbench.exact_sum(x), sparse + sparse
    assert report.served == {"dotbench.exact_sum": 1}
    assert report.unserved == {"dotbench.sum": 1, "add": 1}


def test_the_report_names_an_operation_whose_inside_it_cannot_see():
    x = torch.ones(3)
    with exact() as report:
        assert torch.cond(x[0] > 0, lambda x: x.sum(), lambda x: x.mean(), (x,)) == 3
    assert report.unserved == {"cond": 1}


def test_a_compiled_function_is_served_too():
    x = torch.tensor([2.0**60, 1, -(2.0**60)])
    compiled = torch.compile(lambda x: x.sum(), backend="aot_eager")
    assert compiled(x) == 0
    with exact() as report:
        assert compiled(x) == 1
    assert report.served == {"sum": 1}


def test_it_ends_with_its_block():
    x = torch.tensor([2.0**60, 1, -(2.0**60)])
    with pytest.raises(KeyError), exact():
        with exact():
            assert x.sum() == 1
        raise KeyError
    assert x.sum() == 0


def test_the_examples_step_has_the_same_bits_on_any_device_in_any_order(device):
    example = runpy.run_path(str(EXAMPLE))
    problem = example["Problem"].random(samples=300, tokens=5000, words=50, width=8)
    other = problem.shuffled().to(device)
    assert example["digest"](example["step"](problem)) != example["digest"](example["step"](other))
    with exact() as report:
        steps = [example["step"](each) for each in (problem, other)]
    assert example["digest"](steps[0]) == example["digest"](steps[1])
    assert not report.unserved and not report.elementwise


@pytest.mark.gpu
@pytest.mark.parametrize("old", [0, 1])
def test_a_long_scatter_in_and_out_of_a_cuda_graph(old):
    x = torch.tensor([2.0**30, 1, -(2.0**30), 0], device="cuda").repeat(1 << 20)
    index, base = torch.zeros_like(x, dtype=torch.long), x.new_full([2], old)
    graph = torch.cuda.CUDAGraph()
    with exact():
        assert base.index_add(0, index, x).tolist() == [old + 2**20, old]
    with torch.cuda.graph(graph), exact():
        sums = base.index_add(0, index, x)
    base += 1
    graph.replay()
    assert sums.tolist() == [old + 1 + 2**20, old + 1]
