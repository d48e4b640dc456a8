"""`--timing stream` and `--timing graph`."""

import pytest
from check_support import ROOT, environment
from run_support import CPU, dotbench, results

MODES = ["--size", 5000, "--type", "f32", "--timing", "call,stream,graph"]
WAITS = """#include <dotbench/kernel.hpp>
__global__ void one_loop(const float* x, const float* y, long n, float* result) {
  float sum = 0;
  for (long i = 0; i < n; ++i) sum += x[i] * y[i];
  *result = sum;
}
void launch(const dotbench::KernelCall<float>& call) {
  one_loop<<<1, 1, 0, call.stream>>>(call.x, call.y, call.n, call.result);
  cudaStreamSynchronize(call.stream);
}
DOTBENCH_KERNEL("waits", launch);
"""


def test_a_single_call_keeps_its_id_and_the_cpu_has_no_other_mode():
    document = results(*CPU, *MODES, "--variant", "cpu_tuned")
    timed = [(row["timing"], row["case_id"]) for row in document["benchmarks"]]
    assert timed == [("call", "dot/f32/n=5000/uniform/threads=1/cold")]
    assert [(row["case_id"], row["reason"]) for row in document["untimed"]] == [
        (f"dot/f32/n=5000/uniform/threads=1/timing={mode}/hot", "the CPU has no streams or graphs")
        for mode in ("stream", "graph")
    ]


@pytest.mark.parametrize("flags", [["--cache", "cold"], ["--result-on", "host"]])
def test_many_calls_are_neither_cold_nor_timed_by_the_host(flags):
    done = dotbench("run", *CPU, *MODES, *flags)
    assert done.returncode == 2
    assert "Leave out --cache cold and --result-on host" in done.stderr


@pytest.mark.gpu
def test_each_call_of_each_batch_is_judged():
    document = results("--device", "gpu", *MODES, "--op", "dot,sum,nrm2,iamax")
    assert [row for row in document["untimed"] if row["status"] != "skipped"] == []
    rows = [row for row in document["benchmarks"] if row["variant"] in ("tuned", "cublas", "cub")]
    calls = {(row["timing"], row["checked_calls"] // row["iterations"]) for row in rows}
    assert calls == {("call", 1), ("stream", 100), ("graph", 100)}


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["cached_result", "unjoined_stream"])
def test_a_shortcut_is_wrong_in_every_mode(tmp_path, name):
    flags = ["--kernel", ROOT / f"examples/gallery/{name}.cu", "--variant", name]
    document = results(*MODES, *flags, status=1, env=environment(tmp_path))
    assert [row["status"] for row in document["untimed"]] == 3 * ["wrong"]


@pytest.mark.gpu
def test_a_kernel_that_waits_for_the_gpu_gets_no_time_for_a_batch(tmp_path):
    (tmp_path / "waits.cu").write_text(WAITS)
    flags = ["--kernel", tmp_path / "waits.cu", "--variant", "waits"]
    document = results(*MODES, *flags, env=environment(tmp_path))
    assert [row["timing"] for row in document["benchmarks"]] == ["call"]
    stream, graph = (row["reason"] for row in document["untimed"])
    assert "cannot be queued ahead of the GPU" in stream
    assert "it waits for the GPU" in graph
