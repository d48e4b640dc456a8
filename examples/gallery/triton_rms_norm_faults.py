"""Faults of an RMS norm in bfloat16. Each is one line of the kernel, and hardly shows on most data.

count     It divides by n - 1, as a sample's variance does.
padding   It divides by the length of the blocks, and not by that of the row.
eps       eps is added outside the root.
narrow    The lanes keep their sums in the inputs' type.
"""

import torch
import triton
import triton.language as tl

import dotbench

BLOCK = 256


@triton.jit
def normalize_rows(x, weights, out, n, eps, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * n
    lanes = tl.arange(0, BLOCK)
    squares = tl.zeros([BLOCK], x.dtype.element_ty if FAULT == "narrow" else tl.float32)
    for start in range(0, n, BLOCK):
        block = tl.load(x + row + start + lanes, mask=start + lanes < n, other=0).to(tl.float32)
        squares = (squares + block * block).to(squares.dtype)

    count = n - 1 if FAULT == "count" else tl.cdiv(n, BLOCK) * BLOCK if FAULT == "padding" else n
    mean = tl.sum(squares.to(tl.float32)) / count
    root = tl.sqrt(mean) + eps if FAULT == "eps" else tl.sqrt(mean + eps)

    for start in range(0, n, BLOCK):
        i = start + lanes
        block = tl.load(x + row + i, mask=i < n, other=0).to(tl.float32)
        tl.store(out + row + i, block / root * tl.load(weights + i, mask=i < n), mask=i < n)


def declare(fault: str) -> None:
    @dotbench.kernel(op="rms_norm", types=["bf16"], arrays="torch", name=f"triton_rms_norm_{fault}")
    def rms_norm(x: torch.Tensor, weights: torch.Tensor, eps: float, out: torch.Tensor) -> None:
        normalize_rows[(len(x),)](x, weights, out, x.shape[1], eps, BLOCK=BLOCK, FAULT=fault)


for each in ["count", "padding", "eps", "narrow", "fixed"]:
    declare(each)
