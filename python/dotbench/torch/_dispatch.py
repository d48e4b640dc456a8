"""Runs an operation from a dispatch mode as it would have run without one.

Inside a mode, PyTorch turns off every step of dispatch that comes before the mode. But a kernel
that calls other operations relies on some of those steps.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch.overrides import enable_reentrant_dispatch

COMPOSITE = DispatchKey.CompositeImplicitAutograd
AUTOCASTS = DispatchKey.AutocastCPU, DispatchKey.AutocastCUDA
# These apply a view's pending conjugate or sign, and stand in for zeros that have no memory.
LAZY_VALUES = (
    DispatchKeySet(DispatchKey.Conjugate).add(DispatchKey.Negative).add(DispatchKey.ZeroTensor)
)


def has_kernel(op: Any, key: Any) -> bool:
    """The operation's own has_kernel_for_dispatch_key also counts those that only compilers use."""
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), key))


def resolving_lazy_values() -> Any:
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set() - LAZY_VALUES
    return torch._C._ForceDispatchKeyGuard(included, excluded)


def arrives_whole(op: Any) -> bool:
    """In inference mode, an operation arrives before PyTorch has taken it apart."""
    return bool(torch.is_inference_mode_enabled()) and has_kernel(op, COMPOSITE)


def without_active_keys(excluded: Any, keys: Iterable[Any]) -> Any:
    """Under enable_reentrant_dispatch, the active keys are the caller's."""
    for key in keys:
        if not torch._C._dispatch_tls_is_dispatch_key_excluded(key):
            excluded = excluded.remove(key)
    return excluded


def run_in_parts(op: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """Autocast applies to the parts, unless it has a rule for the whole."""
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set().remove(DispatchKey.PythonTLSSnapshot)
    # This shows the caller's keys, and lets each part note its own.
    with enable_reentrant_dispatch():
        excluded = without_active_keys(excluded, [k for k in AUTOCASTS if not has_kernel(op, k)])
        with torch._C._ForceDispatchKeyGuard(included, excluded):
            return op._op_dk(COMPOSITE, *arguments, **options)


def run_whole(op: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """On the GPU, autocast narrows the products that a pseudo-inverse's kernel calls."""
    if op.overloadpacket is not torch.ops.aten.linalg_pinv:
        return op(*arguments, **options)
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set()
    with enable_reentrant_dispatch():
        excluded = without_active_keys(excluded, [DispatchKey.AutocastCUDA])
    with torch._C._ForceDispatchKeyGuard(included, excluded):
        return op(*arguments, **options)
