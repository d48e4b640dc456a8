"""PyTorch as a framework: which calls need an operator, and which tensors hold their values.

PyTorch is not imported here.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from dotbench import _native
from dotbench._frameworks import MODULES, Call, Framework
from dotbench._shapes import Shape


class PyTorch(Framework):
    name = "PyTorch"
    array_type = "Tensor"

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.forward_ad = module.autograd.forward_ad
        exchange = getattr(module.Tensor, "__dlpack_c_exchange_api__", None)
        self.exchange = exchange if _native.can_exchange(exchange) else None
        core = module._C
        self.count_dispatch_modes = core._len_torch_dispatch_stack
        # While any of these gives a true value, PyTorch's operations may be recorded or changed.
        watchers = core._is_tracing, self.count_dispatch_modes, core._len_torch_function_stack
        if self.exchange is not None:
            _native.serve_torch(module, exchange, watchers, self.allocator_for)

    def needs_operator(self, *tensors: Any) -> bool:
        """Whether PyTorch must know of a call on these, of which any may be None."""
        torch, proxies = self.module, sys.modules.get("torch.fx.experimental.proxy_tensor")
        if (
            self.count_dispatch_modes()
            or self.forward_ad._current_level >= 0
            or torch._C._are_functorch_transforms_active()
            or torch._C._is_any_autocast_enabled()
            or torch._C._is_tracing()
            or (proxies and proxies.get_proxy_mode())
        ):
            return True
        return any(
            (each.requires_grad and torch.is_grad_enabled())
            or each.is_meta
            or type(each).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
            for each in tensors
            if isinstance(each, torch.Tensor)
        )

    def reduce(self, call: Call, x: Any, y: Any, out: Any) -> Any:
        if self.needs_operator(x, y, out):
            if out is not None:
                self.require_own("out", out)
            return reduce_by_operator(call, x, y, out)
        return self.compute(call, x, y, out)

    def allocator_for(self, gpu: int) -> Callable[..., Any]:
        """The function that compiled graphs use takes half the time, but knows no device."""
        torch = self.module
        device = torch.device("cpu") if gpu < 0 else torch.device("cuda", gpu)

        def usual(shape: Shape, strides: Shape, dtype: Any) -> Any:
            return torch.empty_strided(shape, strides, dtype=dtype, device=device)

        name = f"_empty_strided_{device.type}"
        quick: Callable[..., Any] = getattr(torch._C._dynamo.guards, name, usual)
        if gpu < 0 or torch.cuda.device_count() == 1:
            return quick
        current = torch._C._cuda_getDevice
        return lambda *layout: (quick if current() == gpu else usual)(*layout)

    def as_dtype(self, dtype: Any) -> Any:
        if not isinstance(dtype, self.module.dtype):
            raise TypeError(f"x is a tensor, so dtype must be one of PyTorch's, not {dtype!r}")
        return dtype

    def given(self, out: Any, shape: Shape) -> Any:
        if self.plain("out", super().given(out, shape)) is not out:
            raise ValueError("out must not be a lazily conjugated or negated view")
        # So that a backward pass which saved the old values fails, and does not use the new ones.
        self.module.autograd.graph.increment_version(out)
        return out

    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        return self.module.empty(shape, dtype=dtype, device=x.device)

    def require_memory(self, name: str, tensor: Any) -> None:
        """DLPack describes a tensor's memory even where it has none, or its values are others."""
        if type(tensor).__torch_dispatch__ is not self.module.Tensor.__torch_dispatch__:
            raise TypeError(
                f"{name} is a {type(tensor).__name__}, whose values need not be those in its "
                "memory. Pass a plain tensor."
            )
        try:
            storage = tensor.untyped_storage()
            size = storage.nbytes() if storage.data_ptr() else 0
            steps = zip(tensor.shape, tensor.stride(), strict=True)
            last = tensor.storage_offset() + sum((n - 1) * stride for n, stride in steps)
        except RuntimeError as error:
            raise TypeError(f"{name} is not a dense tensor in memory") from error
        if tensor.numel() and (last + 1) * tensor.element_size() > size:
            raise TypeError(f"{name} is not a dense tensor in memory: its storage is too small")

    def plain(self, name: str, tensor: Any) -> Any:
        """A tensor whose memory holds all that there is to know of it."""
        self.require_memory(name, tensor)
        if tensor.is_conj() or tensor.is_neg():
            return tensor.resolve_conj().resolve_neg()
        return tensor

    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        tensors = [
            each if each is None else self.plain(name, each) for name, each in arrays.items()
        ]
        stream = 0
        if self.exchange is None:
            if arrays["x"].is_cuda:
                stream = self.module.cuda.current_stream(arrays["x"].device).cuda_stream
            export = self.module.utils.dlpack.to_dlpack
            tensors = [each if each is None else export(each) for each in tensors]
        return function(*request, *tensors, self.exchange, stream, False)

    def workspace(self, x: Any, size: Callable[[], int]) -> Any:
        if not x.is_cuda:
            return None
        # Not torch.empty, which fills its memory in deterministic mode.
        storage = self.module.UntypedStorage(size() + 3, device=x.device)
        return x.new_empty(0, dtype=self.module.float32).set_(storage)


MODULES["torch"] = PyTorch


def reduce_by_operator(call: Call, x: Any, y: Any, out: Any) -> Any:
    from dotbench.torch import _reductions

    return _reductions.reduce(call, x, y, out)
