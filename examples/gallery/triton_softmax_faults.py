"""Faults of a softmax in bfloat16. Each is one line of the kernel, and hardly shows on most data.

padding   The lanes past the end load 0, and each adds exp(-max) to the sum.
no_max    The maximum is not subtracted, so exp overflows on large logits.
tail      The loop that adds stops at the last whole block, once there is more than one.
narrow    The lanes keep their sums in the inputs' type.
"""

import torch
import triton
import triton.language as tl

import dotbench

BLOCK = 256


@triton.jit
def softmax_rows(x, out, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * n
    lanes = tl.arange(0, BLOCK)
    padding = 0.0 if FAULT == "padding" else -float("inf")
    maxima = tl.full([BLOCK], -float("inf"), tl.float32)
    for start in range(0, n, BLOCK):
        block = tl.load(x + row + start + lanes, mask=start + lanes < n, other=padding)
        maxima = tl.maximum(maxima, block.to(tl.float32))
    largest = 0.0 if FAULT == "no_max" else tl.max(maxima)

    sums = tl.zeros([BLOCK], x.dtype.element_ty if FAULT == "narrow" else tl.float32)
    end = tl.maximum(n // BLOCK * BLOCK, BLOCK) if FAULT == "tail" else n
    for start in range(0, end, BLOCK):
        block = tl.load(x + row + start + lanes, mask=start + lanes < n, other=padding)
        sums = (sums + tl.exp(block.to(tl.float32) - largest)).to(sums.dtype)
    total = tl.sum(sums.to(tl.float32))

    for start in range(0, n, BLOCK):
        i = start + lanes
        block = tl.load(x + row + i, mask=i < n, other=0).to(tl.float32)
        tl.store(out + row + i, tl.exp(block - largest) / total, mask=i < n)


def declare(fault: str) -> None:
    @dotbench.kernel(op="softmax", types=["bf16"], arrays="torch", name=f"triton_softmax_{fault}")
    def softmax(x: torch.Tensor, out: torch.Tensor) -> None:
        softmax_rows[(len(x),)](x, out, x.shape[1], BLOCK=BLOCK, FAULT=fault)


for each in ["padding", "no_max", "tail", "narrow", "fixed"]:
    declare(each)
