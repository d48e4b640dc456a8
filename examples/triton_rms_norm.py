"""The RMS norm of each row, in Triton: one pass for the squares, and one to scale.

dotbench run --kernel examples/triton_rms_norm.py --op rms_norm --type bf16 --shape 4096x4096
Or run this file, which checks and times it in a few seconds.
"""

import torch
import triton
import triton.language as tl

import dotbench

WIDEST_BLOCK = 8192


@triton.jit
def normalize_rows(x, weights, out, n, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * n
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        block = tl.load(x + row + i, mask=i < n, other=0).to(tl.float32)
        squares += block * block
    scale = tl.rsqrt(tl.sum(squares) / n + eps)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        block = tl.load(x + row + i, mask=i < n, other=0).to(tl.float32)
        tl.store(out + row + i, block * scale * tl.load(weights + i, mask=i < n), mask=i < n)


@dotbench.kernel(op="rms_norm", types=["f32", "f16", "bf16"], arrays="torch", repeatable=True)
def triton_rms_norm(x: torch.Tensor, weights: torch.Tensor, eps: float) -> torch.Tensor:
    rows, n = x.shape
    out = torch.empty_like(x)
    block = min(max(triton.next_power_of_2(n), 128), WIDEST_BLOCK)
    normalize_rows[(rows,)](
        x, weights, out, n, eps, BLOCK=block, num_warps=8 if block > 2048 else 4
    )
    return out


if __name__ == "__main__":
    dotbench.bench(triton_rms_norm, shapes=[(8, 4096), (4096, 4096), (16384, 4096)], types=["bf16"])
