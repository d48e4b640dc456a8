"""The softmax of each row, in Triton: one pass for the maximum and the sum, and one to divide.

dotbench run --kernel examples/triton_softmax.py --op softmax --type bf16 --shape 4096x4096
Or run this file, which checks and times it in a few seconds.
"""

import torch
import triton
import triton.language as tl

import dotbench

WIDEST_BLOCK = 8192


@triton.jit
def softmax_rows(x, out, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * n
    largest = tl.full([], -float("inf"), tl.float32)
    total = tl.zeros([], tl.float32)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        block = tl.load(x + row + i, mask=i < n, other=-float("inf")).to(tl.float32)
        larger = tl.maximum(largest, tl.max(block))
        shift = tl.where(larger == -float("inf"), 0.0, larger)  # All that came so far is masked.
        total = total * tl.exp(largest - shift) + tl.sum(tl.exp(block - shift))
        largest = larger
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        block = tl.load(x + row + i, mask=i < n, other=0).to(tl.float32)
        tl.store(out + row + i, tl.exp(block - largest) * (1 / total), mask=i < n)


@dotbench.kernel(op="softmax", types=["f32", "f16", "bf16"], arrays="torch", repeatable=True)
def triton_softmax(x: torch.Tensor) -> torch.Tensor:
    rows, n = x.shape
    out = torch.empty_like(x)
    block = min(max(triton.next_power_of_2(n), 128), WIDEST_BLOCK)
    softmax_rows[(rows,)](x, out, n, BLOCK=block, num_warps=8 if block > 2048 else 4)
    return out


if __name__ == "__main__":
    dotbench.bench(triton_softmax, shapes=[(8, 4096), (4096, 4096), (16384, 4096)], types=["bf16"])
