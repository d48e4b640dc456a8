"""Which of PyTorch's operations give the same bits everywhere. An unknown one is reported."""

import functools
import math
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

# These only make, move, choose or compare numbers.
UNROUNDED = frozenset(
    """
    _conj_physical _efficientzerotensor _has_same_storage_numel _local_scalar_dense
    _new_zeros_with_same_feature_meta _pin_memory _to_copy _unsafe_index _unsafe_view alias all
    allclose amax amin aminmax any argmax argmin cat clamp clamp_max clamp_min clone complex
    conj_physical constant_pad_nd copy copysign count_nonzero diag_embed diagonal_backward embedding
    empty empty_like empty_strided eq equal eye fill flip full full_like gather ge gt hardtanh
    hardtanh_backward index index_fill index_select is_pinned is_same_size isfinite isinf isnan le
    lift_fresh lift_fresh_copy logical_and logical_not logical_or lt masked_fill masked_select max
    maximum min minimum nan_to_num ne neg new_empty new_empty_strided new_full new_ones new_zeros
    nonzero ones ones_like record_stream relu repeat resize roll scalar_tensor select_backward
    select_scatter set sign signbit slice_backward slice_scatter split_with_sizes_copy squeeze stack
    t take threshold threshold_backward transpose tril triu unsqueeze where zero zeros zeros_like
    """.split()  # noqa: SIM905
)
# IEEE 754 fixes these, for real numbers and with no second operation fused in.
ROUNDED_ONCE = frozenset("abs add ceil div floor mul rsub sgn sub trunc".split())  # noqa: SIM905
# Even among integers, these choose one of several values for a place, or of several equal ones.
CHOOSING = frozenset(
    "index_copy index_put kthvalue median mode nanmedian put scatter sort topk".split()  # noqa: SIM905
)
ALIASES = {"_index_put_impl": "index_put", "_unsafe_index_put": "index_put"}


@functools.cache
def name_of(op: Any) -> str:
    """One name for all of an operation's overloads, in place or not."""
    name = op.overloadpacket.__name__.removesuffix("_")
    return str(ALIASES.get(name, name)) if op.namespace == "aten" else f"{op.namespace}.{name}"


def kind_of(op: Any, arguments: Any, options: dict[str, Any], result: Any) -> str | None:
    """The list of the report that a call which PyTorch has run belongs to, or None."""
    name = name_of(op).removeprefix("_foreach_")
    if name.startswith("dotbench.exact_"):
        return "served"
    if op.is_view:
        return None
    if not has_floats((arguments, options, result)):
        is_random = torch.Tag.nondeterministic_seeded in op.tags
        return "unserved" if is_random or chooses(name, arguments, options) else None
    leaves = tree_leaves(arguments)
    if any(isinstance(each, Tensor) and each.layout != torch.strided for each in leaves):
        return "unserved"
    if name in UNROUNDED or has_no_order(name, arguments, options):
        return None
    if name in ROUNDED_ONCE:
        return None if rounds_once(name, arguments, options) else "elementwise"
    if name == "pow" and is_real(leaves) and arguments[1].__class__ in (int, float):
        return None if arguments[1] in (1, 2) else "elementwise"
    return "elementwise" if is_pointwise(op.namespace, name) else "unserved"


@functools.cache
def is_pointwise(namespace: str, name: str) -> bool:
    packet = getattr(torch.ops.aten, name, None) if namespace == "aten" else None
    overloads = [getattr(packet, each) for each in packet.overloads()] if packet else []
    return any(torch.Tag.pointwise in each.tags for each in overloads)


def has_floats(values: Any) -> bool:
    tensors = (each for each in tree_leaves(values) if isinstance(each, Tensor))
    return any(
        each.is_floating_point() or each.is_complex() or each.is_quantized for each in tensors
    )


def combines(name: str, arguments: Any, options: dict[str, Any]) -> bool:
    """Whether the values that go to one place are added or multiplied there."""
    return "reduce" in options or (name in ("index_put", "put") and any(arguments[3:4]))


def chooses(name: str, arguments: Any, options: dict[str, Any]) -> bool:
    """Of several values for one place any may win, and of equal ones any may come first."""
    if name not in CHOOSING or combines(name, arguments, options):
        return False
    if name == "index_put":
        are_masks = all(each is None or each.dtype == torch.bool for each in arguments[1])
        return not are_masks and arguments[2].numel() > 1
    if name == "scatter":
        return isinstance(arguments[3], Tensor)
    return not options.get("stable")


def has_no_order(name: str, arguments: Any, options: dict[str, Any]) -> bool:
    if name == "linalg_vector_norm":
        return len(arguments) > 1 and abs(arguments[1]) == math.inf and is_real(arguments)
    return name in CHOOSING and not any(f(name, arguments, options) for f in (combines, chooses))


def is_real(values: Any) -> bool:
    return not any(
        isinstance(each, complex) or (isinstance(each, Tensor) and each.is_complex())
        for each in tree_leaves(values)
    )


def may_use_reciprocal(x: Any, divisor: Any) -> bool:
    on_gpu = [getattr(each, "is_cuda", False) for each in (x, divisor)]
    return isinstance(x, list) or on_gpu == [True, False]


def rounds_once(name: str, arguments: Any, options: dict[str, Any]) -> bool:
    alpha = arguments[2] if len(arguments) > 2 else options.get("alpha", 1)
    if alpha not in (1, -1) or options.get("rounding_mode") is not None:
        return False
    if name == "div" and may_use_reciprocal(*arguments):
        return False
    leaves = tree_leaves(arguments[:2])
    # Beside a 16-bit tensor, one device rounds a single number to 16 bits and another does not.
    sizes = {each.element_size() for each in leaves if isinstance(each, Tensor)}
    single = any(not isinstance(each, Tensor) or each.ndim == 0 for each in leaves)
    if min(sizes, default=4) == 2 and single and len(leaves) > 1:
        return False
    return name in ("add", "sub", "rsub") or is_real(leaves)
