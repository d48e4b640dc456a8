"""Runs an operation from a dispatch mode as it would have run without one.

Inside a mode, PyTorch turns off every step of dispatch that comes before the mode. But a kernel
that calls other operations relies on some of those steps.
"""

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


def run_in_parts(op: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """Autocast applies to the parts, unless it has a rule for the whole."""
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set().remove(DispatchKey.PythonTLSSnapshot)
    # This shows the caller's keys, and lets each part note its own.
    with enable_reentrant_dispatch():
        for key in AUTOCASTS:
            if not (torch._C._dispatch_tls_is_dispatch_key_excluded(key) or has_kernel(op, key)):
                excluded = excluded.remove(key)
        with torch._C._ForceDispatchKeyGuard(included, excluded):
            return op._op_dk(COMPOSITE, *arguments, **options)


def run_whole(op: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """On the GPU, autocast narrows the products that a pseudo-inverse's kernel calls."""
    if op.overloadpacket is not torch.ops.aten.linalg_pinv:
        return op(*arguments, **options)
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set()
    with enable_reentrant_dispatch():
        if not torch._C._dispatch_tls_is_dispatch_key_excluded(DispatchKey.AutocastCUDA):
            excluded = excluded.remove(DispatchKey.AutocastCUDA)
    with torch._C._ForceDispatchKeyGuard(included, excluded):
        return op(*arguments, **options)
