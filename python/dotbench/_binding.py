"""A Python kernel, bound to one call: the engine's memory as a framework's arrays, and back."""

import importlib.util
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from dotbench import _engine
from dotbench._errors import BadResult, Unsupported
from dotbench._kernel import Declaration, parameters_of
from dotbench._operations import operations

Shape = tuple[int, ...]

DTYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "u8": "uint8"}
DTYPES |= {"i32": "int32", "i64": "int64"}
TYPES = {dtype: name for name, dtype in DTYPES.items()}


@dataclass
class Memory:
    """A view of the engine's memory. It speaks DLPack, and NumPy's array interface."""

    address: int
    type: str
    shape: Shape
    strides: Shape  # In elements.
    gpu: int

    def __dlpack__(self, **_: Any) -> object:
        return _engine.dlpack(self.address, self.type, self.shape, self.strides, self.gpu)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.gpu < 0 else (2, self.gpu)

    def in_numpy(self) -> Any:
        dtype = np.dtype(DTYPES[self.type])
        self.__array_interface__ = {
            "version": 3,
            "data": (self.address, False),
            "typestr": dtype.str,
            "shape": self.shape,
            "strides": tuple(stride * dtype.itemsize for stride in self.strides),
        }
        return np.asarray(self)

    def is_dense(self) -> bool:
        steps = dense_strides(self.shape)
        return all(
            n == 1 or a == b for n, a, b in zip(self.shape, self.strides, steps, strict=True)
        )


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[d + 1 :]) for d in range(len(shape)))


def squeezed(shape: Shape) -> Shape:
    """Dimensions of one, such as a reduced one that was kept, do not change what an array holds."""
    return tuple(n for n in shape if n != 1)


class NumPyArrays:
    has_own_stream = False
    caches_values = False

    def __init__(self, module: Any, gpu: int, stream: int) -> None:
        self.module = module

    def view(self, memory: Memory) -> Any:
        if memory.type != "bf16":
            return memory.in_numpy()
        if importlib.util.find_spec("ml_dtypes") is None:
            raise Unsupported("NumPy has no bfloat16 without the package ml_dtypes")
        bfloat16 = importlib.import_module("ml_dtypes").bfloat16
        return replace(memory, type="f16").in_numpy().view(bfloat16)

    def owns(self, value: Any) -> bool:
        """A subclass could put its work off until it is read."""
        return type(value) is self.module.ndarray

    def dense(self, array: Any, dtype: str) -> tuple[Any, int]:
        """The array in that type with no gaps, and its address."""
        array = np.ascontiguousarray(array, dtype)
        return array, array.ctypes.data

    def finish(self, result: Any) -> Any:
        return result


class TorchArrays(NumPyArrays):
    def __init__(self, module: Any, gpu: int, stream: int) -> None:
        self.module = module
        if gpu >= 0:
            if not module.cuda.is_available():
                raise Unsupported(f"torch {module.__version__} cannot use the GPU")
            module.cuda.set_device(gpu)
            cuda = module.cuda
            cuda.set_stream(cuda.ExternalStream(stream, gpu) if stream else cuda.default_stream())

    def view(self, memory: Memory) -> Any:
        if any(stride < 0 for stride in memory.strides):
            raise Unsupported("PyTorch has no negative strides")
        return self.module.from_dlpack(memory.__dlpack__())

    def owns(self, value: Any) -> bool:
        is_plain = type(value) is self.module.Tensor and value.layout == self.module.strided
        return is_plain and not value.is_meta

    def dense(self, array: Any, dtype: str) -> tuple[Any, int]:
        array = array.resolve_neg().to(getattr(self.module, dtype)).contiguous()
        return array, array.data_ptr()


