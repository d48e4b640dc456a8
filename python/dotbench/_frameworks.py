"""What differs between frameworks: making an array, and handing one over.

No framework is imported here. Whoever has one of its arrays has imported it already.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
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
        self.index_types = self.dtype("int32"), self.dtype("int64")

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
        other = framework_of(name, array)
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

    def workspace(self, x: Any, size: Callable[[], int]) -> Any:
        """size() bytes for a call on the current stream, or None to leave it to the library."""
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

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        if module.__version__.startswith(("1.", "2.")):
            _native.serve_numpy(module)

    def given(self, out: Any, shape: Shape) -> Any:
        if not super().given(out, shape).flags.writeable:
            raise ValueError("out is read-only")
        return out

    def empty(self, x: Any, shape: Shape, dtype: Any) -> Any:
        return self.module.empty(shape, dtype)

    def hand_over(self, function: Callable[..., Any], request: Sequence[Any], **arrays: Any) -> Any:
        return function(*request, *arrays.values(), None, 0, False)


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

    def workspace(self, x: Any, size: Callable[[], int]) -> Any:
        return self.empty(x, (size() // 4 + 1,), "float32")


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


# _pytorch.py adds its own.
MODULES: dict[str, type[Framework]] = {"numpy": NumPy, "cupy": CuPy, "jax": Jax}

# By the type of an array, as each is met.
frameworks: dict[type, Framework] = {}


def framework_of(name: str, array: Any) -> Framework:
    if (known := frameworks.get(type(array))) is not None:
        return known
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError(f"{name} is a masked array. Pass {name}.filled(0).")
    for module_name, kind in MODULES.items():
        module = sys.modules.get(module_name)
        if isinstance(array, getattr(module, kind.array_type, ())):
            return frameworks.setdefault(type(array), kind(module))
    raise TypeError(
        f"{name} must be an array of NumPy, PyTorch, CuPy or JAX, not {type(array).__name__}"
    )
