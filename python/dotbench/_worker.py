"""Runs a file's Python kernels for the dotbench program, which starts this as a worker."""

import importlib.util
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from types import FrameType, ModuleType
from typing import NoReturn

import numpy as np

from dotbench import _engine, _kernel, _peers
from dotbench._errors import CannotLoad, describe

# Time in these files is no hang, however long it is. A tuner's own loop is not among them, because
# it also runs the kernel.
COMPILERS = (
    "/triton/compiler/",
    "/triton/runtime/build.py",
    "/torch/_dynamo/convert_frame.py",
    "/torch/utils/cpp_extension.py",
    "/cupy/cuda/compiler.py",
    "/jax/_src/compiler.py",
    "/numba/core/compiler.py",
)
FRAMEWORKS = {"torch", "triton", "cupy", "jax", "numba"}
LONGEST_COMPILATION_SECONDS = 3600
WATCH_SECONDS = 0.2


def is_preparing(frame: FrameType) -> bool:
    """Whether the frame is in a compiler, or imports a framework."""
    code = frame.f_code
    is_import = code.co_name == "<module>" and frame.f_globals.get("__name__") in FRAMEWORKS
    return is_import or any(part in code.co_filename for part in COMPILERS)


def excuse_compilation(thread: int) -> None:
    excused = 0.0
    while True:
        time.sleep(WATCH_SECONDS)
        innermost = sys._current_frames().get(thread)
        frames = traceback.walk_stack(innermost) if innermost else ()
        excused = excused + WATCH_SECONDS if any(is_preparing(f) for f, _ in frames) else 0
        del innermost, frames  # They would keep the kernel's arrays alive.
        if 0 < excused < LONGEST_COMPILATION_SECONDS:
            _engine.renew_deadline()


def missing(file: str, module: str) -> CannotLoad:
    return CannotLoad(
        f"--kernel {file} needs the module {module}, which {sys.executable} does not find. Install "
        "it, add its folder to PYTHONPATH, or set DOTBENCH_PYTHON to a Python that has it."
    )


def run_as_module(path: Path) -> None:
    """It stays among the modules, as pickle and dataclasses need, and leaves no bytecode behind."""
    name = path.stem if path.stem not in sys.modules else "dotbench_kernel_file"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


def load(path: bytes) -> tuple[list[_kernel.Declaration], list[bytes]]:
    file = os.fsdecode(path)
    if file == _peers.__name__:
        if importlib.util.find_spec("torch") is None:
            raise CannotLoad(f"{sys.executable} does not find the module torch.")
        return _peers.pytorch_on_rows(), []
    folder = Path(file).resolve().parent
    sys.argv[:] = [file]
    sys.path.insert(0, str(folder))
    try:
        run_as_module(Path(file).absolute())
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and error.name:
            raise missing(file, error.name) from error
        cause = describe(error, error.__traceback__)
        raise CannotLoad(f"--kernel {file} cannot be loaded:\n{cause}") from error
    if not _kernel.declared:
        raise CannotLoad(f"--kernel {file} declares no kernel. Put @dotbench.kernel(...) on one.")
    for arrays in sorted({each.arrays for each in _kernel.declared}):
        if importlib.util.find_spec(arrays) is None:
            raise missing(file, arrays)
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
    imports = [os.fsencode(each) for each in files if each and Path(each).parent == folder]
    return list(_kernel.declared), imports


def main(version: str, commit: str) -> NoReturn:
    if (version, commit.split("-")[0]) != (_engine.VERSION, _engine.COMMIT.split("-")[0]):
        sys.exit(
            f"dotbench: the program is {version} ({commit}), but the package in {sys.executable} "
            f"is {_engine.VERSION} ({_engine.COMMIT}). Install them together; in a checkout, run "
            "./run_bench.sh --setup-only."
        )
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The inputs need the memory.
    np.seterr(all="ignore")  # The checks overflow on purpose.
    threading.Thread(target=excuse_compilation, args=[threading.get_ident()], daemon=True).start()
    _engine.serve(load)