class CuPyArrays(NumPyArrays):
    def __init__(self, module: Any, gpu: int, stream: int) -> None:
        self.module = module
        module.cuda.Device(gpu).use()
        (module.cuda.ExternalStream(stream, gpu) if stream else module.cuda.Stream.null).use()

    def view(self, memory: Memory) -> Any:
        try:
            return self.module.from_dlpack(memory)
        except (TypeError, NotImplementedError, BufferError) as error:
            raise Unsupported(f"CuPy does not take {memory.type}: {error}") from error

    def dense(self, array: Any, dtype: str) -> tuple[Any, int]:
        if array.dtype.name != dtype or not array.flags.c_contiguous:
            array = self.module.ascontiguousarray(array, dtype)
        return array, array.data.ptr


class JaxArrays(NumPyArrays):
    has_own_stream = True
    # An array keeps the copy that the host has once asked for, and the engine changes its memory.
    caches_values = True
    ALIGNMENT = 64

    def __init__(self, module: Any, gpu: int, stream: int) -> None:
        self.module = module
        if gpu >= 0 and module.default_backend() != "gpu":
            raise Unsupported(f"jax {module.__version__} cannot use the GPU")

    def view(self, memory: Memory) -> Any:
        if not memory.is_dense() or memory.address % self.ALIGNMENT:
            raise Unsupported(f"JAX takes dense arrays that are aligned to {self.ALIGNMENT} bytes")
        if memory.type in ("f64", "i64"):
            self.module.config.update("jax_enable_x64", True)
        return self.module.numpy.from_dlpack(memory, copy=False)

    def owns(self, value: Any) -> bool:
        return isinstance(value, self.module.Array)

    def dense(self, array: Any, dtype: str) -> tuple[Any, int]:
        # A result may be as large as the input, so it stays on its device.
        array = array.astype(dtype).block_until_ready()
        return array, array.unsafe_buffer_pointer()

    def finish(self, result: Any) -> Any:
        return result.block_until_ready() if self.owns(result) else result


ARRAYS = {"numpy": NumPyArrays, "torch": TorchArrays, "cupy": CuPyArrays, "jax": JaxArrays}
ON_HOST = NumPyArrays(np, -1, 0)


# Only the last, since each makes its stream the current one.
@lru_cache(maxsize=1)
def arrays_of(name: str, gpu: int, stream: int) -> NumPyArrays:
    return ARRAYS[name](importlib.import_module(name), gpu, stream)


# What a kernel of 16-bit inputs has returned, by its id and parameters. It may choose only once.
result_types: dict[tuple[Any, ...], str] = {}


