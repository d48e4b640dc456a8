"""What differs between NumPy, PyTorch, CuPy and JAX: making an array, and handing one over.

No framework is imported here. Whoever has one of its arrays has imported it already.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from dotbench import _native, _shapes
from dotbench._shapes import Shape

Array = TypeVar("Array")

# DLPack's value of `stream` that asks an array's framework not to synchronize.
NO_SYNC = -1


NARROW_TYPES = ("float16", "bfloat16")


class Call(NamedTuple):
    """A reduction, apart from its arrays. `axis`, `keepdims` and `dtype` are the user's."""

    operation: int
    exact: bool
    axis: Any
    keepdims: bool
    dtype: Any


def type_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


class Framework(ABC):
    name: str
    array_type: str

    def __init__(self, module: Any) -> None:
        self.module = module
        self.result_types: dict[tuple[int, Any], Any] = {}

    def needs_operator(self, *tensors: Any) -> bool:
        return False

    def reduce(self, call: Call, x: Any, y: Any, out: Any) -> Any:
        return self.compute(call, x, y, out)

    def compute(self, call: Call, x: Any, y: Any, out: Any) -> Any:
        usual = self.result_type(call.operation, x.dtype)
        whole = x.shape if y is None or y.shape == x.shape else _shapes.broadcast(x.shape, y.shape)
        axes = _shapes.axes_of(call.axis, len(whole))
        shape = _shapes.reduced(whole, axes, call.keepdims)
        if out is not None:
            self.given(out, shape)
        dtype = self.chosen_type(call, x.dtype, None if out is None else out.dtype)
        if out is None:
            out = self.empty(x, shape, usual if dtype is None else dtype)
        results = (out, None) if dtype is None else (self.empty(x, shape, usual), out)

        def fill(axes: Sequence[int], x: Any, y: Any) -> bool:
            request = call.operation, call.exact, sum(1 << d for d in axes)
            arrays = {"x": x, "y": y, "the result": results[0], "out": results[1]}
            return bool(self.hand_over(_native.reduce, request, **arrays))

        if not fill(axes, x, y):
            x, y = (None if each is None else self.in_rows(each, whole, axes) for each in (x, y))
            fill([x.ndim - 1], x, y)
        return out

    def chosen_type(self, call: Call, x_type: Any, out_type: Any) -> Any:
        """The 16-bit type that `dtype` or else `out` asks for, or None for the usual result."""
        if call.dtype is None and (out_type is None or type_name(out_type) not in NARROW_TYPES):
            return None
        dtype = out_type if call.dtype is None else self.as_dtype(call.dtype)
        names = [_native.result_types(call.operation)[type_name(x_type)]]
        if type_name(x_type) in (*NARROW_TYPES, "float32"):
            names += NARROW_TYPES
        if type_name(dtype) not in names:
            raise TypeError(f"x is {x_type}, so the result is {' or '.join(names)}, not {dtype}")
        if out_type is not None and out_type != dtype:
            raise TypeError(f"dtype is {dtype}, but out is {out_type}")
        return dtype if type_name(dtype) in NARROW_TYPES else None

    def in_rows(self, array: Any, shape: Shape, axes: Shape) -> Any:
        """The array in that shape, with those axes joined into a last one. It may be a copy."""
        functions = getattr(self.module, "numpy", self.module)
        last = tuple(range(-len(axes), 0))
        moved = functions.moveaxis(functions.broadcast_to(array, shape), axes, last)
        kept = _shapes.reduced(shape, axes, keepdims=False)
        return moved.reshape((*kept, math.prod(shape[d] for d in axes)))

    def result_type(self, operation: int, dtype: Any) -> Any:
        try:
            return self.result_types[operation, dtype]
        except KeyError:
            names = _native.result_types(operation)
        name = names.get(type_name(dtype))
        if name is None:
            raise TypeError(f"x has the type {dtype}, and dotbench takes {', '.join(names)}")
        return self.result_types.setdefault((operation, dtype), self.dtype(name))

    def require_own(self, name: str, array: Any) -> None:
        other = frameworks.get(type(array)) or framework_of(name, array)
        if type(other) is not type(self):
            raise TypeError(f"x is a {self.name} array, but {name} is a {other.name} array")

    def given(self, out: Any, shape: Shape) -> Any:
        """The caller's `out`, if it can take the results."""
        self.require_own("out", out)
        if out.shape != shape:
            raise ValueError(f"out must have the shape {shape}, not {tuple(out.shape)}")
        return out

    def dtype(self, name: str) -> Any:
        return getattr(self.module, name)

    def as_dtype(self, dtype: Any) -> Any:
        import numpy as np

        return np.dtype(dtype)

    def workspace(self, x: Any, size: int) -> Any:
        """That many bytes for a call on the current stream, or None to leave it to the library."""
        return None

    @abstractmethod
    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        """A new array on the device of x."""

    @abstractmethod
    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        """Calls a function of `_native` with the request, the arrays and how to read them."""


