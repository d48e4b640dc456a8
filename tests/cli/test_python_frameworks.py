"""Python kernels on the GPU, in PyTorch, Triton, CuPy and JAX."""

import json

import pytest
from check_support import ROOT, check, needs
from run_support import dotbench, results

pytestmark = pytest.mark.gpu
EXAMPLES = ROOT / "examples"
ONE_CASE = ["--size", "100000", "--type", "f32", "--cache", "hot"]


@pytest.mark.parametrize(
    "peer", [pytest.param(name, marks=needs(name)) for name in ["torch", "cupy", "jax"]]
)
def test_a_peer_is_right_in_each_layout_that_it_can_express(tmp_path, peer):
    cases = ["strides=2,2", "strides=-1,1", "offsets=1,0", "busy-stream", "timed", "nan-last"]
    flags = [f"--only=*/{case}" for case in cases] + ["--op", "dot,sum,nrm2", "--size", "1000"]
    checked = check(tmp_path, "--kernel", EXAMPLES / "peers.py", "--variant", peer, *flags)
    assert checked.status == 0, checked.stdout + checked.stderr
    skipped = {"torch": cases[1:2], "cupy": [], "jax": cases[:3]}[peer]
    for case in cases:
        (row,) = checked.having(case=f"dot/f64/{case}")
        assert row["status"] == ("skipped" if case in skipped else "pass"), row


@needs("torch", "cupy", "jax")
def test_only_jax_is_timed_by_the_hosts_clock():
    flags = [
        "--kernel",
        EXAMPLES / "peers.py",
        "--variant",
        "torch,cupy,jax,tuned",
        "--device",
        "0",
    ]
    rows = results(*ONE_CASE, *flags)["benchmarks"]
    assert len(rows) == 4
    assert [row["variant"] for row in rows if row.get("host_clock")] == ["jax"]
    assert all(row["host_us"] > 0 and row["checked_calls"] == 2 for row in rows)


@needs("torch")
def test_time_on_the_host_never_passes_as_time_on_the_gpu(tmp_path):
    kernel = tmp_path / "mine.py"
    kernel.write_text("""import dotbench, time, torch
@dotbench.kernel(arrays="torch", params={"way": range(4)})
def mine(x, y, way):
    if way == 0:
        time.sleep(0.02)
    if way == 1:
        return x.dot(y).item()
    if way == 2:
        with torch.cuda.stream(side):
            return x.dot(y)
    return x.dot(y)
side = torch.cuda.Stream()
""")
    flags = [*ONE_CASE, "--kernel", kernel, "--variant", "mine", "--timing", "call,stream,graph"]
    document = results(*flags, status=1)
    timed = {(row["variant"][-1], row["timing"]): row for row in document["benchmarks"]}
    slow = timed["0", "call"]
    assert "host_clock" not in slow and slow["real_time"] < 20_000 <= slow["host_us"]
    assert timed["1", "call"]["host_clock"]
    assert timed.keys() >= {("3", "call"), ("3", "stream"), ("3", "graph")}
    assert not timed.keys() & {("1", "stream"), ("1", "graph"), ("2", "call")}
    assert {row["variant"] for row in document["untimed"] if row["status"] != "skipped"} == {
        "mine.way=2"
    }


@needs("torch")
def test_a_python_float_is_held_to_the_type_of_the_inputs(tmp_path):
    kernel = tmp_path / "mine.py"
    options = 'name="mine", arrays="torch", types=["f16", "bf16"]'
    kernel.write_text(f"import dotbench\ndotbench.kernel({options})(lambda x, y: x.dot(y).item())")
    flags = ["--only=*/lengths", "--only=*/nan-last", "--only=*/uniform", "--size", "5,3000"]
    checked = check(tmp_path, "--kernel", kernel, *flags)
    assert checked.status == 0, checked.stdout + checked.stderr


@needs("triton")
@pytest.mark.parametrize(
    ("file", "variant"),
    [("triton_dot.py", "triton_dot.block=4096.warps=4"), ("triton_row_sum.py", "triton_row_sum")],
)
def test_a_triton_example_passes_the_battery(tmp_path, file, variant):
    flags = ["--kernel", EXAMPLES / file, "--variant", variant, "--type", "f32,bf16"]
    checked = check(tmp_path, *flags)
    assert checked.status == 0, checked.stdout + checked.stderr
    assert {row["case"].split("/")[1] for row in checked.having(status="pass")} == {"f32", "bf16"}


@needs("triton")
@pytest.mark.parametrize(
    ("fault", "cause"), [("triton_mask_value", "padding"), ("triton_autotune", "autotuner")]
)
def test_a_triton_fault_is_named_and_its_fix_passes(tmp_path, fault, cause):
    flags = ["--only", "dot/f32/lengths", "--size", "1,5000"]
    checked = check(tmp_path, "--kernel", EXAMPLES / f"gallery/{fault}.py", *flags)
    (row,) = checked.failures
    assert row["variant"] == fault and cause in row["cause"], checked.stdout
    assert checked.having(variant=f"{fault}_fixed", status="pass")


@needs("triton")
def test_a_kernel_that_is_wrong_only_while_it_tunes_itself_is_not_ranked():
    flags = ["--kernel", EXAMPLES / "gallery/triton_autotune.py", "--variant", "triton*"]
    document = results(*ONE_CASE, *flags, status=1)
    assert [row["variant"] for row in document["benchmarks"]] == ["triton_autotune_fixed"]
    assert "reset_to_zero" in document["untimed"][0]["reason"]


@needs("torch")
def test_reveals_the_order_of_torch_sum(tmp_path):
    flags = ["--variant", "torch", "--op", "sum", "--size", "1000", "--out", tmp_path / "tree.json"]
    done = dotbench("reveal", "--kernel", EXAMPLES / "peers.py", *flags)
    assert done.returncode == 0, done.stderr
    tree = json.loads((tmp_path / "tree.json").read_text())
    assert tree["same_bits"] == tree["trials"] == 200
    assert tree["library"].startswith("torch ")