class Binding:
    """x and y come as an address, the step between rows and the step within one."""

    def __init__(
        self,
        declared: Declaration,
        parameters: list[tuple[str, int]],
        x: tuple[int, int, int],
        y: tuple[int, int, int],
        shape: tuple[int, int],
        scratch: tuple[int, int],
        gpu: int,
        stream: int,
        pattern: tuple[int, int, int, int, int, int],
        eps: float,
    ) -> None:
        self.declared, self.gpu = declared, gpu
        self.arrays = arrays_of(declared.arrays, gpu, stream)
        self.has_own_stream = self.arrays.has_own_stream
        self.widest = "f64" if declared.type == "f64" else "f32"
        self.variant = id(declared), *parameters
        self.result_type = result_types.get(self.variant, self.widest)
        self.result_shape: Shape = shape[:1] if declared.row_wise else ()
        self.out_type = self.widest
        if operations()[declared.op].gives_rows:
            self.result_shape, self.out_type = shape, declared.type
        if declared.takes_out:
            self.result_type = self.out_type

        def memory(operand: tuple[int, int, int], rank: int) -> Memory:
            return Memory(operand[0], declared.type, shape[-rank:], operand[-rank:], gpu)

        self.memories = [memory(x, 1 + declared.row_wise)]
        if operations()[declared.op].reads_y or declared.with_y:
            self.memories.append(memory(y, 1 + (declared.row_wise and not declared.shared_y)))
        # As the user wrote them, so that a boolean stays one.
        self.keywords: dict[str, Any] = {
            name: next(each for each in declared.params[name] if each == value)
            for name, value in parameters
        }
        self.numbers: list[float] = []  # They follow the arrays.
        if operations()[declared.op].is_ragged:
            self.add_pattern(*pattern)
        if operations()[declared.op].takes_eps:
            if "eps" in parameters_of(declared.function):
                self.keywords["eps"] = eps
            else:
                self.numbers.append(eps)
        self.view_inputs()
        if declared.scratch:
            address, size = scratch
            self.keywords["scratch"] = self.arrays.view(Memory(address, "u8", (size,), (1,), gpu))

    def add_pattern(
        self, index: int, starts: int, outputs: int, columns: int, base: int, bits: int
    ) -> None:
        operation, (terms, *width) = operations()[self.declared.op], self.memories[0].shape
        self.result_shape = (outputs, *width)
        if operation.takes_index and operation.takes_starts:
            self.memories[1].shape = (columns,)
        if operation.takes_index:
            self.memories.append(Memory(index, f"i{bits}", (terms,), (1,), self.gpu))
        if operation.takes_starts:
            self.memories.append(Memory(starts, f"i{bits}", (outputs + 1,), (1,), self.gpu))
        else:
            self.numbers.append(outputs)
        if self.declared.any_base:
            self.keywords["base"] = base

    def view_inputs(self) -> None:
        self.inputs = [*map(self.arrays.view, self.memories), *self.numbers]

    def offer(self, name: str, value: Any) -> None:
        """The function gets it if it has a parameter of that name."""
        if name in parameters_of(self.declared.function):
            self.keywords[name] = value

    def call_for(self, result: int) -> Callable[[], Any]:
        """What is timed. It adds as little as it can to the user's function."""
        function, keywords, shape = self.declared.function, dict(self.keywords), self.result_shape
        if self.has_own_stream:
            return lambda: self.arrays.finish(function(*self.inputs, **keywords))
        if self.declared.takes_out:
            out = Memory(result, self.out_type, shape, dense_strides(shape), self.gpu)
            keywords["out"] = self.arrays.view(out)
        return partial(function, *self.inputs, **keywords)

    def refresh_inputs(self) -> None:
        if self.arrays.caches_values:
            self.view_inputs()

    def locate(self, returned: Any) -> tuple[Any, int, str] | None:
        """A dense array of what a call returned, its address and its type. None with `out`."""
        if self.declared.takes_out:
            return None
        if type(returned) is float and math.prod(self.result_shape) == 1:
            return self.locate_float(returned)
        if isinstance(returned, np.number) and type(returned) is returned.dtype.type:
            returned = np.asarray(returned)
        owner = self.arrays if self.arrays.owns(returned) else ON_HOST
        if not owner.owns(returned):
            what = "None" if returned is None else f"a value of the class {type(returned).__name__}"
            raise BadResult(f"{what}, and not a finished {self.declared.arrays} array or a float")
        shape = tuple(returned.shape)
        if squeezed(shape) != squeezed(self.result_shape):
            raise BadResult(f"an array of the shape {shape}, and not {self.result_shape}")
        stored = self.stored_type(str(returned.dtype).removeprefix("torch."))
        return *owner.dense(returned, DTYPES[stored]), stored

    def locate_float(self, value: float) -> tuple[Any, int, str]:
        """It does not show what it was rounded to, so it is held only to the inputs' type."""
        stored = self.stored_type(DTYPES[self.declared.type])
        if stored != "bf16":
            return *ON_HOST.dense(value, DTYPES[stored]), stored
        bits = int(np.float32(value).view(np.uint32))
        nearest = 0x7FC0 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        return *ON_HOST.dense(nearest, "uint16"), stored

    def stored_type(self, dtype: str) -> str:
        """The inputs' type will do, and so will a wider one, which is rounded to the usual."""
        given = TYPES.get(dtype)
        if given not in (self.declared.type, self.widest, "f64"):
            raise BadResult(f"the type {dtype} for inputs of {DTYPES[self.declared.type]}")
        stored = given if given == self.declared.type else self.widest
        if (first := result_types.setdefault(self.variant, stored)) != stored:
            raise BadResult(f"the type {dtype} now, and {DTYPES[first]} before")
        return stored