class NumPy(Framework):
    name = "NumPy"
    array_type = "ndarray"

    def given(self, out: Any, shape: Shape) -> Any:
        if not super().given(out, shape).flags.writeable:
            raise ValueError("out is read-only")
        return out

    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        return self.module.empty(shape, dtype)

    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        return function(*request, *arrays.values(), None, 0, False)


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
            shortcut.serve(module, exchange, watchers)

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
        result = self.compute(call, x, y, out)
        whole = call.axis is None and call.dtype is None and out is None and not call.keepdims
        # The shortcut would need one more check of a complex tensor, for a lazy conjugate.
        if whole and self.exchange is not None and not x.is_complex():
            shortcut.learn(call.operation, x, self.allocator(result.dtype, result.device))
        return result

    def allocator(self, dtype: Any, device: Any) -> Callable[[], Any]:
        """Makes single numbers. The function that compiled graphs use takes half the time."""
        cuda = self.module.cuda
        usual = partial(self.module.empty, (), dtype=dtype, device=device)
        quick = getattr(self.module._C._dynamo.guards, f"_empty_strided_{device.type}", None)
        if quick is None:
            return usual
        if device.type == "cpu" or cuda.device_count() == 1:
            return partial(quick, (), (), dtype)
        current, own = self.module._C._cuda_getDevice, device.index
        return lambda: quick((), (), dtype) if current() == own else usual()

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

    def workspace(self, x: Any, size: int) -> Any:
        if not x.is_cuda:
            return None
        # Not torch.empty, which fills its memory in deterministic mode.
        storage = self.module.UntypedStorage(size + 3, device=x.device)
        return x.new_empty(0, dtype=self.module.float32).set_(storage)


class CuPy(Framework):
    name = "CuPy"
    array_type = "ndarray"

    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        with x.device:
            return self.module.empty(shape, dtype)

    def in_rows(self, array: Any, shape: Shape, axes: Shape) -> Any:
        with array.device:
            return super().in_rows(array, shape, axes)

    def export(self, name: str, array: Any) -> Any:
        if array is None:
            return None
        # CuPy would round these.
        if any(stride % array.itemsize for stride in array.strides):
            raise ValueError(f"{name} cannot be read in place: it needs strides of whole elements")
        return array.__dlpack__(stream=NO_SYNC)

    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        with arrays["x"].device:
            stream = self.module.cuda.get_current_stream().ptr
            capsules = [self.export(name, each) for name, each in arrays.items()]
        return function(*request, *capsules, None, stream, False)

    def workspace(self, x: Any, size: int) -> Any:
        return self.empty(x, (size // 4 + 1,), "float32")


class Jax(Framework):
    """JAX has no public stream, so a call waits for its inputs and then for its result."""

    name = "JAX"
    array_type = "Array"

    def dtype(self, name: str) -> Any:
        return getattr(self.module.numpy, name)

    def given(self, out: Any, shape: Shape) -> Any:
        raise TypeError("a JAX array cannot be changed, so a call on one takes no out")

    def device_of(self, name: str, array: Any) -> Any:
        if isinstance(array, self.module.core.Tracer):
            raise TypeError(f"{name} is traced: dotbench does not work under jit, grad or vmap")
        device, *others = array.devices()
        if others:
            raise ValueError(f"{name} is spread over several devices")
        return device

    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        import numpy as np

        # From new memory, so that no other array can share the buffer that is then written.
        with self.module.ensure_compile_time_eval():
            out = self.module.device_put(np.empty(shape, dtype), self.device_of("x", x))
        if out.dtype != dtype:
            raise TypeError(f"x is {x.dtype}, and JAX makes its result only with jax_enable_x64 on")
        return out

    def in_rows(self, array: Any, shape: Shape, axes: Shape) -> Any:
        with self.module.ensure_compile_time_eval():
            return super().in_rows(array, shape, axes)

    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        def export(name: str, array: Any) -> Any:
            self.device_of(name, array)
            return array.block_until_ready().__dlpack__()

        capsules = [each if each is None else export(name, each) for name, each in arrays.items()]
        return function(*request, *capsules, None, 0, True)


MODULES: dict[str, type[Framework]] = {"numpy": NumPy, "torch": PyTorch, "cupy": CuPy, "jax": Jax}

# By the type of an array, as each is met.
frameworks: dict[type, Framework] = {}


def framework_of(name: str, array: Any) -> Framework:
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError(f"{name} is a masked array. Pass {name}.filled(0).")
    for module_name, kind in MODULES.items():
        module = sys.modules.get(module_name)
        if isinstance(array, getattr(module, kind.array_type, ())):
            return frameworks.setdefault(type(array), kind(module))
    raise TypeError(
        f"{name} must be an array of NumPy, PyTorch, CuPy or JAX, not {type(array).__name__}"
    )


shortcut = _native.TorchShortcut()
reduce_by_shortcut = shortcut.reduce


def reduce(
    operation: int, exact: bool, x: Array, y: Any, axis: Any, out: Any, keepdims: bool, dtype: Any
) -> Array:
    result: Array
    # torch.compile follows this function, and must not reach the compiled module. Python finds a
    # name in this submodule sooner than in torch itself.
    compiler = sys.modules.get("torch.compiler")
    if compiler is not None:
        if compiler.is_dynamo_compiling() and isinstance(x, sys.modules["torch"].Tensor):
            result = reduce_by_operator(Call(operation, exact, axis, keepdims, dtype), x, y, out)
            return result
        if axis is None and out is None and dtype is None and not keepdims:
            result = reduce_by_shortcut(operation, exact, x, y)
            if result is not None:
                return result
    framework = frameworks.get(type(x)) or framework_of("x", x)
    if type(y) is not type(x) and _native.takes_y(operation):
        framework.require_own("y", y)
    result = framework.reduce(Call(operation, exact, axis, keepdims, dtype), x, y, out)
    return result


def reduce_by_operator(call: Call, x: Any, y: Any, out: Any) -> Any:
    from dotbench.torch import _reductions

    return _reductions.reduce(call, x, y, out)
