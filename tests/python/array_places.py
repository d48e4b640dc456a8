"""Each framework on each of its devices. A place skips the test if its framework is missing."""

import numpy as np
import pytest


class NumPy:
    has_bfloat16 = False
    has_strides = has_negative_strides = takes_out = True

    def put(self, array):
        return array.copy()

    def get(self, array):
        assert type(array) is np.ndarray
        return array


class TorchCpu(NumPy):
    device = "cpu"
    has_bfloat16, has_negative_strides = True, False

    def __init__(self):
        self.torch = pytest.importorskip("torch")

    def put(self, array):
        return self.torch.from_numpy(array.copy()).to(self.device)

    def to_bfloat16(self, array):
        return array.bfloat16()

    def get(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()


class TorchGpu(TorchCpu):
    device = "cuda"


class CuPy(NumPy):
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def put(self, array):
        return self.cupy.array(array.copy())

    def get(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()


class JaxCpu:
    platform = "cpu"
    has_bfloat16 = True
    has_strides = has_negative_strides = takes_out = False

    def __init__(self):
        self.jax = pytest.importorskip("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.device = self.jax.devices(self.platform)[0]

    def put(self, array):
        return self.jax.device_put(array.copy(), self.device)

    def to_bfloat16(self, array):
        return self.put(np.asarray(array).astype(self.jax.numpy.bfloat16))

    def get(self, array):
        assert array.devices() == {self.device}
        return np.asarray(array)


class JaxGpu(JaxCpu):
    platform = "gpu"


# A framework that first looks for GPUs while they are hidden would never see them again.
PLACES = [
    NumPy,
    *(pytest.param(place, marks=pytest.mark.optional_gpu) for place in [TorchCpu, JaxCpu]),
    *(pytest.param(place, marks=pytest.mark.gpu) for place in [TorchGpu, CuPy, JaxGpu]),
]
